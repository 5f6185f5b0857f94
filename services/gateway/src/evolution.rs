//! `inkloop.v1.EvolutionService`. The evolution service answers the playbook's commands.

use inkloop_proto::{self as proto, evolution_service_server::EvolutionService};
use tonic::{Request, Response};

use crate::{Gateway, errors::Reply, memory::check_size};

/// Writes the service. Each request's workspace is checked before it is passed on or answered.
macro_rules! evolution_service {
    (passed on { $($method:ident: $request:ident -> $reply:ident;)* }
     answered { $($own:ident: $own_request:ident -> $own_reply:ident by $answer:ident;)* }) => {
        #[tonic::async_trait]
        impl EvolutionService for Gateway {
            $(async fn $method(&self, request: Request<proto::$request>) -> Reply<proto::$reply> {
                let mut request = request.into_inner();
                check_size(&request)?;
                request.workspace = self.workspace(&request.workspace).await?.name;
                self.pass_on(request).await
            })*

            $(async fn $own(&self, request: Request<proto::$own_request>) -> Reply<proto::$own_reply> {
                let mut request = request.into_inner();
                request.workspace = self.workspace(&request.workspace).await?.name;
                self.$answer(request).await.map(Response::new)
            })*
        }
    };
}

evolution_service! {
    passed on {
        get_playbook: GetPlaybookRequest -> PlaybookText;
        list_playbook_versions: ListPlaybookVersionsRequest -> ListPlaybookVersionsResponse;
        diff_playbook: DiffPlaybookRequest -> PlaybookText;
        apply_playbook: ApplyPlaybookRequest -> PlaybookChange;
        pin_rule: PinRuleRequest -> PlaybookChange;
        roll_back: RollBackRequest -> PlaybookChange;
        get_learning_graph: GetLearningGraphRequest -> PlaybookText;
        export_skills: ExportSkillsRequest -> Skills;
        import_skills: ImportSkillsRequest -> PlaybookChange;
        evolve: EvolveRequest -> Evolution;
        get_evolution: GetEvolutionRequest -> Evolution;
        decide_trial: DecideTrialRequest -> Trial;
    }
    answered {
        give_feedback: GiveFeedbackRequest -> Feedback by take_feedback;
        learn_voice: LearnVoiceRequest -> Voices by learn_voices;
        list_voices: ListVoicesRequest -> Voices by voices;
        edit_voice: EditVoiceRequest -> Voices by change_voice;
    }
}
