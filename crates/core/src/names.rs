//! The closed sets of names that jobs, graphs and subjects use.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

macro_rules! names {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[derive(Display, EnumString, IntoStaticStr, VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($(#[$note])* $variant),* }

        impl $name {
            pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

            pub fn name(self) -> &'static str {
                self.into()
            }

            /// Every name, for an error message.
            pub fn choices() -> String {
                Self::ALL.iter().map(|choice| choice.name()).collect::<Vec<_>>().join(", ")
            }
        }
    };
}

names!(Format { Md, Html, Wechat, Text });
names!(
    /// How citations show: as marks with a list, as the list alone, or not at all.
    Citations { Inline, End, None }
);
names!(PatternKind { Chain, Failure, Success });

names!(
    /// Of a comparison, for the loop.
    Outcome { Win, Tie, Loss }
);
names!(Intent { Article, Report, Answer, Code });
names!(Status { Queued, Running, Done, NeedsReview, Failed, Cancelled });
names!(Service { Router, Research, Writer, Evaluator, Memory, Evolution });
names!(
    /// What a model is called for. Each role has its own chain of models.
    Role { Write, Judge, Reflect }
);
names!(
    /// Where a graph may look for material.
    Tool { Sources, Library, Web }
);
names!(
    /// Where a passage came from.
    Origin { Supplied, Library, Web, Earlier }
);
names!(Node {
    Route,
    Recover,
    Recall,
    Remember,
    Plan,
    Gather,
    Digest,
    Outline,
    Draft,
    Rewrite,
    Format,
    Answer,
    Code,
    Precheck,
    Check,
    Verify,
    Evaluate,
    Review,
    Reflect,
    Direct,
    Compare,
});
names!(
    /// How a node ended. The graph, never a model, turns it into the next node.
    Signal {
        Ok,
        /// There is more of the same to do.
        More,
        /// There was nothing to work on.
        Empty,
        /// The text is not good enough, and another round may mend it.
        Weak,
    }
);

impl Status {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }

    /// It has ended with a text to deliver.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::NeedsReview)
    }
}

impl Intent {
    /// A piece for readers, which must be original and gets title options.
    pub fn is_published(self) -> bool {
        matches!(self, Self::Article | Self::Report)
    }
}

impl Node {
    pub fn service(self) -> Service {
        match self {
            Self::Route | Self::Recover => Service::Router,
            Self::Recall | Self::Remember => Service::Memory,
            Self::Plan | Self::Gather | Self::Digest | Self::Direct => Service::Research,
            Self::Outline | Self::Draft | Self::Rewrite => Service::Writer,
            Self::Format | Self::Answer | Self::Code => Service::Writer,
            Self::Precheck | Self::Check | Self::Verify => Service::Evaluator,
            Self::Evaluate | Self::Review | Self::Compare => Service::Evaluator,
            Self::Reflect => Service::Evolution,
        }
    }

    /// The signals that a graph must have an edge for.
    pub fn signals(self) -> &'static [Signal] {
        match self {
            Self::Gather => &[Signal::Ok, Signal::Empty],
            Self::Digest | Self::Draft => &[Signal::Ok, Signal::More],
            Self::Precheck | Self::Check | Self::Evaluate | Self::Review => {
                &[Signal::Ok, Signal::Weak]
            }
            _ => &[Signal::Ok],
        }
    }

    /// Skipped when nothing has been written.
    pub fn needs_text(self) -> bool {
        self.only_learns()
            || matches!(
                self,
                Self::Check
                    | Self::Verify
                    | Self::Evaluate
                    | Self::Review
                    | Self::Rewrite
                    | Self::Format
            )
    }

    /// A failure to learn never holds back or downgrades an article.
    pub fn only_learns(self) -> bool {
        matches!(self, Self::Reflect | Self::Remember)
    }

    /// Without this node's work, a person must look at the text.
    pub fn is_essential(self) -> bool {
        let helps = matches!(self, Self::Route | Self::Recall | Self::Plan | Self::Gather)
            || matches!(
                self,
                Self::Digest | Self::Outline | Self::Precheck | Self::Check | Self::Format
            );
        !helps && !self.only_learns()
    }

    /// What a job goes without when this node takes its failure edge.
    pub fn loss(self) -> &'static str {
        match self {
            Self::Route | Self::Recover => "the intent was guessed",
            Self::Recall => "no lessons were recalled",
            Self::Remember | Self::Reflect => "nothing was learned",
            Self::Plan => "there was no plan",
            Self::Gather => "only supplied, stored and cached sources were searched, by keyword",
            Self::Digest => "the sources were not digested",
            Self::Outline => "there was no outline",
            Self::Draft | Self::Answer | Self::Code => "the text could not be finished",
            Self::Rewrite => "the best draft was not rewritten",
            Self::Format => "there are no title options, and the digest is the opening",
            Self::Precheck => "the outline was not checked",
            Self::Check => "the draft had no early check",
            Self::Verify => "citations were checked by rules alone",
            Self::Evaluate => "the score comes from rules alone",
            Self::Review => "the code was not reviewed",
            Self::Direct | Self::Compare => "nothing was compared",
        }
    }
}
