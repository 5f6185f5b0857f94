//! The `plan` node. It sees the brief alone.

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Intent, Role, Signal, Tool, flow::Failure};
use inkloop_proto::HasPassages;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Research, lines};

#[derive(Deserialize, JsonSchema)]
struct Plan {
    #[schemars(length(min = 1, max = 6), inner(length(max = 120)))]
    points: Vec<String>,
    #[schemars(length(max = 5), inner(length(max = 80)))]
    #[serde(default)]
    queries: Vec<String>,
}

impl Research {
    pub(crate) async fn plan(&self, step: &mut Step) -> Result<Signal, Failure> {
        // An article's plan only steers its research, and its outline does the rest.
        if step.intent() == Intent::Article && !self.has_anywhere_to_look(step).await? {
            return Ok(Signal::Ok);
        }
        let plan: Plan = step
            .answer(Role::Write, Prompt { name: "plan", values: json!({}) }, Form::new(600))
            .await?;
        let research = step.state.research.get_or_insert_default();
        research.points = lines(&plan.points, 8);
        research.queries = lines(&plan.queries, 5);
        Ok(Signal::Ok)
    }

    async fn has_anywhere_to_look(&self, step: &Step) -> Result<bool, Failure> {
        if !step.state.sources.is_empty() || (step.may_use(Tool::Web) && !self.search.is_empty()) {
            return Ok(true);
        }
        Ok(step.bus().ask(&HasPassages { workspace: step.state.workspace.clone() }).await?.any)
    }
}
