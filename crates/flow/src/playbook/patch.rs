//! Makes one text's change to another that has changed elsewhere meanwhile.

use similar::{DiffTag, TextDiff};

/// `None` if a line that the change touches is not in `here`, or is there twice. Unlike a three-way
/// merge, this can part two changes on lines next to each other, as two additions at the end are.
pub fn patched(here: &str, from: &str, to: &str) -> Option<String> {
    let [mut lines, old, new] = [here, from, to].map(|text| Vec::from_iter(text.lines()));
    let diff = TextDiff::configure().diff_slices(&old, &new);
    for change in diff.ops().iter().filter(|it| it.tag() != DiffTag::Equal) {
        let (gone, added) = (change.old_range(), &new[change.new_range()]);
        // A mere addition is placed by as many lines before it as tell its place.
        let place = (0..=gone.start).filter(|&before| before + gone.len() > 0).find_map(|before| {
            let sought = &old[gone.start - before..gone.end];
            let mut found = lines.windows(sought.len()).enumerate().filter(|(_, it)| *it == sought);
            found.next().filter(|_| found.next().is_none()).map(|(at, _)| at + before)
        });
        let at = place.or((gone.end == 0).then_some(0))?;
        lines.splice(at..at + gone.len(), added.iter().copied());
    }
    Some(lines.join("\n") + if here.ends_with('\n') { "\n" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_made_or_undone_beside_a_later_one_unless_that_rewrote_its_lines() {
        for ([here, from, to], expected) in [
            (["a\nharm\nlater\n", "a\nharm\n", "a\n"], Some("a\nlater\n")),
            (["A\nb\nharm", "a\nb\nharm", "a\nb\nc"], Some("A\nb\nc")),
            (
                ["a\nend\nB\nend\n", "a\nend\nb\nend\n", "a\nend\nnew\nb\nend\n"],
                Some("a\nend\nnew\nB\nend\n"),
            ),
            (["a\nlater\n", "a\n", "new\na\n"], Some("new\na\nlater\n")),
            (["a\nreworded\n", "a\nharm\n", "a\n"], None),
        ] {
            assert_eq!(patched(here, from, to).as_deref(), expected, "{here}");
        }
    }
}
