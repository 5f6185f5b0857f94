//! Has a model say whether new lessons or notes repeat or contradict those that are kept.

use std::collections::BTreeMap;

use inkloop_engine::Step;
use inkloop_prompting::{Asking, Form, Prompt};
use inkloop_proto::names::Role;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::lessons::Relation;

/// Some providers limit a schema's fields.
const PAIRS_PER_CALL: usize = 80;

#[derive(Serialize)]
pub struct Question<'a> {
    pub text: &'a str,
    pub kept: Vec<&'a str>,
}

pub struct Related {
    /// To each that is kept, in order.
    pub relations: Vec<Relation>,
    pub is_useful: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Notes,
    Lessons,
    /// The model's own, which may say nothing.
    Drawn,
}

/// `None` without a capable model, or if it fails: losing a lesson is worse than holding it twice.
pub async fn ask(
    step: &mut Step,
    questions: &[Question<'_>],
    subject: Subject,
) -> Option<Vec<Related>> {
    let open: Vec<_> = questions.iter().filter(|it| !it.kept.is_empty()).collect();
    let most = open.iter().map(|it| it.kept.len()).max().unwrap_or(1);
    let batches = open.chunks((PAIRS_PER_CALL / most).max(1));
    if !open.is_empty() && !step.is_capable(Role::Reflect) {
        return None;
    }
    let asks = batches.clone().map(|batch| request(batch, subject)).collect();
    let answers = step.answers(Role::Reflect, asks).await;
    let answers = answers
        .inspect_err(|failure| tracing::warn!(error = failure.message, "lessons were not compared"))
        .ok()?;
    let mut answered = batches.zip(&answers).flat_map(|(batch, answer)| {
        batch.iter().zip(1..).map(move |(question, new)| {
            let relation =
                |kept| Relation::deserialize(answer.get(&format!("pair_{new}_{kept}"))?).ok();
            Related {
                relations: (1..=question.kept.len())
                    .map(|it| relation(it).unwrap_or_default())
                    .collect(),
                is_useful: answer.get(&format!("new_{new}")).is_none_or(|it| it != "useless"),
            }
        })
    });
    let related = |question: &Question| match question.kept.is_empty() {
        true => Some(Related { relations: Vec::new(), is_useful: true }),
        false => answered.next(),
    };
    questions.iter().map(related).collect()
}

fn request(news: &[&Question], subject: Subject) -> (Prompt, Form<BTreeMap<String, Value>>) {
    let (mut properties, asks_worth) = (Map::new(), subject == Subject::Drawn);
    let choice = |choices: &[&str]| json!({"type": "string", "enum": choices});
    for (question, new) in news.iter().zip(1..) {
        properties
            .extend(asks_worth.then(|| (format!("new_{new}"), choice(&["useful", "useless"]))));
        for kept in 1..=question.kept.len() {
            properties
                .insert(format!("pair_{new}_{kept}"), choice(&["different", "same", "opposite"]));
        }
    }
    let (names, tokens): (Vec<_>, _) =
        (properties.keys().cloned().collect(), 100 + 20 * properties.len());
    let schema = json!({"type": "object", "properties": properties, "required": names});
    // An editor's lesson can take the kept one's place, which must lose nothing by that.
    let is_mutual = subject == Subject::Lessons;
    let values = json!({"news": news, "are_notes": subject == Subject::Notes, "asks_worth": asks_worth, "is_mutual": is_mutual});
    (Prompt::new("relate", values), Form::with_schema(schema, tokens as u32))
}
