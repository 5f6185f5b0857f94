//! Word documents, as they read with all tracked changes accepted.

mod body;
mod xml;

use std::collections::HashMap;
use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::blocks::Blocks;
use super::{SAVE_AS_CSV, SAVE_AS_DOCX, SAVE_AS_PDF};
use crate::DocumentError;
use body::{Body, Role};
use xml::Element;

/// The most that one part may unpack to, whatever size the archive claims for it.
const LARGEST_PART: u64 = 64 << 20;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

fn damaged() -> DocumentError {
    DocumentError::damaged("DOCX")
}

pub(super) fn read(bytes: &[u8], out: &mut Blocks) -> Result<(), DocumentError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    // Word for the web writes the second name.
    let main = ["word/document.xml", "word/document2.xml"]
        .into_iter()
        .find(|name| archive.index_for_name(name).is_some());
    let main = main.ok_or_else(|| other_archive(&archive))?;

    let styles = styles(&part(&mut archive, "word/styles.xml")?);
    let footnotes = part(&mut archive, "word/footnotes.xml")?;
    let endnotes = part(&mut archive, "word/endnotes.xml")?;
    let notes = footnotes.children.iter().chain(&endnotes.children);
    let notes =
        notes.filter_map(|note| Some(((note.name, note.value.as_deref()?), note))).collect();
    Body { styles, notes, cited: Vec::new() }.write(&part(&mut archive, main)?, out);

    // The stored title comes last, as it is often left over from a template.
    let properties = part(&mut archive, "docProps/core.xml")?;
    out.title(properties.child("title").map_or("", |title| &title.text));
    Ok(())
}

fn other_archive(archive: &Archive) -> DocumentError {
    let has = |name| archive.index_for_name(name).is_some();
    if has("xl/workbook.xml") {
        DocumentError::new("Excel workbooks are not read", SAVE_AS_CSV)
    } else if has("ppt/presentation.xml") {
        DocumentError::new("presentations are not read", SAVE_AS_PDF)
    } else if has("mimetype") || has("Index/Document.iwa") {
        DocumentError::new("OpenDocument, EPUB and iWork files are not read", SAVE_AS_DOCX)
    } else {
        DocumentError::new("the file is a ZIP archive", "unpack it and add the files inside")
    }
}

/// The root element of a part; an empty one if the part is absent.
fn part(archive: &mut Archive, name: &str) -> Result<Element, DocumentError> {
    let file = match archive.by_name(name) {
        Ok(file) => file,
        Err(ZipError::FileNotFound) => return Ok(Element::default()),
        Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
            return Err(DocumentError::encrypted());
        }
        Err(_) => return Err(damaged()),
    };
    let mut bytes = Vec::new();
    file.take(LARGEST_PART + 1).read_to_end(&mut bytes).map_err(|_| damaged())?;
    if bytes.len() as u64 > LARGEST_PART {
        return Err(DocumentError::unpacks_too_large(LARGEST_PART));
    }
    xml::parse(&encoding_rs::UTF_8.decode(&bytes).0).ok_or_else(damaged)
}

/// Style ids vary with Word's language; the names of built-in styles do not.
fn styles(root: &Element) -> HashMap<String, Role> {
    let by_id: HashMap<&str, &Element> =
        root.children.iter().filter_map(|style| Some((style.value.as_deref()?, style))).collect();
    let own_role = |style: &Element| {
        let name = style.child_value("name").unwrap_or_default().to_lowercase();
        let level = if name == "title" {
            Some(1)
        } else {
            name.strip_prefix("heading ").and_then(|n| n.parse().ok())
        };
        level.map(Role::Heading).or_else(|| Role::of(style.child("pPr")?))
    };
    let role = |style: &Element| {
        let lineage = std::iter::successors(Some(style), |style| {
            by_id.get(style.child_value("basedOn")?).copied()
        });
        lineage.take(10).find_map(own_role)
    };
    by_id.iter().filter_map(|(id, style)| Some((id.to_string(), role(style)?))).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use crate::extract::{extract, text_of};

    fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (name, content) in parts {
            archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(content.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn reads_structure_and_leaves_out_deletions() {
        let cell = |text| format!("<w:tc><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>");
        let [header, row] =
            [["Model", "Colour", "Price"], ["A1", "red", "40"]].map(|row| row.map(cell).concat());
        let document = format!(
            r#"<w:document><w:body>
            <w:p><w:pPr><w:pStyle w:val="2"/></w:pPr><w:r><w:t>保养</w:t></w:r></w:p>
            <w:p><w:r><w:t>R&amp;D took </w:t></w:r><w:del><w:r><w:delText>9</w:delText></w:r></w:del>
              <w:ins><w:r><w:t>3</w:t></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>
              <w:r><w:t> years.</w:t><w:footnoteReference w:id="4"/></w:r></w:p>
            <w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>Rinse</w:t></w:r></w:p>
            <w:tbl><w:tr>{header}</w:tr><w:tr>{row}</w:tr></w:tbl></w:body></w:document>"#
        );
        let file = zip(&[
            ("word/document.xml", &document),
            (
                "word/styles.xml",
                r#"<w:styles><w:style w:styleId="2"><w:name w:val="heading 2"/></w:style></w:styles>"#,
            ),
            (
                "word/footnotes.xml",
                r#"<f><w:footnote w:id="4"><w:p><w:r><w:t>Since 2020.</w:t></w:r></w:p></w:footnote></f>"#,
            ),
        ]);
        let expected = "## 保养\n\nR&D took 3 years.\n\n(Since 2020.)\n\n- Rinse\n\nModel: A1; Colour: red; Price: 40";
        assert_eq!(text_of("a.txt", file), expected);
    }

    #[test]
    fn other_archives_get_their_own_remedy() {
        let too_large = " ".repeat(super::LARGEST_PART as usize + 1);
        for (part, content, expected) in [
            ("xl/workbook.xml", "", "CSV"),
            ("ppt/presentation.xml", "", "PDF"),
            ("notes.txt", "", "unpack"),
            ("word/document.xml", "<w:document><w:p>", "damaged"),
            ("word/document.xml", &"<w:p>".repeat(9_000), "damaged"),
            ("word/document.xml", &too_large, "unpacks to more"),
        ] {
            let message =
                extract("a.docx", None, &zip(&[(part, content)])).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
