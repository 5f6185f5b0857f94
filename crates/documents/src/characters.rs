//! Characters that are invisible, or that only look like the ones that a reader would type.

use std::sync::LazyLock;

use regex::Regex;

/// Normalises line ends and drops what a reader cannot see.
pub fn clean(text: &str) -> String {
    static TERMINAL_COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1B\[[0-9;]*[A-Za-z]").expect("the pattern is valid"));
    let text = TERMINAL_COLOUR.replace_all(text, "");
    let mut cleaned = String::with_capacity(text.len());
    // "\r\r\n" is what a second conversion to Windows line ends leaves.
    for c in text.replace("\r\r\n", "\n").replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\r' | '\u{B}' | '\u{C}' | '\u{85}' | '\u{2028}' | '\u{2029}' => {
                cleaned.push('\n')
            }
            '\t' => cleaned.push(c),
            '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}' => {}
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{E0000}'..='\u{E007F}' => {}
            _ if c.is_control() => {}
            _ => cleaned.push(c),
        }
    }
    cleaned
}
