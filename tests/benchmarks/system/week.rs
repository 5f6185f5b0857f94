//! Each day's briefs run unattended; then the editor goes through them, and trials run overnight.
//! An intervention is one preference that the editor has to enforce in one article.

use std::path::Path;

use inkloop_testkit::{World, newsroom};

use crate::{
    plot::{Panel, svg},
    world,
};

pub async fn run(plot: &Path) {
    let mut panels = Vec::new();
    for (briefs, days) in [(20, 7), (1, 21)] {
        let (on, off) = (simulate(briefs, days, "on").await, simulate(briefs, days, "off").await);
        println!("simulation, {briefs} a day: learning on {on:?}, off {off:?}");
        panels.push(Panel {
            title: format!("{briefs} brief{} a day", if briefs == 1 { "" } else { "s" }),
            on,
            off,
        });
    }
    std::fs::write(plot, svg(&panels)).unwrap();
}

async fn simulate(briefs: usize, days: usize, learning: &str) -> Vec<usize> {
    let world = world().await;
    world.model.script(newsroom::write);
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--learning", learning, "--auto-trials", "off"]).await;
    let mut interventions = Vec::new();
    for day in 0..days {
        let mut today = 0;
        for job in world.write_all((day * briefs..(day + 1) * briefs).map(newsroom::brief)).await {
            let text = |pointer| job.pointer(pointer).and_then(|it| it.as_str()).unwrap();
            let edit = newsroom::edit(text("/brief/text"), text("/text"), day + 1);
            if edit.interventions > 0 {
                world.file("final.md", &edit.text);
                world
                    .json(&[
                        "feedback",
                        text("/id"),
                        "--edited",
                        "final.md",
                        "--comment",
                        &edit.comment,
                    ])
                    .await;
            }
            today += edit.interventions;
        }
        interventions.push(today);
        if learning == "on" {
            overnight(&world, day + 1).await;
        }
    }
    interventions
}

/// Every trial that would start by itself, without the wait for a quiet moment.
async fn overnight(world: &World, day: usize) {
    let mut before = None;
    loop {
        let trials = world.json(&["playbook", "evolve"]).await["trials"].take();
        let ended: Vec<_> = trials
            .as_array()
            .unwrap()
            .iter()
            .filter(|trial| trial["status"] != "waiting")
            .collect();
        ended.iter().for_each(|trial| {
            println!("night {day}: {} {}: {}", trial["status"], trial["change"], trial["verdict"])
        });
        if before.replace(trials.clone()).is_some_and(|before| before == trials) {
            return;
        }
    }
}
