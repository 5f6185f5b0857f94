//! The inkloop.v1 protobuf messages and gRPC services.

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
always_present!(Job { brief: Brief, usage: Usage });
always_present!(Draft { verification: Verification });
always_present!(JobState {
    attempt: Attempt,
    brief: Brief,
    budget: Budget,
    cursor: Cursor,
    draft: Draft,
    research: Research,
    route: Route,
    usage: Usage,
});
