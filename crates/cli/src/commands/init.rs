//! `init`: asks for a provider and key, tests them, and only then writes the settings.

use std::{
    io::{IsTerminal, Write},
    path::Path,
};

use clap::ValueEnum;
use inkloop_stack::Home;

use super::doctor;
use crate::{
    args::{Init, Provider},
    exit::{Exit, Result},
    output,
    settings::{self, DEFAULT_MODEL, Settings, file},
};

const PROVIDERS: &str = "openai, deepseek, anthropic, ollama, other or builtin";

pub async fn run(args: Init, settings: &Settings) -> Result {
    let provider = match (args.provider, &args.url) {
        (Some(provider), _) => provider,
        (None, Some(_)) => Provider::Other,
        (None, None) => {
            let answer = ask(&format!("Provider ({PROVIDERS})"), None)?;
            Provider::from_str(&answer, true).map_err(|_| {
                Exit::usage(format!("`{answer}` is not a provider; choose {PROVIDERS}"))
            })?
        }
    };
    let (usual_url, usual_model) = match provider {
        Provider::Openai => (Some("https://api.openai.com/v1"), Some("gpt-5-mini")),
        Provider::Deepseek => (Some("https://api.deepseek.com/v1"), Some("deepseek-flash")),
        Provider::Anthropic => (Some("https://api.anthropic.com/v1"), Some("claude-haiku-4-5")),
        Provider::Ollama => (Some("http://127.0.0.1:11434/v1"), Some("llama3.2")),
        Provider::Other => (None, None),
        Provider::Builtin => {
            return save(settings, args.model.map(|model| ("model", model)).into_iter().collect());
        }
    };
    let url = args
        .url
        .or(usual_url.map(str::to_owned))
        .map_or_else(|| ask("Base URL, ending in /v1", None), Ok)?;
    let model = args.model.map_or_else(|| ask("Model", usual_model), Ok)?;
    let key = if provider == Provider::Ollama { String::new() } else { ask_key()? };

    let mut entry = vec![("url", url), ("model", model)];
    entry.extend((!key.is_empty()).then_some(("key", key)));
    entry.extend((provider == Provider::Anthropic).then(|| ("api", "anthropic".into())));
    let model = table(&entry).try_into().map_err(Exit::failed)?;
    let tried = doctor::try_model(&*settings::remote_model(DEFAULT_MODEL, &model)?, "init").await;
    tried.map_err(|error| Exit::failed(format!("{error} (nothing was saved)")))?;
    output::note("the model answers");
    save(settings, entry)
}

fn table(entry: &[(&str, String)]) -> toml::Value {
    toml::Value::Table(
        entry.iter().map(|(key, value)| ((*key).to_owned(), value.as_str().into())).collect(),
    )
}

/// Reads a line, from a terminal or a pipe alike.
fn ask(question: &str, usual: Option<&str>) -> Result<String> {
    let hint = usual
        .filter(|usual| !usual.is_empty())
        .map(|usual| format!(" [{usual}]"))
        .unwrap_or_default();
    let _ = write!(std::io::stderr(), "{question}{hint}: ");
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).map_err(Exit::usage)?;
    let answer = Some(line.trim()).filter(|line| !line.is_empty()).or(usual);
    answer.map(str::to_owned).ok_or_else(|| {
        Exit::usage("no answer was given; type one, or pass --provider, --url and --model")
    })
}

/// Never a flag, which other users could read in the list of processes.
fn ask_key() -> Result<String> {
    let question = "API key (empty for none)";
    if !std::io::stdin().is_terminal() {
        return ask(question, Some(""));
    }
    let typed =
        dialoguer::Password::new().with_prompt(question).allow_empty_password(true).interact();
    Ok(typed.map_err(Exit::usage)?.trim().to_owned())
}

/// Other settings are kept. Comments are not, so the old file stays beside the new.
fn save(settings: &Settings, entry: Vec<(&str, String)>) -> Result {
    Home::open(&settings.home)?;
    let old = file::read_text(&settings.path)?;
    let mut document: toml::Table = old.parse().map_err(Exit::usage)?;
    document.insert("format".into(), file::FORMAT.into());
    if let Some(models) = document.entry("models").or_insert(table(&[])).as_table_mut() {
        models.insert(DEFAULT_MODEL.into(), table(&entry));
    }
    let chain = document
        .get_mut("roles")
        .and_then(|roles| roles.get_mut("write"))
        .and_then(toml::Value::as_array_mut);
    if let Some(chain) = chain.filter(|chain| !chain.contains(&DEFAULT_MODEL.into())) {
        chain.insert(0, DEFAULT_MODEL.into());
    }
    if !old.is_empty() {
        write_private(&settings.path.with_extension("toml.old"), &old)?;
    }
    write_private(&settings.path, &document.to_string())?;
    output::line(format_args!(
        "saved {}; try: inkloop write \"A 250-word post about cold brew\"",
        settings.path.display()
    ));
    Ok(())
}

fn write_private(path: &Path, text: &str) -> Result {
    let write = || {
        let mut file =
            tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| {
        Exit::usage(format!(
            "{} cannot be written ({error}); choose another place with --config",
            path.display()
        ))
    })
}
