//! Gets a section's whole text from a model: at its length, and with nothing but the text.

use inkloop_bus::{Step, calls::Prompt};
use inkloop_core::{
    Role,
    article::Materials,
    flow::{Cause, Failure},
    text,
};
use inkloop_proto::{Draft, Section};
use serde_json::json;

use crate::{
    length::{self, Aim},
    repeats::{self, Said},
    tidy,
};

const CORRECTIONS: u32 = 2;
const CONTINUATIONS: u32 = 3;
/// A reply with this many tokens for each word wanted has run away.
const RUNAWAY_TOKENS_PER_WORD: u32 = 8;

/// Where a text will stand. Without a title, the text may bring its own.
pub struct Place {
    pub title: String,
    pub heading: String,
    pub said: Said,
}

pub struct Written {
    pub title: Option<String>,
    pub body: String,
    pub truncated: bool,
}

impl Place {
    pub fn of(draft: &Draft, index: usize, materials: &Materials) -> Self {
        let others = draft.sections.iter().enumerate().filter(|&(other, _)| other != index);
        Self {
            title: draft.title.clone(),
            heading: draft.sections[index].heading.clone(),
            said: Said::in_paragraphs(others.map(|(_, section)| materials.text(&section.blob))),
        }
    }
}

impl Written {
    fn words(&self) -> u32 {
        text::count_words(&self.body) + text::count_words(self.title.as_deref().unwrap_or_default())
    }

    /// Makes this the draft's section, for the store and for the rest of the step.
    pub async fn put(
        self,
        step: &Step,
        draft: &mut Draft,
        index: usize,
        materials: &mut Materials,
    ) -> Result<(), Failure> {
        if let Some(title) = self.title.filter(|_| index == 0) {
            draft.title = title;
        }
        store(step, &mut draft.sections[index], &self.body, self.truncated).await?;
        materials.sections.insert(draft.sections[index].blob.clone(), self.body);
        Ok(())
    }
}

pub async fn store(
    step: &Step,
    section: &mut Section,
    body: &str,
    truncated: bool,
) -> Result<(), Failure> {
    section.blob = step.put_blob(body.as_bytes()).await?;
    section.words = text::count_words(body);
    section.truncated = truncated;
    Ok(())
}

/// Asks again with a corrected number while the length is off, keeps the closest, and has that
/// continued if it breaks off or is still short.
pub async fn write(
    step: &mut Step,
    prompt: Prompt,
    place: &Place,
    aim: Aim,
) -> Result<Written, Failure> {
    let mut asked = to_ask(step, aim.words);
    let mut best = once(step, prompt.clone(), place, asked, aim.words).await?;
    for _ in 0..CORRECTIONS {
        // On a CPU, adding what is missing costs far less than writing it all again.
        let is_better_continued = best.truncated || step.profile(Role::Write).built_in;
        let corrected = length::corrected(aim.words, asked, best.words());
        if aim.is_met(best.words())
            || (is_better_continued && best.words() < aim.words)
            || corrected == asked
        {
            break;
        }
        let Some(again) =
            unless_spent(once(step, prompt.clone(), place, corrected, aim.words).await)?
        else {
            break;
        };
        if again.words().abs_diff(aim.words) >= best.words().abs_diff(aim.words) {
            break;
        }
        (best, asked) = (again, corrected);
    }

    for _ in 0..CONTINUATIONS {
        let missing = aim.words.saturating_sub(best.words());
        if missing <= aim.slack && (!best.truncated || missing <= aim.words / 10) {
            best.truncated = false;
            break;
        }
        let shown = text::tail(&best.body, step.room(Role::Write) / 3);
        let prompt = Prompt {
            name: "continue",
            values: json!({"passages": prompt.values["passages"], "text": shown}),
        };
        let asked = to_ask(step, missing);
        let Some(more) = unless_spent(once(step, prompt, place, asked, missing).await)? else {
            break;
        };
        let new = repeats::without_sentences_of(&more.body, &best.body);
        let overshoots = text::count_words(&new) > 2 * missing && !best.truncated;
        if new.is_empty() || overshoots {
            break;
        }
        best.body = format!("{}\n\n{new}", best.body).trim().to_owned();
        best.truncated = more.truncated;
    }
    Ok(best)
}

fn to_ask(step: &Step, wanted: u32) -> u32 {
    length::to_ask(&step.state, &step.profile(Role::Write).name, wanted)
}

/// A budget that runs out must not cost the text that is already there.
fn unless_spent(written: Result<Written, Failure>) -> Result<Option<Written>, Failure> {
    match written {
        Err(failure) if failure.cause == Cause::Budget => Ok(None),
        other => other.map(Some),
    }
}

async fn once(
    step: &mut Step,
    prompt: Prompt,
    place: &Place,
    asked: u32,
    wanted: u32,
) -> Result<Written, Failure> {
    // A rewrite follows the length of the text before it more than the number asked for.
    let shows_habit = matches!(prompt.name, "draft" | "answer");
    let may_title = place.title.is_empty() && prompt.name != "continue";
    let reply = step.prose(prompt, asked, wanted).await?;
    let bounded = text::head(&reply.text, (wanted + 100) * RUNAWAY_TOKENS_PER_WORD);
    let truncated = reply.truncated || bounded.len() < reply.text.len();
    let whole = if truncated { text::whole_sentences(bounded) } else { bounded };
    let (title, body) = tidy::section(whole, (!may_title).then_some(&*place.title), &place.heading);

    let written = Written { title, body, truncated };
    if shows_habit && (!truncated || written.words() > asked) {
        let model = step.last_model().to_owned();
        length::observe(&mut step.state, &model, asked, written.words());
    }
    Ok(Written { body: place.said.without_repeated_paragraphs(&written.body), ..written })
}
