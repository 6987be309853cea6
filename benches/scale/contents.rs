//! Generates a synthetic site's flows, directory, table and handbook.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// With its answer, it is on the first page of every handbook.
pub const QUESTION: &str = "Is there parking?";
pub const ANSWER: &str = "Yes, behind the building.";

const FIRST_NAMES: &str = "Maria James Priya Chen Olga Tom Aisha Luis Grace Noah Emma Omar Hannah Ivan \
    Julia Kofi Laura Mateo Nina Peter Rosa Samuel Tara Victor Wendy";
const SURNAME_STARTS: &str = "Ash Black Brad Craw Dun Fair Green Hart Kings Lang Marsh North Oak Pem Red Stan Thorn Wake Whit York";
const SURNAME_ENDS: &str = "berg bridge brook by combe dale field ford gate ham land ley man more ridge shaw ton well wood worth";
const DEPARTMENTS: &str = "Sales Billing Support Stores Legal Payroll Design Transport";
const THINGS: &str = "boiler ladder printer trailer kettle camera pump drill heater scanner sofa bicycle \
    mattress freezer lamp tent piano mower router oven";
const SERVICES: &str =
    "repair delivery hire inspection cleaning return storage fitting warranty recycling";
const DAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday";
const PASSAGES_A_PAGE: usize = 12;

fn nth(words: &str, at: usize) -> &str {
    words.split(' ').cycle().nth(at).unwrap()
}

/// No two of the first 10,000 are the same.
pub fn name(at: usize) -> String {
    let (first, start) = (nth(FIRST_NAMES, at % 25), nth(SURNAME_STARTS, at / 25 % 20));
    format!("{first} {start}{}", nth(SURNAME_ENDS, at / 500 % 20))
}

pub fn people(count: usize) -> String {
    let row = |at| {
        let (name, department) = (name(at), nth(DEPARTMENTS, at % 8));
        format!("{name},{department},{},p{at}@example.com\n", 10_000 + at)
    };
    String::from("name,department,extension,email\n") + &String::from_iter((0..count).map(row))
}

pub fn orders(count: usize) -> String {
    let row = |at| format!("{at},{},{}\n", nth(THINGS, at % 20), nth(DAYS, at % 6));
    String::from("number,item,due\n") + &String::from_iter((0..count).map(row))
}

/// About 450 words a page, from so few that a search by words finds very many passages.
pub fn handbook(pages: usize, seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let passage = |at| {
        let mut any = |words| nth(words, random.random_range(0..100));
        let (thing, service, day) = (any(THINGS), any(SERVICES), any(DAYS));
        let (team, depot, price) = (any(DEPARTMENTS), any(SURNAME_STARTS), 10 + at % 190);
        format!(
            "## The {thing} {service} plan {at}\n\nA {thing} {service} at the {depot} depot costs ${price}, \
             with all parts and labour. The {team} team takes bookings on {day}, and writes to \
             each customer within two working days.\n\n"
        )
    };
    let passages = String::from_iter((0..pages * PASSAGES_A_PAGE).map(passage));
    format!("## {QUESTION}\n\n{ANSWER}\n\n{passages}")
}

/// A menu of the things that are timed, with a maze behind its last key. The maze has few distinct
/// lines, so that no rendering goes on behind the measurements.
pub fn flow(name: &str, other: &str, nodes: usize) -> String {
    let menu = format!(
        "name: {name}
start: menu
timeout: 60s
nodes:
  menu: {{ collect: {{ prompt: Hello., into: key, input: keys, length: 1 }}, next: route }}
  route:
    branch:
      - {{ when: {{ var: key, equals: 1 }}, next: over }}
      - {{ when: {{ var: key, equals: 2 }}, next: find }}
      - {{ when: {{ var: key, equals: 3 }}, next: ask }}
      - {{ when: {{ var: key, equals: 4 }}, next: leave }}
      - {{ when: {{ var: key, equals: 5 }}, next: order }}
      - {{ when: {{ var: key, equals: 6 }}, next: tape }}
      - else: n0
  over: {{ handover: {other} }}
  find: {{ directory: {{ prompt: Who?, into: who }}, next: again, not_found: end }}
  again: {{ delete: who, next: pause }}
  pause: {{ collect: {{ prompt: And?, into: key, input: keys, length: 1 }}, next: find }}
  ask: {{ collect: {{ prompt: And?, into: question }}, next: reply }}
  reply: {{ answer: {{}}, next: ask, not_found: ask }}
  leave: {{ message: Go ahead., next: end }}
  order: {{ lookup: {{ table: orders, where: {{ number: 9000 }}, into: order }}, next: menu, not_found: end, failed: end }}
  tape: {{ record: start, next: ask }}
  end: {{ hangup: Bye. }}
"
    );
    let count = nodes - 12;
    let to = |at| match at < count {
        true => format!("n{at}"),
        false => "end".to_owned(),
    };
    let node = |at: usize| {
        let (next, thing) = (to(at + 1), nth(THINGS, at % 20));
        let verb = match at % 5 {
            1 => format!(
                "collect: {{ prompt: Which {thing}?, into: x{at} }}, next: {next}, no_input: end"
            ),
            2 => {
                let when = |value| format!("when: {{ var: x{}, equals: {value} }}", at - 1);
                let (one, two, far) = (when(1), when(2), to(2 * at + 1));
                format!(
                    "branch: [{{ {one}, next: {next} }}, {{ {two}, next: {far} }}, {{ else: n{} }}]",
                    at - 1
                )
            }
            _ => format!("say: This is about the {thing}., next: {next}"),
        };
        format!("  n{at}: {{ {verb} }}\n")
    };
    menu + &String::from_iter((0..count).map(node))
}
