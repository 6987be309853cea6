//! The rules of `ARCHITECTURE.md`, checked against the source.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// So many of the first modules touch no socket, file, clock or thread.
const PURE: usize = 5;

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

/// The folders of the table, from the top.
fn modules() -> Vec<&'static str> {
    let rows = include_str!("../ARCHITECTURE.md").lines();
    rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('/')?.0))
        .filter(|name| *name != "src")
        .collect()
}

/// Each place under `path` that matches.
fn offences(path: &Path, forbidden: &Regex) -> Vec<String> {
    if path.is_dir() {
        return entries(path)
            .flat_map(|path| offences(&path, forbidden))
            .collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    let found = forbidden.find_iter(&text);
    found
        .map(|it| format!("{}: {}", path.display(), it.as_str()))
        .collect()
}

#[test]
fn the_table_names_every_folder() {
    let mut listed = Vec::from_iter(modules().into_iter().map(|name| src().join(name)));
    let mut folders = Vec::from_iter(entries(&src()).filter(|path| path.is_dir()));
    listed.sort();
    folders.sort();
    assert_eq!(listed, folders);
}

#[test]
fn a_module_uses_only_those_above_it() {
    let modules = modules();
    for (at, name) in modules.iter().enumerate().take(modules.len() - 1) {
        let below = modules[at + 1..].join("|");
        let import = Regex::new(&format!(r"crate::(\{{[^;]*)?\b({below})\b")).unwrap();
        assert_eq!(offences(&src().join(name), &import), [""; 0]);
    }
}

#[test]
fn the_logic_touches_nothing_outside() {
    let outside = r"\b(fs|thread|process|tokio|rusqlite)::|\b(Tcp|Udp|Unix)[A-Z]|\bInstant\b|SystemTime|::now\(";
    let outside = Regex::new(outside).unwrap();
    for name in &modules()[..PURE] {
        assert_eq!(offences(&src().join(name), &outside), [""; 0]);
    }
}
