//! Tests of reading knowledge files in each format.

#[path = "../../../tests/support/documents.rs"]
mod samples;

use pdf_extract::{Object, Stream, dictionary};
use proptest::prelude::*;

use super::*;
use samples::{docx, package, pdf, pdf_of, plain_stream};
use tipring_language::{Lexicon, speakable};

/// What is spoken from a file, passage by passage, or why it is refused.
fn spoken(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let passages =
        read(&[Knowledge::File(name.into())], folder.path()).map_err(|e| e.to_string())?;
    Ok(passages
        .iter()
        .map(|passage| passage.wordings()[1].clone())
        .collect())
}

#[test]
fn plain_text_is_read_by_its_layout() {
    let text = "Hours\r\nMonday: 9 to 5\r\nSunday: closed\r\n\r\nDeliveries\r\n\r\nWe deliver within ten\r\nmiles.\r\n\r\nQ: Do you fix bikes?\r\nA: No.\r\n";
    let expected = [
        "Hours: Monday: 9 to 5. Sunday: closed.",
        "Deliveries: We deliver within ten miles.",
        "Deliveries: We do not fix bikes.",
    ];
    assert_eq!(spoken("a.txt", text).unwrap(), expected);
}

#[test]
fn markdown_loses_its_marks_and_what_is_struck_out() {
    let text = "---\ntitle: x\n---\n# Shop\n\n## Is there parking?\n\nYes, **behind** [the shop](http://x).\n\n## Fees\n\n- Adults\n  - ~~$9~~ $7\n\n| Size | Price |\n|-|-|\n| Large | $3 |\n";
    let expected = [
        "There is parking, behind the shop.",
        "Fees: Adults: $7.",
        "Fees: Large: price $3.",
    ];
    assert_eq!(spoken("a.md", text).unwrap(), expected);
}

#[test]
fn a_spreadsheet_reads_the_same_however_it_was_saved() {
    let plain = "Service,Price\n\"Café, large\",£3\nTea,£2\n";
    let wide: Vec<u8> = "\u{feff}Service\tPrice\r\nCafé, large\t£3\r\nTea\t£2"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        plain.as_bytes(),
        "\u{feff}sep=;\r\nService;Price\r\nCafé, large;£3\r\n;\r\nTea;£2\r\n".as_bytes(),
        "Our prices,,\n,,\nService,Price,\n\"Café, large\", £3,\nTea,£2,\n".as_bytes(),
        b"Service;Price\nCaf\xe9, large;\xa33\nTea;\xa32\n",
        &wide,
        "Price;Service\n£3;Café, large\n£2;Tea".as_bytes(),
    ] {
        assert_eq!(
            spoken("a.CSV", bytes).unwrap(),
            ["Café, large: price £3.", "Tea: price £2."]
        );
    }
    for pairs in [
        "Answer,Question\n\"No, sorry\",Do you fix bikes?\n",
        "Do you fix bikes?,\"No, sorry\"\n",
    ] {
        assert_eq!(
            spoken("a.csv", pairs).unwrap(),
            ["We do not fix bikes. Sorry."]
        );
    }
}

#[test]
fn a_word_document_is_read_with_its_changes_accepted() {
    let run = |text| format!("<w:r><w:t>{text}</w:t></w:r>");
    let row = |a, b| {
        format!(
            "<w:tr><w:tc><w:p>{}</w:p></w:tc><w:tc><w:p>{}</w:p></w:tc></w:tr>",
            run(a),
            run(b)
        )
    };
    let body = format!(
        r#"<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{}</w:p><w:p>{}<w:del>{}</w:del><w:ins>{}</w:ins></w:p><w:tbl>{}{}</w:tbl>"#,
        run("Repairs"),
        run("Bed &amp; sofa: "),
        run("free."),
        run("$5."),
        row("Item", "Days"),
        row("Chair", "2"),
    );
    assert_eq!(
        spoken("a.docx", docx(&body)).unwrap(),
        ["Repairs: Bed & sofa: $5.", "Repairs: Chair: days 2."]
    );
}

#[test]
fn a_pdf_is_read_across_its_lines() {
    let page = "BT /F 10 Tf 50 700 Td (Returns) Tj 0 -24 Td (Bring the goods back within) Tj 0 -12 Td (thirty days.) Tj ET";
    assert_eq!(
        spoken("a.pdf", pdf(page)).unwrap(),
        ["Returns: Bring the goods back within thirty days."]
    );
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    for (name, bytes, fault) in [
        (
            "a.pdf",
            b"%PDF-1.4 junk".to_vec(),
            "not a PDF that can be read",
        ),
        (
            "a.pdf",
            pdf("BT /Missing 10 Tf (Hello) Tj ET"),
            "page 1 could not be read",
        ),
        ("a.pdf", pdf(""), "holds no text"),
        ("a.docx", b"junk".to_vec(), "not a Word document"),
        (
            "a.docx",
            docx(&"<w:p>".repeat(100_000)),
            "not a Word document",
        ),
        ("a.csv", b"a,b\nc,\"d\ne,f\n".to_vec(), "never closed"),
        ("a.txt", vec![0; 9], "not text"),
        ("a.txt", vec![b'a'; MAX_TEXT_BYTES + 1], "limit of 8 MiB"),
        ("a.xlsx", Vec::new(), "save each sheet as .csv"),
        ("a.csv", docx(""), "a spreadsheet"),
        (
            "a.txt",
            br"{\rtf1\ansi We open at 9.}".to_vec(),
            "rich text",
        ),
        (
            "a.txt",
            b"<!DOCTYPE html><p>We open at 9.".to_vec(),
            "a web page",
        ),
        ("a.doc", vec![0xD0, 0xCF, 0x11, 0xE0], "old Word document"),
        ("a.docx", vec![0xD0, 0xCF, 0x11, 0xE0], "has a password"),
    ] {
        let error = spoken(name, bytes).unwrap_err();
        assert!(error.contains(name) && error.contains(fault), "{error}");
    }
}

fn unread(name: &str, bytes: Vec<u8>) -> Vec<String> {
    read_file(name.as_ref(), bytes).unwrap().unread
}

fn line(y: u32, words: &str) -> String {
    format!("BT /F 10 Tf 50 {y} Td ({words}) Tj ET ")
}

#[test]
fn a_pdfs_readable_pages_are_kept_and_the_others_named() {
    let pages = [
        line(700, "We fix bikes."),
        "BT /Odd 10 Tf (x) Tj ET".into(),
        "/Scan Do".into(),
        "/Scan Do".into(),
        String::new(),
        line(700, "We sell locks."),
    ];
    let bytes = pdf_of(pages.iter().map(|page| plain_stream(page)).collect(), 1);
    assert_eq!(
        spoken("a.pdf", &bytes).unwrap(),
        ["We fix bikes.", "We sell locks."]
    );
    assert_eq!(
        unread("a.pdf", bytes),
        [
            "page 2 could not be read, because of a font or damage",
            "pages 3-4 could not be read, being a scan or a picture"
        ]
    );
}

#[test]
fn a_pdf_reads_the_same_however_its_text_is_drawn_and_packed() {
    let page = line(700, "We fix old") + &line(688, "bikes.");
    let packed = |filter: &str, bytes: Vec<u8>| {
        Stream::new(
            dictionary! { "Filter" => Object::Name(filter.into()) },
            bytes,
        )
    };
    for stream in [
        plain_stream("BT /F 10 Tf 12 TL 50 712 Td (We fix old) ' 0 0 (bikes.) \" ET"),
        plain_stream(&format!("/Unknown cs 0 sc % ink\n0 1 -1 0 0 0 cm {page}")),
        plain_stream(&(line(700, "We fix old") + "/Form Do")),
        packed("ASCIIHexDecode", format!("{}>", hex::encode(&page)).into()),
        packed(
            "RunLengthDecode",
            [&[page.len() as u8 - 1], page.as_bytes(), &[128]].concat(),
        ),
    ] {
        assert_eq!(
            spoken("a.pdf", pdf_of(vec![stream], 1)).unwrap(),
            ["We fix old bikes."]
        );
    }
}

#[test]
fn a_pdfs_margins_stay_out_of_its_sentences_and_its_tables_keep_their_columns() {
    let row = |y, cells: [&str; 3]| {
        let cells = cells.map(|cell| format!("({cell}) Tj 100 0 Td "));
        format!("BT /F 10 Tf 50 {y} Td {} ET ", cells.concat())
    };
    let bodies = [
        line(700, "Bring the goods back within"),
        line(700, "thirty days.")
            + &row(650, ["Size", "Adult", "Child"])
            + &row(630, ["Large", "$9", "$5"]),
    ];
    let pages = (1..).zip(bodies).map(|(number, body)| {
        plain_stream(&(line(780, "Acme Ltd") + &body + &line(30, &format!("Page {number} of 2"))))
    });
    assert_eq!(
        spoken("a.pdf", pdf_of(pages.collect(), 1)).unwrap(),
        [
            "Bring the goods back within thirty days.",
            "Large: adult $9, child $5."
        ]
    );
}

#[test]
fn a_range_of_a_fonts_widths_parts_no_price() {
    // As browsers write it: each character placed by itself, and the digits' widths as one range.
    let page = "BT /Wide 10 Tf 50 700 Td <0034> Tj 6 0 Td <0035> Tj ET";
    assert_eq!(spoken("a.pdf", pdf(page)).unwrap(), ["45."]);
}

#[test]
fn a_word_documents_parts_are_found_by_their_relationships() {
    let related = |all: &[(&str, &str)]| {
        let each = all
            .iter()
            .map(|(kind, to)| format!(r#"<Relationship Type="http://x/{kind}" Target="{to}"/>"#));
        format!(
            "\u{feff}<Relationships>{}</Relationships>",
            String::from_iter(each)
        )
    };
    let part = |root: &str, inner: &str| format!(r#"<w:{root} xmlns:w="w">{inner}</w:{root}>"#);
    let paragraph = |words: &str| format!("<w:p><w:r><w:t>{words}</w:t></w:r></w:p>");
    let cell =
        |merge: &str, words| format!("<w:tc><w:tcPr>{merge}</w:tcPr>{}</w:tc>", paragraph(words));
    let body = [
        r#"<w:p><w:pPr><w:pStyle w:val="Titre1"/></w:pPr><w:r><w:t>Fees</w:t></w:r></w:p>"#,
        r#"<w:p><w:r><w:t>A visit is $50</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>1</w:t></w:r>"#,
        &format!(
            r#"<w:r><w:footnoteReference w:id="2"/><w:txbxContent>{}</w:txbxContent><w:t>.</w:t></w:r></w:p>"#,
            paragraph("Cards are welcome.")
        ),
        &format!(
            "<w:tbl><w:tr>{}{}</w:tr>",
            cell(r#"<w:vMerge w:val="restart"/>"#, "Cats"),
            cell("", "$5")
        ),
        &format!(
            "<w:sdt><w:sdtContent><w:tr>{}{}</w:tr></w:sdtContent></w:sdt></w:tbl>",
            cell("<w:vMerge/>", ""),
            cell("", "$9 at night")
        ),
    ];
    let bytes = package(&[
        (
            "_rels/.rels",
            related(&[("officeDocument", "/word/document2.xml")]),
        ),
        (
            "word/_rels/document2.xml.rels",
            related(&[
                ("styles", "s.xml"),
                ("footnotes", "n.xml"),
                ("footer", "../f.xml"),
            ]),
        ),
        ("word/document2.xml", part("document", &body.concat())),
        (
            "word/s.xml",
            part(
                "styles",
                r#"<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>"#,
            ),
        ),
        (
            "word/n.xml",
            part(
                "footnotes",
                &format!(
                    r#"<w:footnote w:id="2">{}</w:footnote>"#,
                    paragraph("members only")
                ),
            ),
        ),
        ("f.xml", part("ftr", &paragraph("Fax 555-0123"))),
    ]);
    assert_eq!(
        spoken("a.docx", bytes).unwrap(),
        [
            "Fees: A visit is $50¹ (members only).",
            "Fees: Cards are welcome.",
            "Fees: Cats: $5.",
            "Fees: Cats: $9 at night.",
            "Fax 555-0123."
        ]
    );
}

#[test]
fn no_ordinary_layout_loses_words() {
    for (name, text, expected) in [
        (
            "a.txt",
            "Services\nWhitening\nImplants\n\nParking\nPark behind.",
            &["Services: Whitening. Implants.", "Park behind."][..],
        ),
        (
            "a.txt",
            "Do you take cash?\nYes\n\nWe sell locks.",
            &["We take cash.", "We sell locks."],
        ),
        (
            "a.md",
            "Our hours:\n\n    Monday 9-5\n",
            &["Our hours: Monday 9-5."],
        ),
        (
            "a.md",
            "We fix bikes.\n\n---\nWe sell locks.\n\n---\n",
            &["We fix bikes.", "We sell locks."],
        ),
        (
            "a.md",
            "<details><summary>What is the fee?</summary>\n<p>The fee is &pound;5.</p></details>",
            &["The fee is £5."],
        ),
        (
            "a.md",
            "## Closed on 4 July\n## Locks\nWe sell locks.",
            &["Closed on 4 July.", "We sell locks."],
        ),
        (
            "a.csv",
            "Parking,Behind the shop\nLift,✗\nPayment,Cash or card",
            &[
                "Parking: Behind the shop.",
                "Lift: no.",
                "Payment: Cash or card.",
            ],
        ),
    ] {
        assert_eq!(spoken(name, text).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_price_list_keeps_its_sections_and_loses_its_errors() {
    let text =
        "Details,,Values\nService,Price,Minutes\n,,-\nCats,,\nJab,$40,5\nDogs,,\nJab,$60,#REF!\n";
    assert_eq!(
        spoken("a.csv", text).unwrap(),
        ["Cats: Jab: price $40, minutes 5.", "Dogs: Jab: price $60."]
    );
    assert_eq!(
        unread("a.csv", text.into()),
        ["cells that show an error, such as #REF!, were not read"]
    );
}

#[test]
fn cutting_leaves_figures_to_be_spoken_as_they_were_written() {
    let words = |text: &str| {
        let pieces = speakable::pieces(text, &Lexicon::default()).join(" ");
        pieces.replace(speakable::CLAUSE_MARKS, "").to_lowercase()
    };
    for row in include_str!("../../language/src/speakable/offices.txt").lines() {
        let (written, wanted) = row.split_once(" => ").unwrap();
        for (name, text) in [
            ("a.txt", format!("Notes\n{written}\n")),
            ("a.md", format!("- {written}\n")),
            (
                "a.csv",
                format!("question,answer\nWhat else?,\"{written}\"\n"),
            ),
        ] {
            let all = words(&spoken(name, text).unwrap().join(" "));
            assert!(all.contains(wanted), "{name}: {written}: {all}");
        }
    }
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn any_text_gives_passages_with_words_in_them(text in "(# |- |1\\. |Q: |A: |\\n|\\n\\n|[|,;:?.\"]|question|answer|é|Yes| ){0,40}") {
        let tables = table::block(&text).into_iter().collect();
        for blocks in [plain::blocks(&text), markdown::blocks(&text).0, tables] {
            for passage in passages(&blocks) {
                prop_assert!(passage.words.contains(char::is_alphanumeric), "{passage:?}");
                passage.wordings();
            }
        }
    }
}
