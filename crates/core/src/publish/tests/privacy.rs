use super::{super::address, *};

#[test]
fn only_the_open_internet_is_public() {
    for public in
        ["https://a.example/b", "HTTP://8.8.8.8:80", "http://[2001:db8::1]/", "http://例子.中国"]
    {
        assert!(address::is_public(public), "{public}");
    }
    for private in [
        "notes.md",
        "file:///home/a.md",
        "javascript://a.example/%0aalert(1)",
        "http://wiki/page",
        "http://wiki.corp./page",
        "http://localhost:8080",
        "http://10.0.0.5/",
        "http://100.64.0.1/",
        "http://127.1/",
        "http://[::1]/",
        "http://[fd00::1]/",
        "https://me:secret@a.example/",
    ] {
        assert!(!address::is_public(private), "{private}");
    }
}

#[test]
fn a_private_source_is_known_only_by_a_title_of_its_own() {
    for (source, title, heading, line) in [
        ("q3_plan.md", "", "", "Internal document"),
        ("q3_plan.md", "q3_plan.md", "", "Internal document"),
        ("drafts/q3_plan.md", "Q3 Plan", "Q3 Plan > Costs", "Internal document › Costs"),
        ("C:\\drafts\\报价单.docx", "报价单", "", "Internal document"),
        ("a.pdf", "Microsoft Word - secret.doc", "", "Internal document"),
        ("a.json", "Copy of a.json", "", "Internal document"),
        ("a.md", "Care guide", "Filters", "Care guide › Filters (Internal document)"),
        ("http://wiki.corp/x?y", "wiki.corp", "", "Internal document, read 2025-03-01"),
        ("http://10.0.0.5/x", "Index of 10.0.0.5", "", "Internal document, read 2025-03-01"),
        ("http://10.0.0.5/x", "Prices", "", "Prices (Internal document), read 2025-03-01"),
    ] {
        let citations = vec![citation(1, source, title, heading)];
        let article = Article { citations, ..article("A [1].") };
        let text = published(&article, Format::Text).content;
        assert_eq!(text, format!("A [1].\n\nReferences\n\n[1] {line}"));
        for format in PUBLISHED {
            let content = published(&article, format).content;
            assert!(content.contains(line) && !content.contains(source), "{content}");
        }
    }
}

#[test]
fn nameless_files_share_one_line_at_the_end() {
    let citations = vec![citation(1, "a.md", "", ""), citation(2, "b.md", "b", "")];
    let options = Options { citations: Citations::End, lang: "zh", ..options(Format::Text) };
    let text = render(&Article { citations, ..article("甲[1][2]。") }, options).content;
    assert_eq!(text, "甲。\n\n参考资料\n\n• 内部资料");
}

#[test]
fn the_text_neither_names_nor_links_what_is_private() {
    for (body, shown) in [
        ("See Plan.docx, or `plan.docx`.", "See Internal document, or Internal document."),
        ("据plan.docx所述", "据Internal document所述"),
        ("See [the wiki](http://wiki.corp/a) or [this](plan.docx).", "See the wiki or this."),
        ("At http://10.0.0.5/a, or file:///b.", "At Internal document, or Internal document."),
        (
            "A floorplan.docx, https://x.example/plan.docx",
            "A floorplan.docx, https://x.example/plan.docx",
        ),
        ("Run `curl http://localhost:80`.", "Run curl http://localhost:80."),
    ] {
        assert_eq!(bare(body, Format::Text), shown);
        assert!(!bare(body, Format::Html).contains("href"));
        let warnings = published(&article(body), Format::Text).warnings;
        assert_eq!(warnings.len(), usize::from(shown.contains("Internal")), "{body}");
    }
}

#[test]
fn the_title_and_digest_name_no_file_either() {
    let named =
        Article { title: "On plan.docx".into(), digest: "From plan.docx".into(), ..article("A") };
    let page = published(&named, Format::Html);
    assert!(!page.content.contains("plan.docx") && page.warnings.len() == 1);
}
