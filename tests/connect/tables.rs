//! Tests of site tables: look-ups, writes, and import and export of CSV and workbooks.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

fn pairs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs
        .iter()
        .map(|(a, b)| (a.to_string(), b.to_string()))
        .collect()
}

fn all(store: &Store) -> Value {
    json!(store.look_up("t", &[]).unwrap())
}

#[test]
fn rows_are_found_as_heard_text_is_compared() {
    let store = Store::empty();
    let csv = "Order ID,Name,Phone\n007,Zoë,(202) 555-0123\n7,Al,\n-7,al,\n";
    assert_eq!(store.import_table("Open Orders", csv).unwrap(), 3);
    let ids = |filter: &[(&str, &str)]| {
        let rows = store.look_up("open_orders", &pairs(filter)).unwrap();
        json!(rows.iter().map(|row| &row["order_id"]).collect::<Vec<_>>())
    };
    assert_eq!(ids(&[("NAME", "zoe.")]), json!(["007"]));
    assert_eq!(ids(&[("order_id", "7")]), json!(["7"]));
    assert_eq!(ids(&[("name", "Al")]), json!(["7", "-7"]));
    assert_eq!(ids(&[("name", "Al"), ("order id", "-7")]), json!(["-7"]));
    assert_eq!(ids(&[("phone", "2025550123")]), json!(["007"]));
    assert_eq!(ids(&[("phone", "")]), json!([]));
    assert_eq!(ids(&[("name", "' OR 1=1 --")]), json!([]));
    assert_has(store.look_up("orders", &[]), "no table `orders`");
    assert_has(
        store.look_up("open orders", &pairs(&[("id", "1")])),
        "it has order_id, name, phone",
    );
}

#[test]
fn a_write_updates_every_match_or_adds_a_row() {
    let store = Store::empty();
    let write = |filter, values| {
        store
            .write_row("t", &pairs(filter), &pairs(values))
            .unwrap()
    };
    write(&[("id", "1")], &[("state", "new")]);
    write(&[], &[("id", "2"), ("state", "new")]);
    write(&[("state", "NEW")], &[("state", "paid")]);
    write(&[("id", "2")], &[("note", WORDS)]);
    let rows = json!([{ "id": "1", "state": "paid", "note": "" }, { "id": "2", "state": "paid", "note": WORDS }]);
    assert_eq!(all(&store), rows);
    assert!(
        store
            .look_up("t", &pairs(&[("state", "new")]))
            .unwrap()
            .is_empty()
    );

    store
        .import_table("t", &format!("a,b\n{}", "x,1\n".repeat(150)))
        .unwrap();
    write(&[("a", "x")], &[("b", "2")]);
    assert_eq!(
        store.look_up("t", &pairs(&[("b", "2")])).unwrap().len(),
        100
    );
    assert!(
        store
            .look_up("t", &pairs(&[("b", "1")]))
            .unwrap()
            .is_empty()
    );
}

#[test]
fn csv_is_read_as_people_save_it() {
    let wanted = json!([{ "id": "007", "total": "1,50" }, { "id": "8", "total": "" }]);
    for csv in [
        "\u{feff}id,total\r\n007,\"1,50\"\r\n8,\r\n",
        "id;total\r007;1,50\r8",
        "sep=;\nid;total\n=\"007\";1,50\n8;\n",
        "ID\tTotal\t\n 007 \t1,50\t\n\t\t\n8\t\t\n\n",
        "Orders, January;\n;\nid;total\n007;1,50\nid;total\n8;\n",
        "Orders\n\nid|total\n007|1,50\n8|\n",
        ",id,total\n0,007,\"1,50\"\n1,8,\n",
        "```csv\nid,total\n007,\"1,50\"\n8,\n```\n",
        "Report,Orders\nMade by,Ann\n\nid,total\n007,\"1,50\"\n8,\n",
        "Order,Order\nid,total\n007,\"1,50\"\n8,\n",
        "id,total\r\r\n007,\"1,50\"\r\r\n8,\r\r\n",
        "id, total\n007, \"1,50\"\n8, \n",
    ] {
        let store = Store::empty();
        store.import_table("t", csv).expect(csv);
        assert_eq!(all(&store), wanted, "{csv:?}");
    }
}

#[test]
fn a_faulty_file_is_named_by_line_and_leaves_the_table_as_it_was() {
    let store = Store::empty();
    store.import_table("t", "a\n1\n").unwrap();
    for (csv, fault) in [
        (
            "a,b\r\n1,2\r\n3,4,5\r\n6,7\r\n",
            "line 3: cell 3 has no heading",
        ),
        ("a,b\n1,\"2\n3,4\n", "line 2: a quote is opened"),
        ("a,A\n1,2\n", "line 1: two columns are named `a`"),
        ("a,,c\n1,2,3\n", "line 2: cell 2 has no heading"),
        (" \n", "empty"),
        ("PK\x03\x04\0", "not CSV"),
    ] {
        assert_has(store.import_table("t", csv), fault);
    }
    assert_eq!(all(&store), json!([{ "a": "1" }]));
}

#[test]
fn an_export_holds_no_formula() {
    let store = Store::empty();
    for cell in ["=1+1", "@SUM(A1)", "+15550123", "-2+3", "-2.5"] {
        store.write_row("t", &[], &pairs(&[("a", cell)])).unwrap();
    }
    assert_eq!(
        store.export_table("t").unwrap(),
        ["a", "'=1+1", "'@SUM(A1)", "\t+15550123", "'-2+3", "-2.5"]
            .map(|cell| format!("\"{cell}\"\n"))
            .concat()
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_export_imports_as_the_same_table(cells in prop::collection::vec("[a1é=+'\",;|\t\n -]{0,6}", 1..6)) {
        let store = Store::empty();
        for cell in &cells {
            store.write_row("t", &[], &pairs(&[("id", "1"), ("cell", cell.trim())])).unwrap();
        }
        let before = all(&store);
        store.import_table("t", &store.export_table("t").unwrap()).unwrap();
        prop_assert_eq!(all(&store), before);
    }

    #[test]
    fn any_text_is_imported_or_refused_with_a_reason(csv in "[aé\u{feff}\",;\r\n ]{0,30}") {
        let store = Store::empty();
        match store.import_table("t", &csv) {
            Ok(rows) => prop_assert_eq!(store.look_up("t", &[]).unwrap().len(), rows),
            Err(error) => prop_assert!(matches!(error, tipring_store::StoreError::Refused(_))),
        }
    }
}

/// The cells that a look-up finds in a column that holds these.
fn found(column: &[&str], wanted: &str) -> Vec<String> {
    let store = Store::empty();
    let rows = column
        .iter()
        .map(|cell| format!("\"{}\",x\n", cell.replace('"', "\"\"")));
    store
        .import_table("t", &format!("id,state\n{}", String::from_iter(rows)))
        .unwrap();
    let rows = store.look_up("t", &pairs(&[("id", wanted)])).unwrap();
    rows.iter()
        .map(|row| row["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_key_is_found_however_a_spreadsheet_saved_it() {
    for (wanted, spellings) in [
        (
            "10234",
            "10,234|10.234|10 234|10\u{a0}234|10\u{202f}234|10'234|10’234|10234.0|10234,00|10,234.00|10.234,00|1.0234E+04|１０２３４",
        ),
        (
            "1234567",
            "1,234,567|1.234.567|12,34,567|1234567.0|1,234567E+06",
        ),
        ("001234", "1234|1,234|1234.0"),
        ("07700900123", "7700900123|07700 900123"),
        ("2025550123", "202.555.0123|2,025,550,123"),
        ("10234.0", "10234|10,234"),
    ] {
        for spelling in spellings.split('|') {
            assert_eq!(found(&["999", spelling], wanted), [spelling]);
        }
    }
    assert_eq!(found(&["'00123", "=\"00124\""], "00123"), ["00123"]);
    assert_eq!(found(&["'00123", "=\"00124\""], "00124"), ["00124"]);
    assert_eq!(
        found(&["10,234", "7", "10234"], "10234"),
        ["10,234", "10234"]
    );
}

#[test]
fn no_other_number_is_taken_for_the_key() {
    for (column, wanted) in [
        (
            &[
                "10.5", "10,5", "1.05", "1,05", "10 5", "1050", "-105", "0105",
            ][..],
            "105",
        ),
        (&["105", "10", "1.05"], "10.5"),
        (&[".5", "0.5", "5.5"], "5"),
        (&["1.250", "2.75"], "1250"),
        (&["1,250", "2,75"], "1250"),
        (&["999", "1.000", "1,000"], "1"),
        (&["0.234", "0,234"], "234"),
        (&["4.47701E+11"], "447701000000"),
        (&["1E5"], "100000"),
    ] {
        assert_eq!(found(column, wanted), [""; 0], "{wanted}");
    }
    assert_eq!(found(&["10.234", "10234"], "10234"), ["10234"]);
    assert_eq!(found(&["7", "007"], "007"), ["007"]);
}

#[test]
fn a_table_of_the_first_version_is_searched_in_the_same_way() {
    let folder = tempfile::tempdir().unwrap();
    let old = rusqlite::Connection::open(folder.path().join("settings.db")).unwrap();
    old.execute_batch(include_str!(
        "../../crates/store/src/migrations/settings-1.sql"
    ))
    .unwrap();
    old.execute_batch(
        r#"PRAGMA user_version = 1;
        INSERT INTO tables VALUES (1, 't', '["id"]');
        INSERT INTO table_rows VALUES (1, 0, '["10234.0"]'), (1, 1, '["10,235"]'), (1, 2, '["10.5"]');
        INSERT INTO table_index VALUES (1, 0, '10234.0', 0), (1, 0, '10,235', 1), (1, 0, '10.5', 2);"#,
    )
    .unwrap();
    drop(old);
    let store = Store::open(folder.path()).unwrap();
    let count = |id| store.look_up("t", &pairs(&[("id", id)])).unwrap().len();
    assert_eq!(["10234", "10235", "10.5", "105"].map(count), [1, 1, 1, 0]);
    store
        .write_row(
            "t",
            &pairs(&[("id", "10234")]),
            &pairs(&[("state", "paid")]),
        )
        .unwrap();
    assert_eq!(all(&store)[0], json!({ "id": "10234.0", "state": "paid" }));
}

#[test]
fn a_workbook_s_cells_are_read_as_they_show_and_lost_digits_are_reported() {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    let format = |code| Format::new().set_num_format(code);
    sheet
        .write_row(0, 0, ["id", "total", "off", "day", "at", "card"])
        .unwrap();
    for (column, value, code) in [
        (0, 123.0, "00000"),
        (1, 0.1 + 0.2, "#,##0.00"),
        (2, 0.15, "0%"),
        (4, 9.5 / 24.0, "h:mm"),
        (5, 1234567890123456.0, "0"),
    ] {
        sheet
            .write_with_format(1, column, value, &format(code))
            .unwrap();
    }
    let day = ExcelDateTime::from_ymd(2027, 1, 4).unwrap();
    sheet
        .write_with_format(1, 3, &day, &format("dd/mm/yyyy"))
        .unwrap();
    let site = Site::new();
    book.save(site.folder.path().join("t.xlsx")).unwrap();
    let report = site.tipring("tables import t t.xlsx").unwrap();
    let row = json!({ "id": "00123", "total": "0.30", "off": "15%", "day": "2027-01-04", "at": "09:30", "card": "1.23456789012346E+15" });
    assert_eq!(all(&site.store), json!([row]));
    assert!(report.contains("warning: column `card`, row 2"), "{report}");
}

#[test]
fn a_date_or_a_time_is_found_unless_its_day_and_month_cannot_be_told_apart() {
    for (column, wanted) in [
        (["04/01/2027", "01/04/2027", "31/01/2027"], "2027-01-04"),
        (["1/4/2027", "4/1/2027", "1/31/2027"], "2027-01-04"),
        (["04.01.2027", "01.04.2027", ""], "2027-01-04"),
        (["4 Jan 2027", "4 Jan 27", "1 Apr 2027"], "2027-01-04"),
        (["2027/01/04", "2027/04/01", ""], "2027-01-04"),
        (["2027-01-04 00:00:00", "2027-04-01", ""], "2027-01-04"),
        (["9:30 AM", "9:30 PM", "09:30:15"], "09:30"),
        (["9:30:00", "19:30", ""], "09:30"),
    ] {
        assert_eq!(found(&column, wanted), [column[0]]);
    }
    assert_eq!(found(&["04/01/2027", "01/04/2027"], "2027-01-04"), [""; 0]);
    assert_eq!(
        found(&["04/01/2027", "01/04/2027"], "04/01/2027"),
        ["04/01/2027"]
    );
}

/// Both files were saved by LibreOffice.
#[test]
fn number_formats_are_read_from_ods_and_their_loss_from_xls_is_reported() {
    let site = Site::new();
    let import = |bytes: &[u8]| {
        std::fs::write(site.folder.path().join("book"), bytes).unwrap();
        site.tipring("tables import t book --sheet Orders").unwrap()
    };
    let report = import(include_bytes!("formats.ods"));
    assert!(!report.contains("warning"), "{report}");
    assert_eq!(
        site.store.whole_table("t").unwrap().1,
        [
            ["North", "00123", "1234.50", "15%", "15%", "3"],
            ["North", "00007", "0.333333333333", "12.5%", "100%", "2.5"]
        ]
    );
    let report = import(include_bytes!("formats.xls"));
    assert!(report.contains("without their formats"), "{report}");
}

#[test]
fn a_row_that_may_be_units_is_kept_and_reported() {
    let site = Site::new();
    for (row, is_reported) in [
        (",kg,", true),
        ("(code),(kg),", true),
        ("code,kg,EUR", true),
        ("washer,none,1", false),
        ("washer,tbc,", false),
    ] {
        let csv = format!("item,weight,price\n{row}\nbolt,2,3.50\nnut,1,2\n");
        std::fs::write(site.folder.path().join("t.csv"), csv).unwrap();
        let report = site.tipring("tables import t t.csv").unwrap();
        assert!(report.contains("rows imported: 3"), "{report}");
        assert_eq!(report.contains("line 2 is kept"), is_reported, "{row}");
    }
}

#[test]
fn a_first_row_with_no_figure_is_not_taken_for_the_headings() {
    let store = Store::empty();
    let rows = "A,late,none\nB,ok,2\nC,ok,3\n";
    let import = |header: &str| store.import_table("t", &format!("{header}\n{rows}"));
    assert_eq!(import("id,note,count\n").unwrap(), 3);
    assert_has(import("id,note,note"), "two columns are named `note`");
}

#[test]
fn a_write_leaves_the_row_whose_short_key_lacks_the_zeros() {
    let store = Store::empty();
    store
        .import_table("t", "id,state\n7,open\n7700900123,open\n")
        .unwrap();
    for id in ["007", "07700900123"] {
        store
            .write_row("t", &pairs(&[("id", id)]), &pairs(&[("state", "paid")]))
            .unwrap();
    }
    assert_eq!(
        store.whole_table("t").unwrap().1,
        [["7", "open"], ["7700900123", "paid"], ["007", "paid"]]
    );
}
