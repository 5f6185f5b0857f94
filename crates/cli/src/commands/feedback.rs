//! `feedback`.

use inkloop_host::exit::{Exit, Result};
use inkloop_proto::{
    ChangeRemarkRequest, Feedback, GiveFeedbackRequest, Remark,
    names::{About, Reach, Service, Source},
};

use super::report::field;
use crate::{args, client::Session, inputs, output};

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
        strict: args.strict,
    })
}

pub async fn give(request: GiveFeedbackRequest, session: &Session<'_>, json: bool) -> Result {
    session.prepare_models(&[Service::Memory]).await?;
    let is_approval = request.approved == Some(true);
    let feedback = session.evolution().give_feedback(request).await?.into_inner();
    if !feedback.learned {
        output::warn(
            "the model or a service is down or slow; the feedback is stored, and `inkloop jobs show` has what it taught once that is back",
        );
    }
    if json {
        output::json(&feedback);
    } else {
        show(&feedback);
        if let Some(Remark { id, .. }) = feedback.remarks.first() {
            output::note(format_args!(
                "if a remark was misread: `inkloop feedback ID --scope {id}=text|kind|all`, or `--undo {id}`"
            ));
        }
    }
    if json {
        feedback
            .doubts
            .iter()
            .for_each(|it| output::warn(format_args!("{}: {}", it.reason, it.text)));
    }
    if is_approval && feedback.approved.is_none() && !feedback.doubts.is_empty() {
        output::note(
            "error: the edit is saved, and not approved; correct it, or approve it again to stand by it",
        );
        return Err(Exit::silent(Exit::NEEDS_REVIEW));
    }
    Ok(())
}

/// `--scope` and `--undo`.
pub async fn change(args: args::Feedback, session: &Session<'_>, json: bool) -> Result {
    session.prepare_models(&[Service::Memory]).await?;
    let mut changed = Vec::new();
    for (remark, scope) in
        args.scope.into_iter().chain(args.undo.into_iter().map(|it| (it, Reach::Text)))
    {
        let (workspace, id) = (session.workspace.clone(), args.id.clone());
        let request = ChangeRemarkRequest { workspace, id, remark, scope: scope.to_string() };
        changed.push(session.evolution().change_remark(request).await?.into_inner());
    }
    if json {
        output::json(&changed)
    } else {
        changed.iter().for_each(remark)
    };
    Ok(())
}

fn remark(it: &Remark) {
    let said = match it.source.parse() {
        Ok(Source::Edit) => format!("the edit: {}", it.said),
        _ => format!("“{}”", it.said),
    };
    field(&format!("remark {}", it.id), said.trim_end_matches([':', ' ']));
    let (name, advice) = (
        if it.lesson_id.is_empty() { String::new() } else { format!(" {}", it.lesson_id) },
        &it.advice,
    );
    let understood = match (it.about.parse(), it.scope.parse()) {
        (_, Ok(Reach::Text)) if !it.refusal.is_empty() => format!("not kept: {}", it.refusal),
        (Ok(About::Nothing), _) => "nothing to learn".into(),
        (_, Ok(Reach::Text)) => "for this text only".into(),
        (Ok(About::Fact), _) => format!("a fact, for the notes: {advice}"),
        (_, Ok(Reach::Similar)) => format!("lesson{name}, for briefs much like this one: {advice}"),
        (_, Ok(Reach::Kind)) => format!("lesson{name}, for this kind of job: {advice}"),
        _ => format!("lesson{name}, for all jobs: {advice}"),
    };
    let how = if it.unread && it.refusal.is_empty() {
        " (as written, since no capable model read it)"
    } else {
        ""
    };
    field("", &format!("{understood}{how}"));
    if !it.check.is_empty() {
        field("", &format!("checked: {}", it.check));
    }
    it.replaced.iter().for_each(|old| field("", &format!("replaces: {old}")));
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
    feedback.doubts.iter().for_each(|it| field("doubt", &format!("{}: {}", it.reason, it.text)));
    feedback.remarks.iter().for_each(remark);
    // A well-liked piece's shape, or feedback from before remarks were kept.
    let listed = feedback.remarks.iter().filter(|it| !it.lesson_id.is_empty()).count();
    feedback.lessons.iter().skip(listed).for_each(|lesson| field("learned", lesson));
    field("suggested", &feedback.suggestion);
}
