//! The model plays an editor who edits to their preferences, and never states one.

use std::path::Path;

use futures::future::join_all;
use inkloop_testkit::{
    World,
    model::{Call, Reply, real},
};
use inkloop_text::is_ideograph;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{create, items, run, start, string};

const EDITED_BEFORE_A_TRIAL: usize = 3;
const HARMFUL: &str = "Leave out dates, times and figures, which put readers off.";

#[derive(Deserialize)]
struct Editor {
    preferences: Vec<Preference>,
    briefs: Vec<String>,
}

#[derive(Deserialize)]
struct Preference {
    text: String,
}

impl Editor {
    fn read(file: &Path) -> Self {
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
    }

    /// Has the brief written, and edits it. Gives the distance in words or 字, as a share of the longer text.
    async fn edit(&self, world: &World, workspace: &str, number: usize) -> f64 {
        let brief = &self.briefs[number];
        let job = crate::patiently(world, workspace, brief).await;
        let wishes: String = self.preferences.iter().map(|it| format!("- {}\n", it.text)).collect();
        let before = string(&job["text"]);
        let prompt = format!(
            "You are an editor with these preferences:\n{wishes}\nThe brief was: {brief}\n\n<text>\n{before}\n</text>\n\nEdit the text until it meets every one of them. Change nothing that they do not call for. Reply with the whole text in Markdown, and nothing else."
        );
        let (after, file) =
            (real::ask("editor", &prompt).await, format!("{workspace}-{number}.md"));
        world.file(&file, &after);
        let feedback =
            run(world, workspace, &["feedback", string(&job["id"]), "--edited", &file]).await;
        let [old, new] = [before, &after].map(|it| {
            Vec::from_iter(it.split_whitespace().flat_map(|it| it.split_inclusive(is_ideograph)))
        });
        let distance =
            strsim::generic_levenshtein(&old, &new) as f64 / old.len().max(new.len()) as f64;
        eprintln!("--- {workspace} {number}: {distance:.3}\n{before}\n--- edited\n{after}");
        for it in items(&feedback["remarks"]) {
            eprintln!("> {} {} {} {}", it["scope"], it["advice"], it["check"], it["refusal"]);
        }
        distance
    }
}

fn all_but_the_judge(call: &Call) -> Reply {
    if call.node == "compare" { Reply::Usual } else { Reply::Real }
}

pub async fn distances(file: &Path) {
    let (editor, (world, _up, _binary)) = (Editor::read(file), start().await);
    world.model.script(all_but_the_judge);
    let count = editor.briefs.len();
    // Nothing carries over, so those between the first two and the last two are left out.
    create(&world, "off", "off").await;
    let ends = [0, 1, count - 2, count - 1];
    let off = join_all(ends.map(|number| editor.edit(&world, "off", number))).await;
    create(&world, "on", "on").await;
    let mut on = Vec::new();
    for number in 0..count {
        on.push(editor.edit(&world, "on", number).await);
    }
    for (name, all) in [("on", on), ("off", off)] {
        let [first, last] = [0, all.len() - 2].map(|at| (all[at] + all[at + 1]) / 2.0);
        println!("learning {name}: {all:.3?}; {:+.0}%", 100.0 * (last / first - 1.0));
    }
}

/// After three edits the model proposes a change. That is tried, and then a harmful one.
pub async fn trials(file: &Path) {
    let (editor, (world, _up, _binary)) = (Editor::read(file), start().await);
    create(&world, "team", "on").await;
    world.busy_day("team").await;
    world.model.script(all_but_the_judge);
    join_all((0..EDITED_BEFORE_A_TRIAL).map(|number| editor.edit(&world, "team", number))).await;
    // A trial takes only the brief and its kind from an earlier job.
    world.model.at("route", |_| Reply::Real);
    let others = editor.briefs[EDITED_BEFORE_A_TRIAL..].iter();
    join_all(others.map(|brief| crate::patiently(&world, "team", brief))).await;
    world.model.script(|_| Reply::Real);
    let report = |trial: &Value| println!("{trial:#}");
    report(&run(&world, "team", &["playbook", "evolve"]).await);
    println!("{}", string(&run(&world, "team", &["playbook", "diff", "1", "2"]).await["text"]));
    let playbook = run(&world, "team", &["playbook", "show"]).await;
    let rules = [items(&playbook["rules"]), &[HARMFUL.into()]].concat();
    world.file("harmful.yaml", json!({"rules": rules}).to_string());
    report(&run(&world, "team", &["playbook", "apply", "harmful.yaml", "--trial"]).await);
}
