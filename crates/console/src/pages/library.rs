//! The workspace's own documents.

use inkloop_proto as proto;
use serde_json::json;
use tonic::Code;

use crate::{
    form::Form,
    visit::{Problem, Result, Visit},
};

pub async fn show(visit: Visit) -> Result {
    let (workspace, query) = (visit.workspace(), visit.query.text("q"));
    if query.is_empty() {
        let request =
            proto::ListDocumentsRequest { workspace, page_token: visit.query.text("page") };
        return visit
            .page("library", json!(visit.library().list_documents(request).await?.into_inner()));
    }
    let request = proto::SearchLibraryRequest { workspace, query, limit: 10 };
    visit.page("library", json!(visit.library().search_library(request).await?.into_inner()))
}

pub async fn change(visit: Visit, form: Form) -> Result {
    if form.fields.has("remove") {
        let request = proto::RemoveDocumentsRequest {
            workspace: visit.workspace(),
            name: form.fields.text("remove"),
        };
        visit.library().remove_documents(request).await?;
        return visit.go("/library", "removed");
    }
    // One file that cannot be read does not keep the others out.
    let (mut refused, mut blank) = (Vec::new(), Vec::new());
    for proto::Source { name, content, .. } in form.files("documents").cloned() {
        let request = proto::AddDocumentRequest {
            workspace: visit.workspace(),
            name: name.clone(),
            content,
            folder_id: String::new(),
        };
        match visit.library().add_document(request).await {
            Err(status) if status.code() == Code::InvalidArgument => {
                refused.push(status.message().to_owned())
            }
            other => {
                let pages = other?.into_inner().blank_pages;
                let pages: Vec<_> = pages.iter().map(u32::to_string).collect();
                if !pages.is_empty() {
                    blank.push(json!({"name": name, "pages": pages.join(", ")}));
                }
            }
        }
    }
    if refused.is_empty() && blank.is_empty() {
        return visit.go("/library", "saved");
    }
    if blank.is_empty() {
        return Err(Problem(Code::InvalidArgument, refused));
    }
    let request =
        proto::ListDocumentsRequest { workspace: visit.workspace(), page_token: String::new() };
    let mut values = json!(visit.library().list_documents(request).await?.into_inner());
    (values["blank"], values["refused"]) = (blank.into(), refused.into());
    visit.page("library", values)
}
