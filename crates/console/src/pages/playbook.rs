//! The playbook's versions, trials and learning graph.

use inkloop_proto as proto;
use serde_json::json;

use crate::{
    form::Form,
    visit::{Problem, Result, Visit},
};

async fn evolution(visit: &Visit, trials_only: bool) -> Result<proto::Evolution> {
    let request = proto::GetEvolutionRequest { workspace: visit.workspace(), trials_only };
    Ok(visit.evolution().get_evolution(request).await?.into_inner())
}

async fn versions(visit: &Visit, before: u32) -> Result<Vec<proto::PlaybookVersion>> {
    let request = proto::ListPlaybookVersionsRequest { workspace: visit.workspace(), before };
    Ok(visit.evolution().list_playbook_versions(request).await?.into_inner().versions)
}

pub async fn history(visit: Visit) -> Result {
    let mut listed = versions(&visit, 0).await?;
    let latest = listed.first().map(|it| it.version);
    let can_undo = listed
        .iter()
        .any(|it| it.version > 1 && it.origin != "rollback" && it.status != "rolled_back");
    if let Some(before) = visit.query.number("before")? {
        listed = versions(&visit, before).await?;
    }
    let trials = evolution(&visit, true).await?.trials;
    visit.page(
        "playbook",
        json!({"versions": listed, "latest": latest, "can_undo": can_undo, "trials": trials}),
    )
}

/// The form names the latest version that it saw, so one that is sent twice undoes nothing more.
pub async fn roll_back(visit: Visit, Form { fields, .. }: Form) -> Result {
    let (to, version) = (fields.number("to")?.unwrap_or(0), fields.number("version")?.unwrap_or(0));
    if (to, version) == (0, 0) {
        return Err(Problem::invalid("the form names no version; reload the page"));
    }
    let (workspace, reason) = (visit.workspace(), fields.text("reason"));
    let rolled_back = async {
        visit
            .evolution()
            .roll_back(proto::RollBackRequest { workspace, to, reason, version })
            .await?;
        visit.go("/playbook", "rolled_back")
    };
    visit.unless_stale(rolled_back.await, &fields, "playbook")
}

pub async fn diff(visit: Visit) -> Result {
    let (to, trial) = (visit.query.number("version")?, visit.query.number("trial")?);
    let request = proto::DiffPlaybookRequest {
        workspace: visit.workspace(),
        from: 0,
        to: to.unwrap_or_default(),
        trial: trial.unwrap_or_default(),
    };
    let diff = visit.evolution().diff_playbook(request).await?.into_inner();
    visit.page("diff", json!({"version": diff.version, "trial": trial, "lines": diff.text.lines().collect::<Vec<_>>()}))
}

pub async fn trials(visit: Visit) -> Result {
    visit.page("trials", json!(evolution(&visit, false).await?))
}

pub async fn decide(visit: Visit, Form { fields, .. }: Form) -> Result {
    let (mut evolution, workspace) = (visit.evolution(), visit.workspace());
    match fields.number("id")? {
        Some(id) => {
            _ = evolution
                .decide_trial(proto::DecideTrialRequest {
                    workspace,
                    id,
                    approve: fields.has("approve"),
                })
                .await?
        }
        None => _ = evolution.evolve(proto::EvolveRequest { workspace }).await?,
    }
    visit.go("/playbook/trials", "")
}

pub async fn learning(visit: Visit) -> Result {
    let request = proto::GetLearningGraphRequest { workspace: visit.workspace() };
    visit.page("learning", json!(visit.evolution().get_learning_graph(request).await?.into_inner()))
}
