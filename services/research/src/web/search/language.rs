/// A language tag such as `en`, `pt-BR` or `zh_Hant`, in lower case.
pub(super) struct Language {
    /// Two or three ASCII letters, so it is safe in a host name.
    pub code: String,
    subtags: Vec<String>,
}

impl Language {
    pub fn parse(tag: &str) -> Option<Self> {
        let mut parts = tag.trim().split(['-', '_']).map(str::to_ascii_lowercase);
        let code = parts.next()?;
        let is_code = matches!(code.len(), 2 | 3) && code.bytes().all(|b| b.is_ascii_lowercase());
        is_code.then(|| Self { code, subtags: parts.collect() })
    }

    pub fn has(&self, subtag: &str) -> bool {
        self.subtags.iter().any(|own| own == subtag)
    }

    /// For Chinese: whether it is written in traditional characters.
    pub fn is_traditional(&self) -> bool {
        !self.has("hans") && ["hant", "tw", "hk", "mo"].iter().any(|subtag| self.has(subtag))
    }
}
