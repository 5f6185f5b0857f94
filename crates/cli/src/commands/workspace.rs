//! `workspace`.

use inkloop_proto::{self as proto, workspace_service_client::WorkspaceServiceClient};

use crate::{args::Workspace, client::Session, exit::Result, output};

pub async fn run(command: Workspace, session: &Session<'_>, json: bool) -> Result {
    let mut client = WorkspaceServiceClient::new(session.channel.clone());
    let named = |name: Option<String>| name.unwrap_or_else(|| session.workspace.clone());
    let reply = match command {
        Workspace::List => {
            table(
                &client
                    .list_workspaces(proto::ListWorkspacesRequest {})
                    .await?
                    .into_inner()
                    .workspaces,
                json,
            );
            return Ok(());
        }
        Workspace::Create { name } => {
            client.create_workspace(proto::CreateWorkspaceRequest { name }).await?
        }
        Workspace::Show { name } => {
            client.get_workspace(proto::GetWorkspaceRequest { name: named(name) }).await?
        }
        Workspace::Set { name, daily_tokens, daily_cost } => {
            client
                .update_workspace(proto::UpdateWorkspaceRequest {
                    name: named(name),
                    daily_tokens,
                    daily_cost,
                })
                .await?
        }
    };
    if json {
        output::json(reply.get_ref())
    } else {
        table(&[reply.into_inner()], false)
    };
    Ok(())
}

fn table(workspaces: &[proto::Workspace], json: bool) {
    let limit = |limit: Option<String>| limit.unwrap_or_else(|| "no limit".into());
    let row = |workspace: &proto::Workspace| {
        [
            workspace.name.clone(),
            limit(workspace.daily_tokens.map(|n| n.to_string())),
            limit(workspace.daily_cost.map(|n| n.to_string())),
        ]
    };
    output::list(json, workspaces, ["NAME", "DAILY TOKENS", "DAILY COST"], row, "no workspaces");
}
