//! Tests of the `directory` commands, at the command line.

#[path = "directory/changes.rs"]
mod changes;
#[path = "directory/files.rs"]
mod files;

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::tipring;

fn directory(folder: &Path, arguments: &[&str]) -> String {
    let arguments = [&["directory"], arguments].concat();
    tipring(folder, &arguments).succeeded().out
}

fn people(folder: &Path) -> Vec<Value> {
    let listed = tipring(folder, &["directory", "list", "--json"]);
    listed.succeeded().json()
}

fn imported(bytes: &[u8]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), bytes).unwrap();
    directory(folder.path(), &["import", "in.csv"]);
    folder
}

#[test]
fn each_program_s_file_gives_the_same_person() {
    let excel = "Phone list\r\n\r\nName;Dept.;Ext.;Phone;E-mail\r\n\"Müller, Zoë\";Sales;201.0;202-555-0123;z@example.com\r\n;;;;\r\nTotal: 1;;;;\r\n";
    let outlook = "Title,First Name,Last Name,Department,Business Phone,Mobile Phone,Notes,E-mail Address\n\
        Ms,Zoë,Müller,Sales,(202) 555-0123 x 201,202 555 0199,\"two\nlines\",z@example.com\n";
    let google = "First Name,Last Name,Organization Department,E-mail 1 - Value,Phone 1 - Label,Phone 1 - Value\n\
        Zoë,Müller,Sales,z@example.com ::: zoe@example.org,Work,202.555.0123 ext. 201 ::: 202 555 0199\n";
    let utf16: Vec<u8> = format!("\u{feff}{outlook}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        &*encoding_rs::WINDOWS_1252.encode(excel).0,
        &utf16,
        google.as_bytes(),
    ] {
        assert_eq!(
            directory(imported(bytes).path(), &["list"]),
            "1  Zoë Müller  Sales  x201  2025550123  z@example.com\n"
        );
    }
}

#[test]
fn a_second_import_shows_its_changes_and_makes_them_only_when_told() {
    let site = imported(
        b"Name,Extension,Email\nAnn Lee,201,desk@example.com\nBo Chan,202,bo@example.com\n",
    );
    let folder = site.path();
    directory(folder, &["edit", "2", "--roles", "operator"]);
    fs::write(
        folder.join("sales.yaml"),
        "nodes: { a: { transfer: Ann Lee } }",
    )
    .unwrap();
    assert_eq!(tipring(folder, &["flow", "save", "sales.yaml"]).code, 0);
    let before = people(folder);

    fs::write(folder.join("bad.csv"), "Name,Phone\nCy Ray,4.47701E+11\n").unwrap();
    assert!(
        tipring(folder, &["directory", "import", "bad.csv", "--apply"])
            .err
            .contains("Cy Ray: the spreadsheet has shortened")
    );
    fs::write(
        folder.join("in.csv"),
        "Name,Extension,Email\nCy Ray,201,desk@example.com\nBo Diaz,203,bo@example.com\n",
    )
    .unwrap();
    let preview = directory(folder, &["import", "in.csv"]);
    assert!(
        preview.contains("1 to add, 1 to change, 1 to remove")
            && preview.contains("name them: sales"),
        "{preview}"
    );
    assert_eq!(people(folder), before);

    directory(folder, &["import", "in.csv", "--apply"]);
    // A successor does not inherit an id, with its account, and a new last name does not lose one.
    assert_eq!(
        directory(folder, &["list"]),
        "2  Bo Diaz  x203  bo@example.com  [operator]\n3  Cy Ray  x201  desk@example.com\n"
    );
    assert!(
        tipring(folder, &["flow", "check", "sales.yaml"])
            .out
            .contains("`Ann Lee` names nobody")
    );
}

#[test]
fn an_export_holds_no_formula_and_imports_as_itself() {
    let site = imported(b"Name,Nicknames,Extension,Number\n=SUM(A1),\"Al, @b\",012,+442079460123\nAnn Lee,,,07700900123\nBo Chan,,,\n");
    directory(site.path(), &["export", "out.csv"]);
    let csv = fs::read_to_string(site.path().join("out.csv")).unwrap();
    assert!(csv.contains("'=SUM") && csv.contains("\t+44"), "{csv}");
    assert_eq!(people(imported(csv.as_bytes()).path()), people(site.path()));
}
