//! `feedback`.

use inkloop_core::Service;
use inkloop_proto::{Feedback, GiveFeedbackRequest};

use super::report::field;
use crate::{
    args,
    client::Session,
    exit::{Exit, Result},
    inputs, output,
};

pub fn request(args: args::Feedback, workspace: &str) -> Result<GiveFeedbackRequest> {
    let edited = args.edited.as_deref().map(inputs::article).transpose()?;
    if edited.as_ref().is_some_and(String::is_empty) {
        return Err(Exit::usage(
            "the edited file is empty; save the final text in it, or use --reject",
        ));
    }
    Ok(GiveFeedbackRequest {
        workspace: workspace.to_owned(),
        id: args.id,
        rating: args.rating,
        comment: args.comment.unwrap_or_default(),
        edited: edited.unwrap_or_default(),
        approved: (args.approve || args.reject).then_some(args.approve),
        metrics: args.metric.into_iter().collect(),
        version: args.from_version.unwrap_or_default(),
        bare: false,
    })
}

pub async fn give(request: GiveFeedbackRequest, session: &Session<'_>, json: bool) -> Result {
    session.prepare_models(&[Service::Memory]).await?;
    let feedback = session.evolution().give_feedback(request).await?.into_inner();
    if !feedback.learned {
        output::warn(
            "the evolution or memory service is down; the feedback is stored, and is learned from when that is back",
        );
    }
    if json {
        output::json(&feedback);
    } else {
        show(&feedback);
    }
    Ok(())
}

pub fn show(feedback: &Feedback) {
    let verdict =
        feedback.approved.map(|approved| if approved { "approved" } else { "rejected" }.to_owned());
    let said = [
        verdict,
        feedback.rating.map(|rating| format!("rated {rating}")),
        feedback.edited.then(|| "edited".to_owned()),
        (!feedback.comment.is_empty()).then(|| format!("“{}”", feedback.comment)),
    ];
    let metrics = feedback.metrics.iter().map(|(name, value)| format!("{name} {value}"));
    field("feedback", &said.into_iter().flatten().chain(metrics).collect::<Vec<_>>().join(", "));
    feedback.lessons.iter().for_each(|lesson| field("learned", lesson));
    field("suggested", &feedback.suggestion);
}
