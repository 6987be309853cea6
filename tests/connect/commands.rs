//! Tests of the `connections` and `tables` commands: what they accept, refuse and show.

use std::fs;

use super::*;

#[test]
fn a_faulty_connection_is_refused_with_its_remedy() {
    let site = Site::new();
    for (options, secret, fault) in [
        ("a http --url localhost", "", "must start with https://"),
        ("a http --url http://ann:pw@localhost", "", "--user"),
        ("a http --url http://localhost?key=1", "", "--query"),
        ("a http --url http://localhost --bearer", "", "not empty"),
        (
            "a http --url http://localhost --bearer",
            "two\nlines",
            "one line",
        ),
        (
            "a http --url http://localhost --bearer --user ann",
            "x",
            "cannot be used with",
        ),
        (
            "a email --host localhost:25 --from a@example.com",
            "",
            "--port",
        ),
        (
            "a email --host localhost --from desk",
            "",
            "not an email address",
        ),
        (
            "a email --host localhost --from a@example.com --ca-file absent.pem",
            "",
            "absent.pem",
        ),
        ("a sms --url http://localhost/?to={{to}}", "", "{{ text }}"),
        (
            "a sms --url http://localhost/{{number}}",
            "",
            "no value `number`",
        ),
        ("a slack", "hooks/hook-token", "must be whole"),
        ("a mcp", "", "--url"),
        ("a/b login --user ann", "x", "letters, digits"),
    ] {
        let line = format!("connections add {options}");
        let error = site
            .run(&line.split(' ').collect::<Vec<_>>(), secret)
            .unwrap_err();
        assert!(
            error.contains(fault) && !error.contains("hook-token"),
            "{options}: {error}"
        );
    }
    assert_eq!(site.tipring("connections list").unwrap(), "");
    assert_has(site.tipring("connections remove a"), "no connection `a`");
}

#[test]
fn a_secret_is_read_from_a_file_and_never_shown() {
    let site = Site::new();
    let file = site.folder.path().join("password");
    fs::write(&file, "\u{feff}sip-password\r\n").unwrap();
    site.tipring("connections add trunk login --user 100 --secret-file password")
        .unwrap();
    fs::remove_file(file).unwrap();
    assert_eq!(site.store.connection("trunk").unwrap().1.0, "sip-password");
    assert_eq!(
        site.tipring("connections list").unwrap(),
        "trunk  login  user=100\n"
    );
    site.assert_nowhere("sip-password");
}

#[test]
fn a_table_goes_in_and_out_in_the_encodings_that_excel_uses() {
    let site = Site::new();
    let utf16 = "\u{feff}Name\tCity\nZoë\tKöln\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    fs::write(
        site.folder.path().join("wide.csv"),
        utf16.collect::<Vec<_>>(),
    )
    .unwrap();
    fs::write(
        site.folder.path().join("old.csv"),
        b"Name;City\nZo\xeb;K\xf6ln\n",
    )
    .unwrap();
    assert_has(
        site.tipring("tables import people old.csv"),
        "--encoding windows-1252",
    );
    for file in ["wide.csv", "old.csv --encoding windows-1252", "out.csv"] {
        site.tipring(&format!("tables import people {file}"))
            .unwrap();
        assert_eq!(
            site.tipring("tables export people").unwrap(),
            "Name,City\nZoë,Köln\n"
        );
        site.tipring("tables export people out.csv").unwrap();
    }
    let listed = "{\"name\":\"people\",\"columns\":[\"name\",\"city\"],\"rows\":1}\n";
    assert_eq!(site.tipring("tables list --json").unwrap(), listed);
    site.tipring("tables delete people").unwrap();
    assert_has(site.tipring("tables export people"), "no table `people`");
}
