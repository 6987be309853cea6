//! The site's country, and phone numbers in any spelling.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tipring_flow::{Taint, Var};
use tipring_store::Store;

use crate::{CommandOutput, tipring_words};

const FLOW: &str = "
nodes:
  ask: { collect: { prompt: When?, into: day, as: date, confirm: false }, next: text }
  text: { sms: { text: Booked. }, next: sent, failed: unsent }
  sent: { hangup: sent }
  unsent: { hangup: unsent }";

struct Site(TempDir);

impl Site {
    fn after(commands: &[&str]) -> Site {
        let site = Site(tempfile::tempdir().unwrap());
        commands.iter().for_each(|command| drop(site.ok(command)));
        site
    }

    fn run(&self, command: &str) -> CommandOutput {
        tipring_words(self.0.path(), &format!("--json {command}"))
    }

    fn ok(&self, command: &str) -> Vec<Value> {
        self.run(command).succeeded().json()
    }

    fn store(&self) -> Store {
        Store::open(&self.0.path().join("tipring")).unwrap()
    }

    fn call(&self, flow: &str, number: &str, step: Value) -> Value {
        let case = json!([{ "name": "a", "now": "2027-01-04T10:00", "caller_id": number, "caller": [step] }]);
        fs::write(self.0.path().join("f.yaml"), flow).unwrap();
        fs::write(self.0.path().join("c.yaml"), case.to_string()).unwrap();
        self.ok("flow test f.yaml c.yaml").remove(0)
    }

    fn reply_to_emergency(&self) -> String {
        let call = self.call(FLOW, "", json!({ "say": "He is not breathing" }));
        call["said"].to_string().to_lowercase()
    }
}

#[test]
fn a_site_in_ireland_has_irelands_emergency_number_dates_and_mobiles() {
    let site = Site::after(&[
        "init --name Clinic --country Ireland",
        "connections add texts sms --url http://127.0.0.1:9/{{to}}/{{text}}",
    ]);
    assert_eq!(site.ok("hours show")[0]["time_zone"], "Europe/Dublin");
    assert!(
        site.ok("settings list")
            .contains(&json!(["site.calling_code", 353]))
    );
    let told = site.reply_to_emergency();
    assert!(
        told.contains("999") || told.contains("nine nine nine"),
        "{told}"
    );
    for (number, end) in [
        ("0851234567", "sent"),
        ("012345678", "unsent"),
        ("+12025550123", "unsent"),
    ] {
        let call = site.call(FLOW, number, json!({ "keys": "0304#" }));
        assert_eq!(call["vars"]["day"], "2027-04-03");
        assert_eq!(
            call["path"].as_array().unwrap().last().unwrap(),
            end,
            "{call}"
        );
    }
}

#[test]
fn no_country_or_emergency_number_is_guessed() {
    let site = Site::after(&[]);
    let refused = site.run("init --name Clinic --time-zone Europe/Dublin");
    assert!(
        refused.code != 0 && refused.err.contains("--country, as in ie"),
        "{}",
        refused.err
    );
    assert!(site.reply_to_emergency().contains("local emergency number"));
    site.ok("init --name Clinic --country td");
    assert!(site.reply_to_emergency().contains("local emergency number"));
    assert_eq!(
        site.ok("countries --time-zone Asia/Calcutta")[0]["code"],
        "in"
    );
    assert!(site.ok("countries --time-zone UTC").is_empty());
}

#[test]
fn where_the_police_answer_112_the_ambulances_own_number_is_told() {
    for country in ["ch", "at", "li"] {
        let told =
            Site::after(&[&format!("settings set line.country {country}")]).reply_to_emergency();
        assert!(
            told.contains("144") || told.contains("one four four"),
            "{country}: {told}"
        );
    }
}

#[test]
fn a_stored_country_is_kept_and_its_calling_code_follows_a_change() {
    for (line, code, meant) in [("gb", 44, "gb"), ("us", 353, "ie"), ("ca", 1, "ca")] {
        let site = Site::after(&["settings set site.time_zone UTC"]);
        let store = site.store();
        store
            .set_setting("line.country", Some(&json!(line)))
            .unwrap();
        store
            .set_setting("site.calling_code", Some(&json!(code)))
            .unwrap();
        assert_eq!(store.country().unwrap().code().unwrap(), meant);
        site.ok("settings set line.country 'New Zealand'");
        assert!(
            site.ok("settings list")
                .contains(&json!(["site.calling_code", 64])),
            "{line}"
        );
    }
}

#[test]
fn a_dialled_number_has_one_route_however_it_is_spelled() {
    let site = Site::after(&["init --name Clinic --country us --time-zone Chicago"]);
    for number in ["(202) 555-0100", "+1 202.555.0100", "1200", "200"] {
        site.ok(&format!("route set reception --line 'dialled:{number}'"));
    }
    site.ok("route apply");
    let lines = || Vec::from_iter(site.ok("route list").iter().map(|it| it["line"].clone()));
    assert_eq!(
        lines(),
        ["*", "dialled:1200", "dialled:200", "dialled:2025550100"]
    );
    site.ok("route unset dialled:1-202-555-0100");
    site.ok("route apply");
    assert_eq!(lines().len(), 3);
    for text in ["hello", "", "12,34", "555-CARE"] {
        let ran = site.run(&format!("route set reception --line dialled:{text}"));
        assert!(
            ran.code != 0 && ran.err.contains("not a phone number"),
            "{text}"
        );
    }
}

#[test]
fn a_caller_is_remembered_screened_and_compared_in_any_spelling() {
    let site = Site::after(&[
        "init --name Clinic --country ie",
        "callers block '+353 (0)1 234 5678'",
    ]);
    let flow = "
nodes:
  a: { branch: [{ when: { var: caller.number, equals: '085 123 4567' }, next: known }, { else: other }] }
  known: { hangup: Hello. }
  other: { hangup: Who? }";
    let path = |number| site.call(flow, number, json!({ "keys": "1" }))["path"].clone();
    assert_eq!(path("+353851234567"), json!(["a", "known"]));
    assert_eq!(path("+44851234567"), json!(["a", "other"]));
    assert!(
        !path("012345678")
            .as_array()
            .unwrap()
            .contains(&json!("other"))
    );

    let store = site.store();
    for (number, name) in [("0851234567", "pet"), ("+353851234567", "vet")] {
        store
            .remember(number, name, &Var::new("Rex", Taint::default()))
            .unwrap();
    }
    assert_eq!(store.contact_memory("00353851234567").unwrap().len(), 2);
}

#[test]
fn exported_numbers_stay_text_and_import_as_they_were() {
    let site = Site::after(&["directory add Ann --extension 012 --number +12025550145"]);
    let table = "order,phone,price,note\n00123,02079460018,-4.5,=1+1\n1234567890123456,+44 20 7946 0018,0.5,x\n";
    fs::write(site.0.path().join("t.csv"), table).unwrap();
    site.ok("tables import orders t.csv");
    for file in ["out.csv", "out.xlsx"] {
        site.ok(&format!("tables export orders {file}"));
        site.ok(&format!("tables import again {file}"));
        assert_eq!(
            site.ok("tables show again"),
            site.ok("tables show orders"),
            "{file}"
        );
    }
    let read = || fs::read_to_string(site.0.path().join("out.csv")).unwrap();
    for cell in [
        "\"\t00123\"",
        "\"\t02079460018\"",
        "\"\t1234567890123456\"",
        "\"\t+44 20",
        "\"-4.5\"",
        "\"'=1+1\"",
    ] {
        assert!(read().contains(cell), "{cell} in {}", read());
    }
    site.ok("directory export out.csv");
    assert!(
        read().contains("\"\t012\"") && read().contains("\"\t+12025550145\""),
        "{}",
        read()
    );
}

#[test]
fn a_table_finds_a_phone_number_in_any_spelling_and_takes_no_order_for_one() {
    let site = Site::after(&["init --name Clinic --country gb"]);
    let table = "name,phone,order\nAnn,020 7946 0018,442079460019\nBob,+447700900123,1\n";
    fs::write(site.0.path().join("t.csv"), table).unwrap();
    site.ok("tables import clients t.csv");
    for (column, number, found) in [
        ("phone", "+442079460018", "Ann"),
        ("phone", "07700900123", "Bob"),
        ("order", "02079460019", "nobody"),
    ] {
        let flow = format!(
            "nodes:
  a: {{ lookup: {{ table: clients, where: {{ {column}: '{{{{ caller.number }}}}' }}, into: row }}, next: b, not_found: c }}
  b: {{ hangup: '{{{{ row.name }}}}' }}
  c: {{ hangup: nobody }}"
        );
        let said = site.call(&flow, number, json!({ "keys": "1" }))["said"].to_string();
        assert!(said.contains(found), "{number}: {said}");
    }
}
