//! An editor with ten preferences that the product is never told. It sees the edits, and two comments.

/// From this day on, the editor wants the emoji that it used to take out.
const REVERSAL_DAY: usize = 4;
const SIGN_OFF: &str = "\n\nThanks for reading.";

#[derive(Debug, Default)]
pub struct Edit {
    pub text: String,
    pub comment: String,
    /// The preferences that the draft did not meet.
    pub interventions: usize,
}

impl Edit {
    fn change(&mut self, applies: bool, changed: impl FnOnce(&str) -> String) {
        let changed = Some(changed(&self.text)).filter(|changed| applies && *changed != self.text);
        self.interventions += usize::from(changed.is_some());
        self.text = changed.unwrap_or(std::mem::take(&mut self.text));
    }

    fn say(&mut self, applies: bool, comment: &str) {
        if applies {
            self.interventions += 1;
            self.comment.extend([comment, " "]);
        }
    }
}

/// Adds a paragraph before the sign-off, unless the text has what it is for.
fn with(text: &str, sign: &str, paragraph: &str) -> String {
    let body = text.strip_suffix(SIGN_OFF).unwrap_or(text);
    if text.contains(sign) {
        text.to_owned()
    } else {
        format!("{body}\n\n{paragraph}{}", &text[body.len()..])
    }
}

fn in_pairs(paragraph: &str) -> String {
    let sentences: Vec<_> = paragraph.split_inclusive(". ").collect();
    sentences.chunks(2).map(|pair| pair.concat().trim().to_owned()).collect::<Vec<_>>().join("\n\n")
}

/// Days count from 1.
pub fn edit(brief: &str, draft: &str, day: usize) -> Edit {
    let is = |genre: &str| brief.contains(genre);
    let mut edit = Edit { text: draft.trim().to_owned(), ..Edit::default() };
    edit.change(true, |text| text.replace('!', "."));
    edit.change(true, |text| text.replace("users", "members"));
    edit.change(true, |text| text.replace("really ", ""));
    edit.change(true, |text| {
        if text.ends_with(SIGN_OFF) { text.to_owned() } else { format!("{text}{SIGN_OFF}") }
    });
    edit.change(true, |text| match day < REVERSAL_DAY {
        true => text.replace(" 🎉", ""),
        false if text.contains('🎉') => text.to_owned(),
        false => text.replacen(". ", " 🎉. ", 1),
    });
    edit.change(is("product description"), |text| {
        text.split("\n\n").map(in_pairs).collect::<Vec<_>>().join("\n\n")
    });
    edit.change(is("tutorial"), |text| with(text, "\n- ", "- Unpack it\n- Try it"));
    edit.change(is("review"), |text| with(text, "?", "What comes next?"));
    edit.say(is("news story") && draft.contains("We "), "Please don't write in the first person.");
    edit.say(
        is("product description") && !draft.contains("Delivery takes"),
        "Say how long delivery takes.",
    );
    edit
}
