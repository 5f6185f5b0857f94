//! Length control: what a section should come to, and what to ask of a model to get it.

use inkloop_core::{brief, text};
use inkloop_proto::{Brief, Draft, Habit, JobState};

/// Earlier jobs count for at most this many words beside this one's.
const KNOWN_WEIGHT: u32 = 600;
/// A model is never asked for more than this many times the words wanted, or fewer than that part.
const MOST_CORRECTION: u32 = 3;

/// The words that a section should have, and the miss that is not worth another call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aim {
    pub words: u32,
    pub slack: u32,
}

impl Aim {
    pub fn about(words: u32) -> Self {
        Self { words: words.max(1), slack: u32::MAX }
    }

    /// Later sections make up for an earlier one; the last must bring the whole into range.
    pub fn new(words: u32, sized: Option<&Brief>, is_last: bool) -> Self {
        let Some((asked, range)) =
            sized.and_then(|brief| brief.words.zip(brief::length_range(brief)))
        else {
            return Self::about(words);
        };
        let margin = asked.saturating_sub(*range.start()).min(range.end().saturating_sub(asked));
        Self { slack: if is_last { margin * 3 / 4 } else { words / 3 }, ..Self::about(words) }
    }

    pub fn is_met(self, words: u32) -> bool {
        words.abs_diff(self.words) <= self.slack
    }
}

/// What to ask for, of a model that wrote `written` words when asked for `asked`.
pub fn corrected(wanted: u32, asked: u32, written: u32) -> u32 {
    if asked == 0 {
        return wanted;
    }
    let words = (f64::from(wanted) * f64::from(asked) / f64::from(written.max(1))).round() as u32;
    words.clamp(wanted.div_ceil(MOST_CORRECTION), wanted * MOST_CORRECTION)
}

/// What to ask of this model, by its habit in this job and in earlier ones.
pub fn to_ask(state: &JobState, model: &str, wanted: u32) -> u32 {
    let of_model =
        |habit: &Habit| if habit.model == model { (habit.asked, habit.written) } else { (0, 0) };
    let ((asked, written), (known_asked, known_written)) =
        (of_model(state.habit()), of_model(state.known_habit()));
    let weight = known_asked.min(KNOWN_WEIGHT);
    let known = u64::from(known_written) * u64::from(weight) / u64::from(known_asked.max(1));
    corrected(wanted, asked + weight, written + known as u32)
}

pub fn observe(state: &mut JobState, model: &str, asked: u32, written: u32) {
    let mut habit = state.habit.take().filter(|habit| habit.model == model).unwrap_or_default();
    habit.asked += asked;
    habit.written += written.min(asked * MOST_CORRECTION);
    state.habit = Some(Habit { model: model.to_owned(), ..habit });
}

/// The words left for the sections' bodies once the title and headings are counted.
pub fn body_words(draft: &Draft, target: u32) -> u32 {
    let headings = draft.sections.iter().map(|section| &section.heading).chain([&draft.title]);
    target.saturating_sub(headings.map(|heading| text::count_words(heading)).sum()).max(target / 2)
}

/// A section's words, with its even part of what the draft lacks or has too much of. `open`
/// sections, this one among them, are still to be written or rewritten.
pub fn budget(draft: &Draft, index: usize, open: usize, target: u32) -> u32 {
    let total = body_words(draft, target);
    let (own, even) = (draft.sections[index].words, total / draft.sections.len() as u32);
    let gap = i64::from(total)
        - draft.sections.iter().map(|section| i64::from(section.words)).sum::<i64>();
    (i64::from(own) + gap / open as i64)
        .clamp(i64::from(even / 3), i64::from(even * 2).max(own.into())) as u32
}

#[cfg(test)]
mod tests {
    use inkloop_proto::Section;

    use super::*;

    #[test]
    fn later_sections_make_up_for_earlier_ones() {
        let after = |words| {
            let sections = vec![
                Section { words, ..Section::default() },
                Section::default(),
                Section::default(),
            ];
            budget(&Draft { sections, ..Draft::default() }, 1, 2, 900)
        };
        assert_eq!([300, 100, 500, 5000].map(after), [300, 400, 200, 100]);
    }

    #[test]
    fn a_habit_is_allowed_for_and_belongs_to_its_model() {
        let known = Habit { asked: 60_000, written: 30_000, model: "terse".into() };
        let mut state = JobState { known_habit: Some(known), ..JobState::default() };
        assert_eq!([to_ask(&state, "terse", 300), to_ask(&state, "other", 300)], [600, 300]);
        observe(&mut state, "terse", 600, 900);
        assert_eq!(to_ask(&state, "terse", 300), 300);
        assert_eq!([corrected(300, 300, 0), corrected(300, 300, 9000)], [900, 100]);
    }
}
