//! Request and reply between services, on `inkloop.ask.<service>.<method>`.

use std::time::Duration;

use futures::StreamExt;
use inkloop_proto::{self as proto, names::Service};
use inkloop_telemetry::trace;
use prost::Message;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{Bus, BusError, Result};

pub trait Ask: Message + Default + 'static {
    type Reply: Message + Default;
    const SERVICE: Service;
    const METHOD: &'static str;
    const TIMEOUT: Duration;
}

macro_rules! asks {
    ($($service:ident $method:literal, $seconds:literal s: $request:ident -> $reply:ident;)*) => {
        $(impl Ask for proto::$request {
            type Reply = proto::$reply;
            const SERVICE: Service = Service::$service;
            const METHOD: &'static str = $method;
            const TIMEOUT: Duration = Duration::from_secs($seconds);
        })*
    };
}

asks! {
    Evaluator "score", 1800 s: ScoreDraft -> Score;
    Evaluator "judge_pair", 3600 s: JudgePair -> Preference;
    Evaluator "check_edit", 120 s: CheckEdit -> Rulings;
    Router "read_brief", 900 s: ReadBrief -> JobState;
    Research "follow", 120 s: FollowSourceRequest -> NewsSource;
    Research "begin_round", 5 s: BeginRound -> Ping;
    Evolution "change_remark", 900 s: ChangeRemarkRequest -> Remark;
    Evolution "read_guide", 3600 s: ReadGuide -> Guide;
    Evolution "describe_voice", 900 s: DescribeVoice -> Voice;
    Evolution "learn", 300 s: LearnFromFeedback -> Ping;
    Evolution "playbook", 30 s: GetPlaybookRequest -> PlaybookText;
    Evolution "versions", 30 s: ListPlaybookVersionsRequest -> ListPlaybookVersionsResponse;
    Evolution "diff", 30 s: DiffPlaybookRequest -> PlaybookText;
    Evolution "apply", 900 s: ApplyPlaybookRequest -> PlaybookChange;
    Evolution "pin", 900 s: PinRuleRequest -> PlaybookChange;
    Evolution "roll_back", 60 s: RollBackRequest -> PlaybookChange;
    Evolution "learning_graph", 60 s: GetLearningGraphRequest -> LearningGraph;
    Evolution "export_skills", 30 s: ExportSkillsRequest -> Skills;
    Evolution "import_skills", 60 s: ImportSkillsRequest -> PlaybookChange;
    Evolution "evolve", 900 s: EvolveRequest -> Evolution;
    Evolution "status", 120 s: GetEvolutionRequest -> Evolution;
    Evolution "decide", 900 s: DecideTrialRequest -> Trial;
    Memory "teach", 3600 s: Teach -> Taught;
    Memory "withdraw", 120 s: Withdraw -> Ping;
    Memory "prune_guide", 120 s: PruneGuide -> Guide;
    Memory "list_evidence", 15 s: ListEvidence -> Lessons;
    Memory "retire_lessons", 15 s: RetireLessons -> Ping;
    Memory "recall", 120 s: RecallFor -> SearchMemoryResponse;
    Memory "list_experiences", 120 s: ListExperiencesRequest -> ListExperiencesResponse;
    Memory "add_experience", 900 s: AddExperienceRequest -> AddExperienceResponse;
    Memory "edit_experience", 900 s: EditExperienceRequest -> Experience;
    Memory "import_experiences", 900 s: ImportExperiencesRequest -> ImportExperiencesResponse;
    Memory "forget_experience", 120 s: ForgetExperienceRequest -> ForgetExperienceResponse;
    Memory "consolidate", 3600 s: ConsolidateMemoryRequest -> ConsolidateMemoryResponse;
    Memory "reindex", 86_400 s: ReindexMemoryRequest -> ReindexMemoryResponse;
    Memory "calibrate", 600 s: CalibrateMemoryRequest -> CalibrateMemoryResponse;
    Memory "check", 60 s: CheckMemory -> Warnings;
    Memory "get_notes", 30 s: GetNotesRequest -> Notes;
    Memory "edit_notes", 120 s: EditNotesRequest -> EditNotesResponse;
    Memory "search_jobs", 600 s: SearchJobsRequest -> FoundJobs;
    Memory "forget_job", 30 s: ForgetJob -> Ping;
    Memory "find_passages", 60 s: FindPassages -> SearchLibraryResponse;
    Memory "search_library", 120 s: SearchLibraryRequest -> SearchLibraryResponse;
    Memory "index_document", 3600 s: IndexDocument -> AddDocumentResponse;
    Memory "list_documents", 30 s: ListDocumentsRequest -> ListDocumentsResponse;
    Memory "remove_documents", 120 s: RemoveDocumentsRequest -> RemoveDocumentsResponse;
}

/// Answers each kind of ask with a method of the service, and gives the handles.
#[macro_export]
macro_rules! answer {
    ($bus:expr, $service:expr; $($request:ident => $method:ident),* $(,)?) => {
        vec![$({
            let service = $service.clone();
            $bus.answer(move |request: inkloop_proto::$request| {
                let service = service.clone();
                async move { service.$method(request).await }
            })
            .await?
        }),*]
    };
}

/// Why an ask was not answered as asked, in one line.
pub enum Refusal {
    /// The request is at fault.
    Invalid(String),
    /// It was made from a version that has changed since.
    Stale(String),
    Failed(String),
}

const PING: &str = "ping";
const PING_TIMEOUT: Duration = Duration::from_secs(1);

fn subject(service: Service, method: &str) -> String {
    format!("inkloop.ask.{service}.{method}")
}

impl Bus {
    pub async fn ask<A: Ask>(&self, request: &A) -> Result<A::Reply> {
        self.request(A::SERVICE, A::METHOD, request, A::TIMEOUT).await
    }

    pub async fn is_up(&self, service: Service) -> bool {
        self.request::<proto::Ping>(service, PING, &proto::Ping {}, PING_TIMEOUT).await.is_ok()
    }

    /// Answers one kind of ask until the handle is dropped. Replicas share the requests.
    pub async fn answer<A: Ask, E: Into<Refusal>, F>(
        &self,
        handle: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Result<AbortOnDropHandle<()>>
    where
        F: Future<Output = std::result::Result<A::Reply, E>> + Send + 'static,
    {
        self.listen(A::SERVICE, A::METHOD, handle).await
    }

    pub async fn answer_pings(&self, service: Service) -> Result<AbortOnDropHandle<()>> {
        self.listen(service, PING, |ping: proto::Ping| async move { Ok::<_, Refusal>(ping) }).await
    }

    pub(crate) async fn request<R: Message + Default>(
        &self,
        service: Service,
        method: &str,
        request: &impl Message,
        timeout: Duration,
    ) -> Result<R> {
        if !self.is_connected() {
            return Err(BusError::nats("not connected"));
        }
        let mut request = async_nats::Request::new()
            .payload(request.encode_to_vec().into())
            .timeout(Some(timeout));
        if let Some(parent) = trace::current() {
            let mut headers = async_nats::HeaderMap::new();
            headers.insert(trace::HEADER, parent);
            request = request.headers(headers);
        }
        let message = self
            .client
            .send_request(subject(service, method), request)
            .await
            .map_err(|_| BusError::Silent(service))?;
        let garbled = |error: prost::DecodeError| {
            BusError::Refused(format!("the {service} service's reply is garbled: {error}"))
        };
        match proto::AskReply::decode(message.payload).map_err(garbled)? {
            proto::AskReply { error: Some(error), invalid: true, .. } => {
                Err(BusError::Invalid(error))
            }
            proto::AskReply { error: Some(error), stale: true, .. } => Err(BusError::Stale(error)),
            proto::AskReply { error: Some(error), .. } => Err(BusError::Refused(error)),
            proto::AskReply { body, .. } => R::decode(&*body).map_err(garbled),
        }
    }

    pub(crate) async fn listen<A: Message + Default + 'static, R: Message, E: Into<Refusal>, F>(
        &self,
        service: Service,
        method: &str,
        handle: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Result<AbortOnDropHandle<()>>
    where
        F: Future<Output = std::result::Result<R, E>> + Send + 'static,
    {
        let mut requests = self
            .client
            .queue_subscribe(subject(service, method), "inkloop".into())
            .await
            .map_err(BusError::nats)?;
        let client = self.client.clone();
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(message) = requests.next().await {
                let (Some(reply_to), Ok(request)) = (message.reply, A::decode(message.payload))
                else {
                    continue;
                };
                let parent =
                    message.headers.as_ref().and_then(|headers| headers.get(trace::HEADER));
                let span =
                    trace::answer(&message.subject, service.name(), parent.map(|it| it.as_str()));
                let (client, answer) = (client.clone(), Box::pin(handle(request)).instrument(span));
                tokio::spawn(async move {
                    let refused = |why| proto::AskReply { error: Some(why), ..Default::default() };
                    let reply = match answer.await.map_err(Into::into) {
                        Ok(reply) => {
                            proto::AskReply { body: reply.encode_to_vec(), ..Default::default() }
                        }
                        Err(Refusal::Invalid(why)) => {
                            proto::AskReply { invalid: true, ..refused(why) }
                        }
                        Err(Refusal::Stale(why)) => proto::AskReply { stale: true, ..refused(why) },
                        Err(Refusal::Failed(why)) => refused(why),
                    };
                    if let Err(error) = client.publish(reply_to, reply.encode_to_vec().into()).await
                    {
                        tracing::warn!(%error, "a reply could not be sent");
                    }
                });
            }
        })))
    }
}
