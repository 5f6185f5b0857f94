//! The inkloop.v1 protobuf messages and gRPC services.

mod base64_text;
#[cfg(feature = "grpc")]
mod bearer;
pub mod names;

#[cfg(feature = "grpc")]
pub use bearer::Bearer;

include!(concat!(env!("OUT_DIR"), "/inkloop.v1.rs"));

/// For gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Room for a job's uploads in one gRPC message.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }

    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        if let Some(cost) = other.cost {
            *self.cost.get_or_insert_default() += cost;
        }
    }
}

impl JobState {
    /// The first job of those that forks and revisions came from.
    pub fn root(&self) -> &str {
        if self.lineage.is_empty() { &self.job_id } else { &self.lineage }
    }

    /// What a job shares with its revisions, and not with its adaptations.
    pub fn piece(&self) -> &str {
        self.adaptation.as_ref().map_or(self.root(), |adaptation| &adaptation.first)
    }

    /// The name under which jobs run in order and see the earlier ones. No series can have a
    /// schedule's, which holds a line break.
    pub fn sequence(&self) -> Option<String> {
        match (&*self.brief().series, self.schedule) {
            ("", schedule) => schedule.map(|id| format!("schedule\n{id}")),
            (series, _) => Some(series.to_owned()),
        }
    }

    /// Its intent stands in for a job that has none.
    pub fn kind_or_intent(&self) -> &str {
        let intent = self.route().stages.last().map_or("", |stage| &stage.intent);
        if self.kind.is_empty() { intent } else { &self.kind }
    }

    /// A trial's job or a comparison: it teaches nothing, and is never listed or delivered.
    pub fn is_experiment(&self) -> bool {
        self.trial || self.comparing.is_some()
    }

    /// The model that writes in place of the usual one, while a comparison runs its loop.
    pub fn rival_model(&self) -> Option<&str> {
        let result = self.comparing.as_ref()?.result();
        Some(&*result.against).filter(|name| !name.is_empty() && result.direct.is_none())
    }

    /// What a model says of its text may then retell a file, or pasted material, that other jobs must not see.
    pub fn may_hold_own_files(&self) -> bool {
        self.research().has_tool_results
            || self.route().has_material
            || !self.sources.is_empty()
            || (!self.series_parts.is_empty() && self.research().passages > 0)
    }

    /// The editor's outline, unless the job is still doing the research that prepares for its piece.
    pub fn binding_outline(&self) -> &str {
        if self.cursor().pending.is_empty() { &self.steering().outline } else { "" }
    }

    /// An outage or a spent budget says nothing about how to write.
    pub fn is_fair_test(&self) -> bool {
        !self.is_experiment()
            && !self.stopped
            && self.revision.is_none()
            && self.adaptation.is_none()
            && self.steering.is_none()
            && self.degraded.is_empty()
    }
}

impl Brief {
    /// The code of the language in which its editor is told about the job.
    pub fn editor_lang_or_own(&self) -> &str {
        if self.editor_lang.is_empty() { &self.lang } else { &self.editor_lang }
    }
}

impl Insight {
    pub fn is_about_subject(&self) -> bool {
        self.about == names::Aspect::Subject.name()
    }
}

impl Score {
    pub fn failed_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| !gate.passed)
    }
}

impl Delivery {
    /// Its last attempt has, whether or not there will be another.
    pub fn has_failed(&self) -> bool {
        self.status != "delivered" && !self.detail.is_empty()
    }
}

impl GiveFeedbackRequest {
    /// Whether the editor found the text fit to publish, if the feedback says.
    pub fn verdict(&self) -> Option<bool> {
        self.approved.or(self.rating.filter(|&rating| rating != 3).map(|rating| rating > 3))
    }
}

impl Experience {
    /// With this job's brief as its situation.
    pub fn in_situation(self, state: &JobState) -> Self {
        let Brief { text: situation, channel, audience, tone, intent, .. } = state.brief().clone();
        let (genre, topic) = (state.route().genre.clone(), state.route().topic.clone());
        Self { situation, channel, audience, tone, intent, genre, topic, ..self }
    }
}

impl Tally {
    /// Of outcomes that are 1 for a win, 0 for a tie and -1 for a loss.
    pub fn of(outcomes: impl Iterator<Item = i8> + Clone) -> Self {
        let count = |wanted| outcomes.clone().filter(|&it| it == wanted).count() as u32;
        Self { wins: count(1), ties: count(0), losses: count(-1) }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "won {}, tied {} and lost {}", self.wins, self.ties, self.losses)
    }
}

impl std::fmt::Display for JudgeRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [agreement, shorter] = [self.agreement, self.shorter_wins].map(|share| 100.0 * share);
        write!(
            f,
            "the judge agrees with editors on {agreement:.0}% of {} edits and votes, and “shorter wins” on {shorter:.0}%",
            self.edits
        )
    }
}

impl Passage {
    /// What is embedded and indexed: a passage often leaves its subject to its heading.
    pub fn searchable(&self) -> String {
        if self.heading.is_empty() {
            self.text.clone()
        } else {
            format!("{}\n{}", self.heading, self.text)
        }
    }
}

impl Draft {
    pub fn written(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.blob.is_empty())
    }

    pub fn has_text(&self) -> bool {
        self.written().next().is_some()
    }

    /// The sections as a reader counts them: a long one is written in parts, under one heading.
    pub fn chapters(&self) -> Vec<std::ops::Range<usize>> {
        let has_headings = self.sections.iter().any(|section| !section.heading.is_empty());
        let mut start = 0;
        self.sections
            .chunk_by(|_, next| has_headings && next.heading.is_empty())
            .map(|parts| {
                start += parts.len();
                start - parts.len()..start
            })
            .collect()
    }
}

/// Spares every reader an `Option` for a message field that is absent only while it is empty.
macro_rules! always_present {
    ($owner:ty { $($field:ident: $kind:ty),* $(,)? }) => {
        impl $owner {
            $(pub fn $field(&self) -> &$kind {
                static EMPTY: std::sync::LazyLock<$kind> = std::sync::LazyLock::new(<$kind>::default);
                self.$field.as_ref().unwrap_or(&EMPTY)
            })*
        }
    };
}

always_present!(Checkpoint { state: JobState });
always_present!(Comparing { result: Comparison, brief: Brief });
always_present!(Side { usage: Usage });
always_present!(Job { brief: Brief, usage: Usage });
always_present!(Draft { verification: Verification });
always_present!(Workspace { rubric: Rubric, look: Look });
always_present!(Assets { look: Look });
always_present!(JobState {
    attempt: Attempt,
    brief: Brief,
    budget: Budget,
    cursor: Cursor,
    habit: Habit,
    known_habit: Habit,
    layout: Layout,
    rubric: Rubric,
    draft: Draft,
    research: Research,
    route: Route,
    steering: Steering,
    usage: Usage,
});
