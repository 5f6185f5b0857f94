//! PowerPoint presentations: each slide that is shown, with its speaker's notes.

mod text;

use std::collections::HashMap;

use super::xml::Element;
use super::{Link, Package, charts};
use crate::DocumentError;
use crate::extract::blocks::Blocks;
use crate::extract::table::{self, Header};

// In the file's units: 60,000ths of a degree, and 1,000ths of a percent.
const RIGHT_ANGLE: i64 = 90 * 60_000;
const SLANT: i64 = 15 * 60_000;
const OPAQUE: i64 = 100_000;

pub(super) fn read(
    package: &mut Package,
    main: &str,
    out: &mut Blocks,
) -> Result<(), DocumentError> {
    let (presentation, links) = (package.part(main)?, package.links(main)?);
    let mut slides = Vec::new();
    for id in presentation.child("sldIdLst").into_iter().flat_map(|list| list.all("sldId")) {
        let part = package.linked(id, &links)?;
        slides.push((package.part(&part)?, package.links(&part)?));
    }
    let mut stamps = HashMap::new();
    for shape in slides.iter().flat_map(|(slide, _)| slide.find("sp")).filter(|it| is_stamp(it)) {
        *stamps.entry(words(shape)).or_insert(0) += 1;
    }
    let mut layouts = HashMap::new();
    for (number, (slide, links)) in (1..).zip(&slides) {
        if matches!(slide.attribute("show"), Some("0" | "false")) {
            continue;
        }
        let of_kind = |kind| links.values().find(|link| link.kind == kind).map(|link| &*link.part);
        let layout = of_kind("slideLayout").unwrap_or_default();
        if !layouts.contains_key(layout) {
            layouts.insert(layout, package.part(layout)?);
        }
        let shapes = slide.find("sp");
        let title = shapes.into_iter().find(|it| matches!(role(it), Some("title" | "ctrTitle")));
        let heading = title.map(words).filter(|title| !title.trim().is_empty());
        if out.is_empty() {
            out.title(heading.as_deref().unwrap_or_default());
        }
        let mut body = Blocks::default();
        let mut reader = Slide { package, links, layout: &layouts[layout], title, stamps: &stamps };
        reader.write(slide.at(&["cSld", "spTree"]).unwrap_or(slide), &mut body)?;
        let notes = package.part(of_kind("notesSlide").unwrap_or_default())?;
        for note in notes.find("sp").into_iter().filter(|it| role(it) == Some("body")) {
            body.paragraph(&words(note));
        }
        if heading.is_none() && body.is_empty() {
            out.blank_page(number);
            continue;
        }
        // A slide without a title must not fall under the one before it.
        out.heading(2, &heading.unwrap_or_else(|| format!("Slide {number}")));
        out.append(body);
    }
    Ok(())
}

struct Slide<'a, 'b> {
    package: &'a mut Package<'b>,
    links: &'a HashMap<String, Link>,
    layout: &'a Element,
    title: Option<&'a Element>,
    /// How often each slanted or see-through text occurs in the presentation.
    stamps: &'a HashMap<String, usize>,
}

impl Slide<'_, '_> {
    fn write(&mut self, group: &Element, out: &mut Blocks) -> Result<(), DocumentError> {
        for shape in &group.children {
            let naming = shape.children.first().and_then(|it| it.child("cNvPr"));
            match shape.name.as_str() {
                _ if naming.is_some_and(|it| it.is_set("hidden")) => {}
                "grpSp" => self.write(shape, out)?,
                "sp" => self.write_shape(shape, out),
                "graphicFrame" => self.write_frame(shape, out)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn write_shape(&self, shape: &Element, out: &mut Blocks) {
        let is_watermark = (is_slanted(shape) && is_see_through(shape))
            || (is_stamp(shape) && self.stamps.get(&words(shape)).is_some_and(|&count| count > 1));
        let is_skipped = is_watermark
            || self.title.is_some_and(|title| std::ptr::eq(title, shape))
            || matches!(role(shape), Some("sldNum" | "dt" | "ftr" | "hdr"));
        let Some(body) = shape.child("txBody").filter(|_| !is_skipped) else { return };
        let index = |shape| placeholder(shape).and_then(|it| it.number("idx"));
        let models = self.layout.find("sp").into_iter();
        let models = models.filter(|model| index(shape).is_some() && index(model) == index(shape));
        let inherited: Vec<_> = models.filter_map(|it| it.at(&["txBody", "lstStyle"])).collect();
        for (label, text) in text::paragraphs(body, &inherited) {
            match label {
                Some(label) => out.item(&label, &text),
                None => out.paragraph(&text),
            }
        }
    }

    fn write_frame(&mut self, frame: &Element, out: &mut Blocks) -> Result<(), DocumentError> {
        frame.find("tbl").into_iter().for_each(|table| write_table(table, out));
        for chart in frame.find("chart") {
            let part = self.package.linked(chart, self.links)?;
            charts::write(&self.package.part(&part)?, out);
        }
        // SmartArt keeps its words in a part of its own.
        for diagram in frame.find("relIds") {
            let Some(data) = diagram.attribute("dm").and_then(|id| self.links.get(id)) else {
                continue;
            };
            for point in self.package.part(&data.part)?.find("pt") {
                out.paragraph(&point.child("t").map(text::joined).unwrap_or_default());
            }
        }
        Ok(())
    }
}

fn write_table(element: &Element, out: &mut Blocks) {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for row in element.all("tr") {
        let cell = |(column, cell): (usize, &Element)| match rows.last() {
            _ if cell.is_set("hMerge") => String::new(),
            Some(above) if cell.is_set("vMerge") => above.get(column).cloned().unwrap_or_default(),
            _ => words(cell),
        };
        let row = row.all("tc").enumerate().map(cell).collect();
        rows.push(row);
    }
    // Every new table is styled with a header row, so the style does not say that it has one.
    table::write(rows, Header::Unmarked, out);
}

fn words(shape: &Element) -> String {
    shape.child("txBody").map(text::joined).unwrap_or_default()
}

fn placeholder(shape: &Element) -> Option<&Element> {
    shape.at(&["nvSpPr", "nvPr", "ph"])
}

fn role(shape: &Element) -> Option<&str> {
    placeholder(shape)?.attribute("type")
}

fn is_stamp(shape: &Element) -> bool {
    placeholder(shape).is_none() && (is_slanted(shape) || is_see_through(shape))
}

fn is_slanted(shape: &Element) -> bool {
    let angle = shape.at(&["spPr", "xfrm"]).and_then(|it| it.number("rot")).unwrap_or(0);
    (SLANT..=RIGHT_ANGLE - SLANT).contains(&angle.rem_euclid(RIGHT_ANGLE))
}

fn is_see_through(shape: &Element) -> bool {
    let fills = shape.find("rPr").into_iter().filter_map(|run| run.child("solidFill"));
    fills
        .flat_map(|fill| fill.find("alpha"))
        .any(|it| it.number("val").is_some_and(|it| it <= OPAQUE / 2))
}

#[cfg(test)]
mod tests {
    use crate::extract::extract;
    use crate::extract::office::zip;

    fn shape(properties: &str, paragraphs: &str) -> String {
        format!("<p:sp>{properties}<p:txBody>{paragraphs}</p:txBody></p:sp>")
    }

    fn placed(role: &str, text: &str) -> String {
        let properties = format!(r#"<p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>"#);
        shape(&properties, &line(text))
    }

    fn line(text: &str) -> String {
        format!("<a:p><a:r><a:t>{text}</a:t></a:r></a:p>")
    }

    #[test]
    fn slides_read_in_their_order_with_tables_charts_and_notes() {
        let item = |runs: &str| {
            format!(r#"<a:p><a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr>{runs}</a:p>"#)
        };
        let list = item(
            r#"<a:r><a:rPr strike="sngStrike"/><a:t>$59</a:t></a:r><a:r><a:t>$49</a:t></a:r>"#,
        ) + &item(
            r#"<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>4 </a:t></a:r>
                <a:r><a:rPr><a:sym typeface="Symbol"/></a:rPr><a:t>&#xF06D;g</a:t></a:r>"#,
        );
        let stamp = shape(r#"<p:spPr><a:xfrm rot="-1800000"/></p:spPr>"#, &line("Staff copy"));
        let row = |cells: [&str; 3]| {
            cells.map(|it| format!("<a:tc><a:txBody>{}</a:txBody></a:tc>", line(it))).concat()
        };
        let frame = format!(
            r#"<p:graphicFrame><a:tbl><a:tr>{}</a:tr><a:tr>{}</a:tr></a:tbl><c:chart r:id="c"/></p:graphicFrame>"#,
            row(["Shop", "2024", "2025"]),
            row(["South", "", "95"])
        );
        let chart = r#"<c:chartSpace><c:ser><c:tx><c:v>Share</c:v></c:tx>
            <c:cat><c:pt idx="0"><c:v>Tea</c:v></c:pt><c:pt idx="1"><c:v>Coffee</c:v></c:pt></c:cat>
            <c:val><c:formatCode>0%</c:formatCode><c:pt idx="1"><c:v>0.6</c:v></c:pt></c:val></c:ser></c:chartSpace>"#;
        let slide = |shapes: &str| {
            format!("<p:sld><p:cSld><p:spTree>{shapes}{stamp}</p:spTree></p:cSld></p:sld>")
        };
        let ids = ["b", "blank", "hidden", "a"];
        let order = ids.map(|id| format!(r#"<p:sldId id="256" r:id="{id}"/>"#)).concat();
        let links =
            ids.map(|id| format!(r#"<Relationship Id="{id}" Target="slides/{id}.xml"/>"#)).concat();
        let file = zip(&[
            ("ppt/presentation.xml", &format!("<p><p:sldIdLst>{order}</p:sldIdLst></p>")),
            ("ppt/_rels/presentation.xml.rels", &format!("<R>{links}</R>")),
            ("ppt/slides/a.xml", &slide(&frame)),
            (
                "ppt/slides/b.xml",
                &slide(&(shape("", &list) + &placed("title", "Kettle") + &placed("sldNum", "1"))),
            ),
            ("ppt/slides/blank.xml", &slide("")),
            (
                "ppt/slides/hidden.xml",
                &slide(&placed("title", "Costs")).replace("<p:sld>", r#"<p:sld show="0">"#),
            ),
            (
                "ppt/slides/_rels/a.xml.rels",
                r#"<R><Relationship Id="c" Target="../chart.xml"/><Relationship Id="n" Type="x/notesSlide" Target="../notes.xml"/></R>"#,
            ),
            ("ppt/chart.xml", chart),
            (
                "ppt/notes.xml",
                &format!("<p:notes>{}</p:notes>", placed("body", "South opened late.")),
            ),
        ]);
        let document = extract("a.pptx", None, &file).unwrap();
        assert_eq!(
            document.text,
            "## Kettle\n\na) $49\nb) 10^4 µg\n\n## Slide 4\n\nShop: South; 2025: 95\n\n\
             Coffee; Share: 60%\n\nSouth opened late."
        );
        assert_eq!(
            (document.title.as_deref(), &document.blank_pages[..]),
            (Some("Kettle"), &[2][..])
        );
    }
}
