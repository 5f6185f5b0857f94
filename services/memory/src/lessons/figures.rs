//! The figures of a lesson, as in "within 100 words", and whether two sets of them agree.

use super::relate::Relation;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Most,
    Least,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    pub value: f64,
    pub unit: Option<&'static str>,
    pub bound: Option<Bound>,
}

const ONES: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

/// The number that these words start with, and how many of them it takes.
pub fn number(words: &[&str]) -> Option<(f64, usize)> {
    let (mut total, mut pending, mut length) = (0.0, None, 0);
    for word in words {
        match (scale(word), count(word), pending) {
            (Some(scale), ..) if scale > total && total > 0.0 => {
                total = (total + pending.take().unwrap_or(0.0)) * scale;
            }
            (Some(scale), ..) => total += pending.take().unwrap_or(1.0) * scale,
            (_, Some(count), None | Some(0.0)) => pending = Some(count),
            // "Twenty-five", but not "20-5" or 两三.
            (_, Some(ones @ ..10.0), Some(tens @ 20.0..)) if word.parse::<f64>().is_err() => {
                pending = Some(tens + ones);
            }
            _ => break,
        }
        length += 1;
    }
    (length > 0).then_some((total + pending.unwrap_or(0.0), length))
}

fn count(word: &str) -> Option<f64> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return word.replace(',', "").parse().ok();
    }
    let place = |names: &str| names.split(' ').position(|name| name.eq_ignore_ascii_case(word));
    let value = place(ONES).or_else(|| place("零 一 二 三 四 五 六 七 八 九"));
    let value = value.or_else(|| place(TENS).map(|at| 20 + 10 * at));
    value.or((word == "两").then_some(2)).map(|value| value as f64)
}

fn scale(word: &str) -> Option<f64> {
    match word {
        "十" => Some(1e1),
        "百" | "hundred" => Some(1e2),
        "千" | "thousand" | "k" => Some(1e3),
        "万" => Some(1e4),
        _ => None,
    }
}

/// How the figures of two lessons on one subject stand to each other.
pub fn compare(a: &[Figure], b: &[Figure]) -> Relation {
    if a.len() != b.len() {
        return Relation::Unrelated;
    }
    let relations: Vec<Relation> = a.iter().zip(b).map(|(a, b)| compare_one(a, b)).collect();
    let worst = [Relation::Unrelated, Relation::Contradicts];
    worst.into_iter().find(|relation| relations.contains(relation)).unwrap_or(Relation::Same)
}

fn compare_one(a: &Figure, b: &Figure) -> Relation {
    match (a.bound, b.bound) {
        _ if a.unit.zip(b.unit).is_some_and(|(a, b)| a != b) => Relation::Unrelated,
        (Some(Bound::Least), Some(Bound::Most)) if a.value < b.value => Relation::Unrelated,
        (Some(Bound::Most), Some(Bound::Least)) if a.value > b.value => Relation::Unrelated,
        (Some(one), Some(other)) if one != other => Relation::Contradicts,
        _ if a.value == b.value => Relation::Same,
        _ => Relation::Contradicts,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_three_spellings() {
        for (words, expected) in [
            ("1,200 words", Some((1200.0, 1))),
            ("two hundred twenty five words", Some((225.0, 4))),
            ("一 千 二 百 字", Some((1200.0, 4))),
            ("一 百 零 五", Some((105.0, 4))),
            ("十 五 万", Some((150_000.0, 3))),
            ("300 500", Some((300.0, 1))),
            ("words", None),
        ] {
            assert_eq!(number(&words.split(' ').collect::<Vec<_>>()), expected, "{words}");
        }
    }
}
