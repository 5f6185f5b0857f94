//! The numbers that a word processor or a browser puts before a list's items.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numerals {
    Arabic,
    Padded,
    Ordinal,
    LowerLetter,
    UpperLetter,
    LowerRoman,
    UpperRoman,
    Chinese,
    ChineseFinancial,
    Stems,
    Circled,
}

impl Numerals {
    /// By its name in Word, in HTML's `type`, or in CSS. `None` for a bullet.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bullet" | "none" | "disc" | "circle" | "square" => return None,
            "decimalZero" | "decimal-leading-zero" => Self::Padded,
            "ordinal" => Self::Ordinal,
            "lowerLetter" | "a" | "lower-alpha" | "lower-latin" => Self::LowerLetter,
            "upperLetter" | "A" | "upper-alpha" | "upper-latin" => Self::UpperLetter,
            "lowerRoman" | "i" | "lower-roman" => Self::LowerRoman,
            "upperRoman" | "I" | "upper-roman" => Self::UpperRoman,
            "chineseLegalSimplified" | "ideographLegalTraditional" => Self::ChineseFinancial,
            "ideographTraditional" | "cjk-heavenly-stem" => Self::Stems,
            "ideographDigital" | "cjk-ideographic" | "cjk-decimal" => Self::Chinese,
            _ if name.ends_with("chinese-formal") => Self::ChineseFinancial,
            _ if name.contains("Counting") || name.ends_with("chinese-informal") => Self::Chinese,
            _ if name.starts_with("decimalEnclosedCircle") => Self::Circled,
            _ => Self::Arabic,
        })
    }

    /// A number that these numerals cannot write comes in digits.
    pub fn write(self, number: i64) -> String {
        let nth = |signs: &str| signs.chars().nth(number as usize - 1).map(String::from);
        let written = match self {
            _ if !(1..4000).contains(&number) => None,
            Self::Arabic => None,
            Self::Padded => Some(format!("{number:02}")),
            Self::Ordinal => Some(match (number % 100, number % 10) {
                (11..=13, _) | (_, 0 | 4..) => format!("{number}th"),
                (_, 1) => format!("{number}st"),
                (_, 2) => format!("{number}nd"),
                _ => format!("{number}rd"),
            }),
            Self::LowerLetter => Some(letters(number)),
            Self::UpperLetter => Some(letters(number).to_uppercase()),
            Self::LowerRoman => Some(roman(number).to_lowercase()),
            Self::UpperRoman => Some(roman(number)),
            Self::Chinese => {
                let full = chinese(number, "零一二三四五六七八九", ["千", "百", "十", ""]);
                Some(if full.starts_with("一十") { full.replacen('一', "", 1) } else { full })
            }
            Self::ChineseFinancial => {
                Some(chinese(number, "零壹贰叁肆伍陆柒捌玖", ["仟", "佰", "拾", ""]))
            }
            Self::Stems => nth("甲乙丙丁戊己庚辛壬癸"),
            Self::Circled => nth("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"),
        };
        written.unwrap_or_else(|| number.to_string())
    }
}

/// As Word counts: z, aa, bb.
fn letters(number: i64) -> String {
    let letter = char::from(b'a' + ((number - 1) % 26) as u8);
    letter.to_string().repeat((number as usize - 1) / 26 + 1)
}

fn roman(mut number: i64) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut written = String::new();
    for (value, sign) in values.into_iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
        written.push_str(&sign.repeat((number / value) as usize));
        number %= value;
    }
    written
}

fn chinese(number: i64, digits: &str, units: [&str; 4]) -> String {
    let mut written = String::new();
    for (value, unit) in [1000, 100, 10, 1].into_iter().zip(units) {
        let digit = (number / value % 10) as usize;
        if digit > 0 {
            written.extend(digits.chars().nth(digit));
            written.push_str(unit);
        } else if !written.is_empty() && !written.ends_with('零') && number % value > 0 {
            written.push('零');
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_each_kind_of_numeral() {
        for (name, numbers, written) in [
            (
                "chineseCounting",
                &[1, 10, 12, 20, 101, 110][..],
                "一 十 十二 二十 一百零一 一百一十",
            ),
            ("upperRoman", &[4, 49, 0], "IV XLIX 0"),
            ("lowerLetter", &[1, 26, 28], "a z bb"),
            ("ordinal", &[1, 12, 23], "1st 12th 23rd"),
            ("decimalEnclosedCircleChinese", &[3, 21], "③ 21"),
        ] {
            let numerals = Numerals::named(name).unwrap();
            assert_eq!(
                Vec::from_iter(numbers.iter().map(|&n| numerals.write(n))).join(" "),
                written
            );
        }
    }
}
