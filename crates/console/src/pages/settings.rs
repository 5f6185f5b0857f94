//! The workspace's rubric, budgets, learning and delivery.

use std::collections::BTreeMap;

use inkloop_proto::{self as proto, Workspace};
use serde_json::json;

use crate::{
    form::{Fields, Form},
    visit::{Result, Visit},
};

async fn current(visit: &Visit) -> Result<Workspace> {
    let request = proto::GetWorkspaceRequest { name: visit.workspace() };
    Ok(visit.settings().get_workspace(request).await?.into_inner())
}

pub async fn show(visit: Visit) -> Result {
    visit.page("settings", json!({"workspace": current(&visit).await?}))
}

pub async fn save(visit: Visit, Form { fields, .. }: Form) -> Result {
    visit.unless_stale(update(&visit, &fields).await, &fields, "settings")
}

async fn update(visit: &Visit, fields: &Fields) -> Result {
    let (old, banned) = (current(visit).await?, fields.list("banned", &['\n']));
    let mut weights = BTreeMap::new();
    for name in old.rubric().weights.keys() {
        weights.extend(
            fields.number(&format!("weight {name}"))?.map(|weight: f64| (name.clone(), weight)),
        );
    }
    let absent_from = |these: &[String], those: &[String]| {
        these.iter().filter(|it| !those.contains(it)).cloned().collect()
    };
    let url = Some(fields.text("webhook_url")).filter(|url| !url.is_empty());
    let request = proto::UpdateWorkspaceRequest {
        pass_mark: fields.number("pass_mark")?,
        weights,
        ban: absent_from(&banned, &old.rubric().banned),
        unban: absent_from(&old.rubric().banned, &banned),
        daily_tokens: Some(fields.number("daily_tokens")?.unwrap_or_default()),
        daily_cost: Some(fields.number("daily_cost")?.unwrap_or_default()),
        trial_tokens: fields.number("trial_tokens")?,
        learning: Some(fields.has("learning")),
        auto_trials: Some(fields.has("auto_trials")),
        auto_promotion: Some(fields.has("auto_promotion")),
        deliver_to_folder: Some(fields.has("folder")),
        webhook_url: if fields.has("no_webhook") { Some(String::new()) } else { url },
        new_webhook_secret: fields.has("new_secret"),
        version: fields.number("version")?.unwrap_or_default(),
        name: old.name,
        ..Default::default()
    };
    match visit.settings().update_workspace(request).await?.into_inner().webhook_secret {
        secret if secret.is_empty() => visit.go("/settings", "saved"),
        secret => visit.page("secret", json!({"secret": secret})),
    }
}
