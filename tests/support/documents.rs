//! Word documents and PDFs, made from their parts.

use std::io::{Cursor, Write};

use pdf_extract::{Document, Object, Stream, dictionary};

pub fn package(parts: &[(&str, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn docx(body: &str) -> Vec<u8> {
    let xml = format!(r#"<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>"#);
    package(&[("word/document.xml", xml)])
}

pub fn plain_stream(content: &str) -> Stream {
    Stream::new(dictionary! {}, content.into())
}

pub fn pdf(content: &str) -> Vec<u8> {
    pdf_of(vec![plain_stream(content)], 1)
}

/// With `copies` pages for each stream. They have the fonts `F` and `Wide`, the font `Odd` that
/// the parser panics at, the picture `Scan`, the form `Form` that writes "bikes.", and the form `Loop` that draws itself.
pub fn pdf_of(contents: Vec<Stream>, copies: usize) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let odd = dictionary! { "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "Odd" };
    let digits = dictionary! {
        "Type" => "Font", "Subtype" => "CIDFontType2", "CIDSystemInfo" => dictionary! {},
        "FontDescriptor" => dictionary! {}, "DW" => 0, "W" => [48, 57, 600].map(Object::from).to_vec(),
    };
    let map = "1 beginbfrange <0030> <0039> <0030> endbfrange";
    let wide = dictionary! {
        "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "Wide", "Encoding" => "Identity-H",
        "DescendantFonts" => vec![document.add_object(digits).into()],
        "ToUnicode" => document.add_object(plain_stream(map)),
    };
    let scan = dictionary! { "Subtype" => "Image", "Width" => 1700, "Height" => 2200 };
    let form = dictionary! {
        "Subtype" => "Form",
        "Matrix" => [1, 0, 0, 1, 50, 688].map(Object::from).to_vec(),
        "Resources" => dictionary! { "Font" => dictionary! { "Odd" => font.clone() } },
    };
    let objects = dictionary! {
        "Scan" => document.add_object(Stream::new(scan, vec![0; 9])),
        "Form" => document.add_object(Stream::new(form, "BT /Odd 10 Tf (bikes.) Tj ET".into())),
        "Loop" => document.add_object(plain_stream("/Loop Do")),
    };
    let (pages, mut kids) = (document.new_object_id(), Vec::<Object>::new());
    for stream in contents {
        let page = dictionary! { "Type" => "Page", "Parent" => pages, "Contents" => document.add_object(stream) };
        kids.extend((0..copies).map(|_| Object::from(document.add_object(page.clone()))));
    }
    let tree = dictionary! {
        "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids,
        "MediaBox" => [0, 0, 600, 800].map(Object::from).to_vec(),
        "Resources" => dictionary! { "Font" => dictionary! { "F" => font, "Odd" => odd, "Wide" => wide }, "XObject" => objects },
    };
    document.objects.insert(pages, tree.into());
    let root = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
    document.trailer.set("Root", root);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}
