pub mod answer;
pub mod code;
pub mod draft;
pub mod format;
pub mod outline;
pub mod rewrite;
pub mod sketch;
