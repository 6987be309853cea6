//! Site tables, and CSV in and out.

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
        "a\n'=1+1\n'@SUM(A1)\n'+15550123\n'-2+3\n-2.5\n"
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
            Err(error) => prop_assert!(matches!(error, tipring::store::StoreError::Refused(_))),
        }
    }
}
