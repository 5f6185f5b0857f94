//! The context of hosted models, by name, for providers that do not state it.

/// How a name starts, what else it holds, and the least that such a model takes. The first wins.
const FAMILIES: &[(&str, &str, u32)] = &[
    ("gpt-", "-chat", 128_000),
    ("gpt-4o", "", 128_000),
    ("gpt-4.1", "", 1_000_000),
    ("gpt-5", "", 272_000),
    ("gpt-6", "", 272_000),
    ("claude-", "", 200_000),
    ("gemini-", "-omni", 128_000),
    ("gemini-", "-flash", 1_000_000),
    ("gemini-", "-pro", 1_000_000),
    ("gemini-4", "", 1_000_000),
    ("deepseek-flash", "", 1_000_000),
    ("deepseek-v4", "", 1_000_000),
    // Qwen's open weights are left out: they get whatever context their server was started with.
    ("qwen-plus", "", 990_000),
    ("qwen-flash", "", 990_000),
    ("qwen3.", "-plus", 990_000),
    ("qwen3.", "-flash", 990_000),
    ("qwen3", "-max", 256_000),
    ("qwen4", "-max", 990_000),
    ("kimi-k2.", "", 224_000),
    ("kimi-k3", "", 1_000_000),
    ("glm-5", "", 200_000),
];

pub fn context_tokens(model: &str) -> Option<u32> {
    let name = model.rsplit('/').next()?.to_lowercase();
    // A tag suggests Ollama behind another port, which would cut a long prompt silently.
    if name.contains(':') {
        return None;
    }
    let family =
        FAMILIES.iter().find(|(start, part, _)| name.starts_with(start) && name.contains(part));
    family.map(|(.., tokens)| *tokens)
}
