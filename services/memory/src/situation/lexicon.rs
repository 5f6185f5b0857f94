//! The words that rules look for, compiled from `data/`.

use std::sync::LazyLock;

use inkloop_core::pattern;
use regex::Regex;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};

pub static GENRES: LazyLock<Vec<Genre>> = LazyLock::new(|| parse(include_str!("data/genres.yaml")));
pub static FACETS: LazyLock<Facets> = LazyLock::new(|| parse(include_str!("data/facets.yaml")));

/// Pairs of a traditional character and its simplified form, for those in the commonest cues.
const SIMPLIFIED: &str = "寫写請请關关於于產产紹绍廣广營营銷销種种詳详頁页軟软語语動动傳传聞闻報报導道\
    訊讯檢检討讨說说書书譜谱議议論论時时評评測测讀读後后觀观調调業业場场競竞數数據据獻献綜综開开題题\
    學学術术話话詩诗詞词絕绝講讲發发辭辞郵邮啟启崗岗職职遊游記记總总結结週周復复盤盘劃划計计腳脚劇剧\
    鏡镜隨随筆笔敘叙碼码檔档協协簡简歷历眾众號号紅红領领長长媽妈兒儿員员戶户輕轻鬆松潑泼嚴严謹谨專专\
    溫温氣气風风類类內内給给們们個个為为麼么這这視视頻频會会資资";

#[derive(Deserialize)]
pub struct Genre {
    pub label: String,
    #[serde(default)]
    pub kin: Vec<String>,
    pub names: Option<Cues>,
    pub hints: Option<Cues>,
}

#[derive(Deserialize)]
pub struct Facets {
    pub channel: Vec<Value>,
    pub audience: Vec<Value>,
    pub tone: Vec<Value>,
}

#[derive(Deserialize)]
pub struct Value {
    pub label: String,
    pub words: Cues,
}

pub struct Cues(pub Regex);

impl<'de> Deserialize<'de> for Cues {
    fn deserialize<D: Deserializer<'de>>(lines: D) -> Result<Self, D::Error> {
        String::deserialize(lines).map(|lines| Self(cues(&lines)))
    }
}

/// Matches any of the lines, and an English one only as whole words.
pub fn cues(lines: &str) -> Regex {
    let bounded = |line: &str| match line.contains(inkloop_core::text::is_ideograph) {
        true => line.to_owned(),
        false => format!(r"(?-u:\b)(?:{line})s?(?-u:\b)"),
    };
    pattern(&lines.lines().map(str::trim).map(bounded).collect::<Vec<_>>().join("|"))
}

pub fn parse<T: DeserializeOwned>(yaml: &str) -> T {
    serde_norway::from_str(yaml).expect("the file is a constant")
}

/// The spelling that cues are written in: lower case, half-width and simplified.
pub fn fold(text: &str) -> String {
    let folded = text.chars().flat_map(char::to_lowercase).map(|c| match c {
        '’' => '\'',
        '\u{FF01}'..='\u{FF5E}' => {
            char::from_u32(c as u32 - 0xFEE0).unwrap_or(c).to_ascii_lowercase()
        }
        _ if c.is_ascii() => c,
        _ => SIMPLIFIED.find(c).and_then(simplified_at).unwrap_or(c),
    });
    folded.collect()
}

/// Each character of the table takes three bytes.
fn simplified_at(offset: usize) -> Option<char> {
    SIMPLIFIED[offset / 6 * 6 + 3..].chars().next()
}
