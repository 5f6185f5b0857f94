//! Fonts that draw other signs in the places of letters.

/// Word stores such a font's characters from here on, in the private use area.
const PRIVATE_BASE: u32 = 0xF000;

/// The Symbol font from 0x20 to 0x7E, and from 0xA0 to 0xF2.
const SYMBOL_LOW: &str = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~";
const SYMBOL_HIGH: &str =
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Font {
    #[default]
    Text,
    Symbol,
    Wingdings,
    Wingdings2,
    OtherDingbats,
}

impl Font {
    /// By its name in a document, a style sheet or a PDF (`ABCDEF+SymbolMT`).
    pub fn named(name: &str) -> Self {
        let name = name.split(',').next().unwrap_or(name);
        let name = name.rsplit('+').next().unwrap_or(name);
        let name = name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        match name.as_str() {
            "symbol" | "symbolmt" | "symbolregular" | "standardsymbolsps" => Self::Symbol,
            "wingdings" | "wingdingsregular" => Self::Wingdings,
            "wingdings2" => Self::Wingdings2,
            "wingdings3" | "webdings" => Self::OtherDingbats,
            _ => Self::Text,
        }
    }

    /// The text as a reader sees it in this font.
    pub fn read(self, text: &str) -> String {
        text.chars().map(|c| self.sign(c)).collect()
    }

    fn sign(self, c: char) -> char {
        let code = match (self, c) {
            (Self::Text, _) => return c,
            (_, '\u{F020}'..='\u{F0FF}') => c as u32 - PRIVATE_BASE,
            // A converter has put the sign that was meant in place of its code.
            (Self::Symbol, 'µ' | '×' | '÷' | '¬' | '®' | '©') => return c,
            (_, '!'..='~' | '¡'..='ÿ') => c as u32,
            _ => return c,
        };
        let nth = |table: &str, first: u32| table.chars().nth((code - first) as usize);
        match (self, code) {
            (_, 0x20) => ' ',
            (Self::Symbol, ..0x7F) => nth(SYMBOL_LOW, 0x20).unwrap_or(' '),
            (Self::Symbol, 0xA0..) => nth(SYMBOL_HIGH, 0xA0).unwrap_or(' '),
            (Self::Wingdings, 0xFC) | (Self::Wingdings2, 0x50) => '✓',
            (Self::Wingdings, 0xFB) | (Self::Wingdings2, 0x4F) => '✗',
            (Self::Wingdings, 0xFE) | (Self::Wingdings2, 0x52) => '☑',
            (Self::Wingdings, 0xFD | 0x78) | (Self::Wingdings2, 0x51 | 0x53 | 0x54) => '☒',
            (Self::Wingdings, 0x6F | 0xA8) | (Self::Wingdings2, 0xA3) => '☐',
            (Self::Wingdings, 0xDF | 0xE7) => '←',
            (Self::Wingdings, 0xE0 | 0xE8) => '→',
            (Self::Wingdings, 0xE1 | 0xE9) => '↑',
            (Self::Wingdings, 0xE2 | 0xEA) => '↓',
            (Self::Wingdings, 0xAB) => '★',
            (Self::Wingdings, 0x4A) => '☺',
            (Self::Wingdings, 0x4C) => '☹',
            (Self::Wingdings, 0x81..=0x8A) => nth("①②③④⑤⑥⑦⑧⑨⑩", 0x81).unwrap_or('•'),
            _ => '•',
        }
    }
}

/// Text that was pasted out of Word has the private codes without their font. At the start of a
/// line one is a bullet, and elsewhere it is from the Symbol font.
pub(super) fn without_private_codes(line: &str) -> String {
    let sign = |(at, c): (usize, char)| match c {
        '\u{F020}'..='\u{F0FF}' if at == 0 && line[c.len_utf8()..].starts_with(' ') => '•',
        '\u{F0FB}'..='\u{F0FE}' => Font::Wingdings.sign(c),
        '\u{F020}'..='\u{F0FF}' => Font::Symbol.sign(c),
        _ => c,
    };
    line.char_indices().map(sign).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_code_gives_its_sign() {
        let symbol = Font::named("ABCDEF+SymbolMT");
        assert_eq!(symbol.read("m-WDpz~"), "µ−ΩΔπζ~");
        assert_eq!(
            symbol.read("\u{F0A3}\u{F0B0}\u{F0B3}\u{F0B4}\u{F0D6}\u{F0E5}\u{F0F2}"),
            "≤°≥×√∑∫"
        );
        assert_eq!(Font::named("Wingdings").read("\u{F0FC}û"), "✓✗");
        assert_eq!(Font::named("Segoe UI Symbol").read("mg"), "mg");
        assert_eq!(without_private_codes("\u{F06C} 50 \u{F06D}g"), "• 50 µg");
    }
}
