//! Expands abbreviations for speech: titles, streets, days, months and units.

use super::cues::{CODE_CUES, unit};
use super::date_names::{is_month, is_weekday, month, weekday};
use super::numbers::{is_number_word, spelled};
use super::rule::Around;
use super::{listed, look_up};

/// These come before a name, so their full stop never ends a sentence.
const TITLES: &str = "Mr=Mister Mrs=Missus Ms=Miz Mx=Mix Dr=Doctor Prof=Professor Rev=Reverend \
                      Sgt=Sergeant Capt=Captain Lt=Lieutenant St=Saint Mt=Mount Ft=Fort vs=versus";
/// These come after a name.
const STREETS: &str = "St=Street Dr=Drive Ave=Avenue Rd=Road Blvd=Boulevard Ln=Lane Ct=Court \
                       Pl=Place Sq=Square Hwy=Highway Pkwy=Parkway Co=Company Cir=Circle Ter=Terrace \
                       Tce=Terrace Cres=Crescent Pde=Parade Gdns=Gardens";
/// These come before a number.
const LABELS: &str = "ext=extension no=number apt=apartment ste=suite rm=room fl=floor ref=reference tel=telephone \
     extn=extension exts=extensions ph=phone mob=mobile lvl=level rt=route rte=route hwy=highway";
const ANYWHERE: &str = "Jr=Junior Sr=Senior Inc=Incorporated Ltd=Limited Corp=Corporation \
                        dept=department approx=approximately appt=appointment acct=account \
                        bldg=building etc=et_cetera asap=as_soon_as_possible ok=okay attn=attention mgr=manager \
                        asst=assistant qty=quantity incl=including excl=excluding Pty=Proprietary hols=holidays \
                        thru=through appts=appointments wknd=weekend wknds=weekends wkdays=weekdays";

/// Beside these, "Sat", "Sun" and "Wed" are days.
const BEFORE_A_DAY: &str = "every each closed open until till except excluding next this last";
const AFTER_A_DAY: &str = "to through closed open from by only morning mornings afternoon afternoons evening evenings night nights";

/// Whether `word` is one that is written with a full stop. "No" mostly is not.
pub(super) fn is_known(word: &str) -> bool {
    let tables = [TITLES, STREETS, LABELS, ANYWHERE];
    !listed("no ok", word) && tables.iter().any(|table| look_up(table, word).is_some())
        || shortened_date(word).is_some()
}

/// Letters with full stops between them.
pub(super) fn dotted(written: &str) -> String {
    look_up("e.g=for_example i.e=that_is", written).unwrap_or_else(|| spelled(written))
}

fn shortened_date(word: &str) -> Option<&'static str> {
    let full = weekday(word).or_else(|| month(word));
    full.filter(|full| full.len() > word.len())
}

/// What `word` stands for here, and whether the full stop after it belongs to it.
pub(super) fn expand(word: &str, around: &Around) -> Option<(String, bool)> {
    let (previous, next) = (around.previous(), around.next());
    let stop = around.after.starts_with('.');
    let figure_next = (around
        .after
        .trim_start_matches(['.', ':', ' ', '#', '(', '+']))
    .starts_with(|c: char| c.is_ascii_digit());
    let capital = |word: &str| word.starts_with(char::is_uppercase);
    let in_passing = |full: String| Some((full, around.stop_is_abbreviation()));

    if (is_number_word(previous) || previous == "per")
        && !capital(word)
        && let Some(unit) = unit(word, listed("one per", previous))
    {
        return in_passing(unit);
    }
    if figure_next
        && (!listed("no", word) || stop && (word != "no" || listed(CODE_CUES, previous)))
        && let Some(label) = look_up(LABELS, word)
    {
        return Some((label, stop || around.after.starts_with(':')));
    }
    if listed("VAT GST tax", next)
        && let Some(word) = look_up("inc=including ex=excluding exc=excluding", word)
    {
        return Some((word, stop));
    }
    // "Co. Cork" opens its part of an address, and "Smith & Co." ends a name.
    if word == "Co" && capital(next) && (previous.is_empty() || listed("in of", previous)) {
        return Some(("County".to_owned(), stop));
    }
    if word == "Fl" && is_number_word(previous) {
        return in_passing("floor".to_owned());
    }
    // "Main St. We" follows a name in mid-clause, and "Ask Dr. Lee" and "see Dr. Lee" do not.
    let earlier = around.before.iter().rev().nth(1);
    let mid_clause = earlier.is_some_and(|word| !word.ends_with(super::CLAUSE_MARKS));
    // "1200 St. John" follows a house's number, and "5th St. We" a street's.
    let is_saint = word == "St"
        && capital(next)
        && !previous.ends_with("th")
        && !listed("first second third", previous);
    let after_name = capital(previous) && (mid_clause || !capital(next))
        || is_number_word(previous) && listed("St Ave", word) && !is_saint
        || listed("and", previous) && word == "Co";
    let numbered = around
        .before
        .iter()
        .rev()
        .take(4)
        .any(|word| is_number_word(word));
    let doctor = word == "Dr" && capital(next) && !numbered;
    if capital(word)
        && after_name
        && !doctor
        && let Some(street) = look_up(STREETS, word)
    {
        return in_passing(street);
    }
    // In capitals these are initials, as "MS" and "DR" are.
    if word.contains(char::is_lowercase)
        && (capital(word) || listed("mr mrs dr vs", word))
        && let Some(title) = look_up(TITLES, word)
    {
        return Some((title, stop && !next.is_empty()));
    }
    // After a rate, capitals that could be a month are initials: "0% APR".
    if previous == "percent" && !word.contains(char::is_lowercase) && is_month(word) {
        return Some((spelled(word), false));
    }
    if let Some(full) = shortened_date(word) {
        // Jan is a name and Sun is a star, except among other dates.
        let dated = |word: &str| is_weekday(word) || is_month(word);
        let ranged = around
            .after
            .trim_start_matches(['.', ' '])
            .strip_prefix(['-', '&', ','])
            .is_some_and(|after| dated(around.with_after(after).next()));
        let after_date = earlier.is_some_and(|word| dated(word)) || dated(previous);
        let among_dates = figure_next
            || ranged
            || after_date
            || dated(next)
            || is_weekday(word) && (listed(AFTER_A_DAY, next) || listed(BEFORE_A_DAY, previous))
            || is_weekday(word) && around.after.starts_with(':');
        if among_dates
            || !listed("Jan Mar Jun Sun Sat Wed", word)
            || (listed("on M noon", previous) || is_number_word(previous) && capital(word))
                && is_weekday(word)
        {
            return in_passing(full.to_owned());
        }
    }
    let initial = word.len() == 1
        && capital(word)
        && word != "I"
        && capital(previous)
        && previous.len() > 1
        && mid_clause;
    if initial
        && stop
        && capital(next)
        && !listed("Plan Suite Room Building Option Gate Block", previous)
    {
        return Some((word.to_owned(), true));
    }
    look_up(ANYWHERE, word).and_then(in_passing)
}
