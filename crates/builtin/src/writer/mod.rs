//! The built-in writer.

pub struct Writer;
