//! What a change to the directory does to the site's roles and flows.

use std::fs;
use std::path::Path;

use super::{directory, imported, tipring};

fn run(folder: &Path, arguments: &[&str]) -> String {
    tipring(folder, arguments).succeeded().out
}

fn import(folder: &Path, csv: &str) -> String {
    fs::write(folder.join("in.csv"), csv).unwrap();
    directory(folder, &["import", "in.csv", "--apply"])
}

fn save(folder: &Path, name: &str, source: &str) {
    let file = format!("{name}.yaml");
    fs::write(folder.join(&file), source).unwrap();
    run(folder, &["flow", "save", &file]);
}

/// The latest version's number and text.
fn saved(folder: &Path, name: &str) -> (u32, String) {
    let store = tipring_store::Store::open(&folder.join("tipring")).unwrap();
    let latest = store.latest_flow(name).unwrap();
    (latest.version, store.flow_source(&latest).unwrap())
}

#[test]
fn an_import_keeps_the_operator_and_whoever_is_on_call() {
    let site = tempfile::tempdir().unwrap();
    let folder = site.path();
    let init = "init --name Acme --country gb --time-zone Europe/London --operator 200";
    tipring(folder, &Vec::from_iter(init.split(' ')));
    directory(
        folder,
        &[
            "add",
            "Vi Moss",
            "--number",
            "07700900123",
            "--roles",
            "on-call",
        ],
    );

    let report = import(folder, "Name,Extension\nAnn Lee,201\n");
    assert!(
        report.contains("kept  Reception") && report.contains("0 removed"),
        "{report}"
    );
    // A column of job titles, and an empty cell, take neither the role nor the phone.
    import(
        folder,
        "Name,Role,Extension,Phone\nAnn Lee,Nurse,201,\nVi Moss,Vet,,\n",
    );
    assert_eq!(
        directory(folder, &["list"]),
        "3  Ann Lee  x201  [Nurse]\n1  Reception  x200  [operator]\n2  Vi Moss  07700900123  [Vet, on-call]\n"
    );
    // The role goes with the phone, or to whoever the file gives it.
    import(
        folder,
        "Name,Roles,Extension\nAnn Lee,On call,201\nCy Ray,,200\n",
    );
    assert_eq!(
        directory(folder, &["list"]),
        "3  Ann Lee  x201  [On call]\n4  Cy Ray  x200  [operator]\n"
    );
}

const STAFF: &[u8] = b"Name,Department,Roles,Extension,Email\nAnn Lee,Sales,billing,201,ann@example.com\nBo Chan,Support,,202,\n";
const FLOW: &str = "vars: { boss: Ann Lee }
nodes:
  # She takes these herself.
  ask: { directory: { prompt: 'Who?', into: who }, next: sort, not_found: note }
  sort:
    branch:
      - { when: { var: who, equals: Ann Lee }, next: first }
      - else: other
  first: { transfer: ann lee, failed: second }
  second: { transfer: { to: '{{ boss }}', mode: warm }, failed: note }
  other: { set: { who: Sales }, next: dial }
  dial: { transfer: '{{ who }}', failed: bill }
  bill: { message: { for: billing } }
  note: { message: { for: \"{{ who or 'Ann Lee' }}\" } }
";

#[test]
fn flows_follow_a_new_name_department_or_role_as_a_new_version() {
    let site = imported(STAFF);
    let folder = site.path();
    save(folder, "desk", FLOW);
    save(
        folder,
        "hello",
        "nodes: { a: { say: Here is Ann Lee., next: b }, b: { transfer: Ann Lee } }",
    );
    save(folder, "other", "nodes: { a: { transfer: Bo Chan } }");

    let report = directory(folder, &["edit", "1", "--name", "Ann O'Day"]);
    assert!(
        report.contains("new version: hello, desk") && report.contains("other text: hello"),
        "{report}"
    );
    let (version, source) = saved(folder, "desk");
    assert_eq!((version, source.matches("Day").count()), (2, 4), "{source}");
    assert!(source.contains("# She takes"), "{source}");
    assert_eq!(saved(folder, "other").0, 1);

    let renamed = "Name,Department,Roles,Extension,Email\nAnn Diaz,Revenue,invoices,201,ann@example.com\nBo Chan,Support,,202,\n";
    fs::write(folder.join("in.csv"), renamed).unwrap();
    assert!(directory(folder, &["import", "in.csv"]).contains("new version: "));
    assert_eq!(saved(folder, "desk").0, 2);
    import(folder, renamed);
    let (version, source) = saved(folder, "desk");
    assert_eq!(
        (version, source.matches("Ann Diaz").count()),
        (3, 4),
        "{source}"
    );
    assert!(
        source.contains("who: Revenue") && source.contains("for: invoices"),
        "{source}"
    );

    // A namesake would make the name stand for neither.
    let report = directory(
        folder,
        &[
            "add",
            "Bo Chan",
            "--department",
            "Stores",
            "--extension",
            "203",
        ],
    );
    assert!(report.contains("new version: other"), "{report}");
    assert!(saved(folder, "other").1.contains("Bo Chan in Support"));

    run(folder, &["bundle", "export", "site.yaml"]);
    let bundle = fs::read_to_string(folder.join("site.yaml")).unwrap();
    fs::write(
        folder.join("site.yaml"),
        bundle.replace("  Ann Diaz:", "  Ann Fox:"),
    )
    .unwrap();
    let report = run(
        folder,
        &["bundle", "apply", "site.yaml", "--prefer", "bundle"],
    );
    assert!(report.contains("new version: "), "{report}");
    assert_eq!(saved(folder, "desk").1.matches("Ann Fox").count(), 4);
}

#[test]
fn a_flow_that_cannot_follow_is_named_and_left_as_it_is() {
    let menu = "nodes: { a: { collect: { prompt: 'Which?', into: to, choices: [Sales, Support] }, next: b }, b: { transfer: '{{ to }}' } }";
    let joined = "vars: { last: Lee }\nnodes: { a: { transfer: 'Ann {{ last }}' } }";
    for (flow, option, value) in [
        (
            "nodes: { a: { transfer: Sales } }",
            "--department",
            "Support",
        ),
        ("nodes: { a: { transfer: billing } }", "--roles", ""),
        ("nodes: { a: { transfer: Ann Lee } }", "--extension", ""),
        ("nodes: { a: { transfer: 201 } }", "--extension", "209"),
        (
            "nodes: { a: { transfer: Ann Lee } }",
            "--name",
            "Ann {{ caller.number }}",
        ),
        (menu, "--department", "Revenue"),
        (joined, "--name", "Ann Diaz"),
    ] {
        let site = imported(
            b"Name,Department,Roles,Extension\nBo Chan,Support,,202\nAnn Lee,Sales,billing,201\n",
        );
        save(site.path(), "desk", flow);
        let report = directory(site.path(), &["edit", "2", option, value]);
        assert!(
            report.contains("no longer reach them: desk"),
            "{flow}: {report}"
        );
        assert_eq!(saved(site.path(), "desk").0, 1);
    }
}

#[test]
fn a_name_that_one_flow_sets_and_another_dials_follows_too() {
    let site = imported(STAFF);
    let folder = site.path();
    save(folder, "connect", "nodes: { a: { transfer: '{{ who }}' } }");
    save(
        folder,
        "desk",
        "nodes: { a: { run: { flow: connect, with: { who: Bo Chan } } } }",
    );
    directory(folder, &["edit", "2", "--name", "Bo Fox"]);
    assert!(saved(folder, "desk").1.contains("Bo Fox"));
}

#[test]
fn a_table_from_which_a_flow_takes_the_old_name_is_named() {
    let site = imported(STAFF);
    let folder = site.path();
    fs::write(folder.join("rota.csv"), "day,person\nmon,Bo Chan\n").unwrap();
    run(folder, &["tables", "import", "rota", "rota.csv"]);
    let flow = "nodes: { a: { lookup: { table: rota, where: { day: mon }, into: row }, next: b }, b: { transfer: '{{ row.person }}' } }";
    save(folder, "desk", flow);
    assert!(!directory(folder, &["edit", "1", "--name", "Ann Fox"]).contains("rota"));
    assert!(directory(folder, &["edit", "2", "--name", "Bo Fox"]).contains("from them: rota"));
}

#[test]
fn a_flow_follows_a_department_that_is_renamed_and_not_a_person_who_moves() {
    let site = imported(
        b"Name,Department,Extension\nAnn Lee,Sales,201\nBo Chan,Support,202\nCy Dee,Accounts,203\n",
    );
    let folder = site.path();
    save(folder, "buy", "nodes: { a: { transfer: Sales } }");
    let report = directory(folder, &["edit", "1", "--department", "Support"]);
    assert!(report.contains("no longer reach them: buy"), "{report}");
    assert_eq!(saved(folder, "buy").0, 1);

    let flow = "nodes: { a: { say: Here is Accounts., next: b }, b: { transfer: Accounts } }";
    save(folder, "pay", flow);
    let report = directory(folder, &["edit", "3", "--department", "Finance"]);
    assert!(
        report.contains("new version: pay") && report.contains("other text: pay"),
        "{report}"
    );
}
