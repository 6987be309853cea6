use std::io::Write;

use pdf_extract::{Dictionary, Document, Object, Stream, dictionary};
use proptest::prelude::*;

use super::*;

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

fn docx(body: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file(
            "word/document.xml",
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
    write!(
        archive,
        r#"<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>"#
    )
    .unwrap();
    archive.finish().unwrap().into_inner()
}

fn pdf(content: &str) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let pages = document.new_object_id();
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let contents = document.add_object(Stream::new(Dictionary::new(), content.into()));
    let page = document.add_object(dictionary! {
        "Type" => "Page", "Parent" => pages, "Contents" => contents,
        "Resources" => dictionary! { "Font" => dictionary! { "F" => font } },
        "MediaBox" => [0, 0, 600, 800].map(Object::from).to_vec(),
    });
    let tree = dictionary! { "Type" => "Pages", "Kids" => vec![page.into()], "Count" => 1 };
    document.objects.insert(pages, tree.into());
    let root = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
    document.trailer.set("Root", root);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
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
        // The parser panics at a font that the page does not have.
        (
            "a.pdf",
            pdf("BT /Missing 10 Tf (Hello) Tj ET"),
            "the PDF is damaged",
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
        ("a.xlsx", Vec::new(), "save it as"),
    ] {
        let error = spoken(name, bytes).unwrap_err();
        assert!(error.contains(name) && error.contains(fault), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn any_text_gives_passages_with_words_in_them(text in "(# |- |1\\. |Q: |A: |\\n|\\n\\n|[|,;:?.\"]|question|answer|é|Yes| ){0,40}") {
        let tables = table::block(&text).into_iter().collect();
        for blocks in [plain::blocks(&text), markdown::blocks(&text), tables] {
            for passage in passages(&blocks) {
                prop_assert!(passage.words.contains(char::is_alphanumeric), "{passage:?}");
                passage.wordings();
            }
        }
    }
}
