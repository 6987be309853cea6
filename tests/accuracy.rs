//! The accuracy gate: `tipring evaluate` on a seeded sample of the public data sets must stay
//! within these limits. `docs/performance.md` describes the sets and how to run it.

use std::fs;
use std::iter::once;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use sha2::{Digest, Sha256};

use Limit::{AtLeast, AtMost};

const SEED: &str = "accuracy 1";

/// The percentage of each file's rows that is kept. Rows that take no time are all kept.
const SAMPLE: [(&str, u8); 12] = [
    ("speech_commands/manifest.tsv", 50),
    ("fsdd_digits/manifest.tsv", 20),
    ("an4/manifest.tsv", 60),
    ("harper_valley/manifest.tsv", 100),
    ("asterisk_prompts/manifest.tsv", 15),
    ("yes_no_text/manifest.tsv", 100),
    ("clinc150/examples.tsv", 100),
    ("clinc150/test.tsv", 20),
    ("clinc150/oos.tsv", 40),
    ("evi_names_dates/manifest.tsv", 100),
    ("restaurant8k/manifest.tsv", 100),
    ("nlupp_hotels/manifest.tsv", 100),
];

const MEASURES: &str =
    "yes-no digits phones dates codes spellings yes-no-text menus sentences fields directory";

/// A percentage.
#[derive(Debug)]
enum Limit {
    AtLeast(f64),
    AtMost(f64),
}

const FIRST_TRY: &str = "right at the first try";
const UNNOTICED: &str = "wrong and not asked again";

/// The start of a line of the report, a figure's label there or on a line under it, and its limit.
/// Each is a few rows from what was measured, since another CPU rounds differently.
/// Tighten it when a change improves the figure.
const LIMITS: &[(&str, &str, Limit)] = &[
    ("Yes/no clips", FIRST_TRY, AtLeast(98.0)),
    ("Yes/no clips", UNNOTICED, AtMost(1.0)),
    ("Other words", "refused", AtLeast(95.5)),
    ("Digit clips", FIRST_TRY, AtLeast(95.0)),
    ("Digit clips", UNNOTICED, AtMost(3.5)),
    ("Phone numbers", FIRST_TRY, AtLeast(82.0)),
    ("Phone numbers", UNNOTICED, AtMost(3.5)),
    ("Dates", FIRST_TRY, AtLeast(88.0)),
    ("Dates", UNNOTICED, AtMost(4.0)),
    ("ZIP codes", FIRST_TRY, AtLeast(88.0)),
    ("Spelled surnames", FIRST_TRY, AtLeast(53.0)),
    ("Spelled surnames", UNNOTICED, AtMost(10.0)),
    ("Yes, no or neither", "right", AtLeast(98.5)),
    ("Menus with five", "right", AtLeast(95.0)),
    ("Menus with five", "wrong", AtMost(1.0)),
    ("Menus with five", "out of scope", AtLeast(92.5)),
    ("Menus with only", "right", AtLeast(88.5)),
    ("Menus with only", "wrong", AtMost(2.0)),
    ("Menus with only", "out of scope", AtLeast(93.5)),
    ("Sentences, real calls", "word errors", AtMost(11.0)),
    ("Sentences, English prompts", "word errors", AtMost(11.0)),
    ("Restaurant fields", "right", AtLeast(83.0)),
    ("Restaurant fields", "wrong", AtMost(1.2)),
    ("Hotel fields", "right", AtLeast(76.5)),
    ("Hotel fields", "wrong", AtMost(3.0)),
    ("Directory, half 2, listed", "right at once", AtLeast(70.0)),
    ("Directory, half 2, listed", "wrong", AtMost(0.0)),
    ("Directory, half 2, names that", "wrong", AtMost(0.0)),
];

/// Copies the sampled rows of each set's files to `to`, and links the recordings that they name.
fn sample(from: &Path, to: &Path) {
    for (file, percent) in SAMPLE {
        let text = fs::read_to_string(from.join(file)).unwrap_or_else(|e| panic!("{file}: {e}"));
        let (header, rows) = text.split_once('\n').unwrap();
        let is_kept = |row: &&str| {
            let hash = Sha256::digest(format!("{SEED}{row}"));
            u32::from(hash[0]) * 100 < u32::from(percent) * 256
        };
        let rows: Vec<_> = rows.lines().filter(is_kept).collect();
        let set = Path::new(file).parent().unwrap();
        fs::create_dir_all(to.join(set)).unwrap();
        fs::write(to.join(file), format!("{header}\n{}\n", rows.join("\n"))).unwrap();
        let cells = rows.iter().flat_map(|row| row.split('\t'));
        for clip in cells.filter(|cell| cell.ends_with(".wav")) {
            symlink(from.join(set).join(clip), to.join(set).join(clip)).unwrap();
        }
    }
}

/// Finds `93.9 % label`, or `label: 93.9 %`, in the lines that belong to `title`.
fn figure(report: &str, title: &str, label: &str) -> Option<f64> {
    let mut rest = report.lines().skip_while(|line| !line.starts_with(title));
    let first = rest.next()?;
    let mut lines = once(first).chain(rest.take_while(|line| line.starts_with(' ')));
    let pattern = regex::Regex::new(&format!(
        r"([\d.]+) % {label}(?:,|$)|^ +{label}.*?: ([\d.]+) %"
    ));
    let pattern = pattern.unwrap();
    let found = lines.find_map(|line| pattern.captures(line))?;
    found.get(1).or(found.get(2))?.as_str().parse().ok()
}

#[test]
#[ignore = "needs the public data sets, in the folder that TIPRING_DATA_SETS names"]
fn a_sample_of_the_public_sets_is_within_the_limits() {
    let sets = std::env::var("TIPRING_DATA_SETS").expect("TIPRING_DATA_SETS names a folder");
    let folder = tempfile::tempdir().unwrap();
    sample(&fs::canonicalize(sets).unwrap(), folder.path());
    let ran = Command::new(env!("CARGO_BIN_EXE_tipring"))
        .args(["--data", ".", "evaluate", "."])
        .args(MEASURES.split(' ').map(|name| format!("--only={name}")))
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    let report = String::from_utf8(ran.stdout).unwrap();
    println!("{report}");

    let misses = LIMITS.iter().filter_map(|(title, label, limit)| {
        let figure = figure(&report, title, label);
        let holds = figure.is_some_and(|figure| match *limit {
            AtLeast(floor) => figure >= floor,
            AtMost(ceiling) => figure <= ceiling,
        });
        (!holds).then(|| format!("{title}, {label}: {figure:?} is not {limit:?}"))
    });
    assert_eq!(Vec::from_iter(misses), [""; 0]);
}
