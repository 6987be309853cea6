//! Tests of the calendar import: events, recurrence rules and time zones.

use proptest::prelude::*;

use super::*;

fn now_in(zone: &str) -> ZonedDateTime {
    jiff::civil::date(2027, 1, 2)
        .at(12, 0, 0, 0)
        .in_tz(zone)
        .unwrap()
}

fn observance(kind: &str, start: &str, [from, to]: [&str; 2], when: &str) -> String {
    format!(
        "BEGIN:{kind}\nDTSTART:{start}\nTZOFFSETFROM:{from}\nTZOFFSETTO:{to}\n{when}\nEND:{kind}\n"
    )
}

/// Central Europe's rules, as Exchange writes them.
fn europe(id: &str) -> String {
    let rule = |month| format!("RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH={month}");
    let winter = observance("STANDARD", "16010101T030000", ["+0200", "+0100"], &rule(10));
    let summer = observance("DAYLIGHT", "16010101T020000", ["+0100", "+0200"], &rule(3));
    format!("BEGIN:VTIMEZONE\nTZID:{id}\n{winter}{summer}END:VTIMEZONE\n")
}

/// On a site in Chicago.
fn read(zones: &str, events: &[&str]) -> CalendarImport {
    let events = events
        .iter()
        .map(|event| format!("BEGIN:VEVENT\n{event}\nEND:VEVENT\n"));
    let text = format!(
        "BEGIN:VCALENDAR\n{zones}{}END:VCALENDAR\n",
        events.collect::<String>()
    );
    read_icalendar(&text, &now_in("America/Chicago")).unwrap()
}

/// When three in the afternoon is, on a day of winter, of America's summer only, and of summer.
fn three_pm(id: &str, zones: &str) -> Vec<String> {
    let event = |day| format!("DTSTART;TZID=\"{id}\":2027{day}T150000\nDURATION:PT1H");
    let events = ["0201", "0320", "0706"].map(event);
    let import = read(zones, &events.each_ref().map(String::as_str));
    Vec::from_iter(
        import
            .holidays
            .iter()
            .map(|it| it.from.strftime("%H:%M").to_string()),
    )
}

#[test]
fn a_zone_is_known_by_any_calendars_name_for_it() {
    for id in [
        "Eastern Standard Time",
        "(UTC-05:00) Eastern Time (US & Canada)",
        "/America/New_York",
        "/mozilla.org/20050126_1/America/New_York",
        "/freeassociation.sourceforge.net/Tzfile/America/Indiana/Indianapolis",
        "US/Eastern",
    ] {
        assert_eq!(three_pm(id, ""), ["14:00"; 3], "{id}");
    }
    assert_eq!(
        three_pm("India Standard Time", ""),
        ["03:30", "04:30", "04:30"]
    );
    assert_eq!(
        three_pm("tzone://Microsoft/Utc", ""),
        ["09:00", "10:00", "10:00"]
    );
}

#[test]
fn a_zone_with_no_known_name_follows_its_own_rules() {
    for id in [
        "Customized Time Zone",
        "(UTC+01:00) Amsterdam, Berlin, Bern, Rom, Stockholm, Wien",
        "EST",
    ] {
        let zones = europe(&id.replace(',', "\\,"));
        assert_eq!(three_pm(id, &zones), ["08:00", "09:00", "08:00"], "{id}");
    }
    let listed = observance(
        "DAYLIGHT",
        "20260329T020000",
        ["+0100", "+0200"],
        "RDATE:20270328T020000",
    ) + &observance(
        "STANDARD",
        "20261025T030000",
        ["+0200", "+0100"],
        "RDATE:20271031T030000",
    );
    let fixed = observance("STANDARD", "16010101T000000", ["+0545", "+0545"], "");
    for (rules, meant) in [
        (listed, ["08:00", "09:00", "08:00"]),
        (fixed, ["03:15", "04:15", "04:15"]),
    ] {
        let zones = format!("BEGIN:VTIMEZONE\nTZID:Ours\n{rules}END:VTIMEZONE\n");
        assert_eq!(three_pm("Ours", &zones), meant);
    }
}

#[test]
fn an_odd_event_is_named_and_the_rest_are_read() {
    let good = "UID:good\nSUMMARY:Fair\nDTSTART;VALUE=DATE:20270706";
    for (odd, why) in [
        ("DTSTART;VALUE=DATE:20270231", "`20270231` is not a date"),
        (
            "DTSTART;TZID=Elsewhere:20270706T130000",
            "`Elsewhere` is not known",
        ),
        (
            "DTSTART;VALUE=DATE:20270706\nRRULE:FREQ=HOURLY",
            "cannot be followed",
        ),
        (
            "DTSTART;VALUE=DATE:20270706\nDTEND;VALUE=DATE:20270701",
            "must end after",
        ),
        (
            "DTSTART;VALUE=DATE:20270706\nBEGIN:VALARM\nEND:VTODO",
            "damaged",
        ),
        ("", "no start"),
    ] {
        let import = read("", &[&format!("UID:odd\nSUMMARY:Odd\n{odd}"), good]);
        let (names, notes) = (
            Vec::from_iter(import.holidays.iter().map(|it| &it.name)),
            import.notes.concat(),
        );
        assert_eq!(names, ["Fair"], "{odd}");
        assert!(
            notes.starts_with("Odd is left out") && notes.contains(why),
            "{notes}"
        );
        assert_eq!(import.uids, ["good"]);
    }
}

#[test]
fn googles_observances_are_told_in_any_language_or_it_is_said_that_they_cannot_be() {
    let event = |uid: &str, description: &str| {
        let event = format!(
            "UID:{uid}\nSUMMARY:Day\nDTSTART;VALUE=DATE:20270214\nDESCRIPTION:{description}"
        );
        let import = read("", &[&event]);
        (import.holidays.len(), import.notes.concat())
    };
    for description in [
        "Gedenktag\\nZum Ausblenden: Google Kalender-Einstellungen > Feiertage",
        "祭日\\nGoogle カレンダーの [設定] で非表示にできます",
    ] {
        let (closures, notes) = event("20270214_abc@google.com", description);
        assert!(
            closures == 0 && notes.contains("it is an observance"),
            "{notes}"
        );
    }
    let (closures, notes) = event("20270214_abc@google.com", "Feiertag");
    assert!(closures == 1 && notes.contains("cannot be told"), "{notes}");
    for own in ["Observance of the fast", "Away day\\nJoin with Google Meet"] {
        assert_eq!(event("abc@google.com", own), (1, String::new()));
    }
}

const OUTLOOK_ZONE: &str = "BEGIN:VTIMEZONE\nTZID:Eastern Standard Time\nBEGIN:STANDARD\nDTSTART:16011104T020000\nTZOFFSETTO:-0500\nEND:STANDARD\n\
    BEGIN:DAYLIGHT\nDTSTART:16010311T020000\nTZOFFSETTO:-0400\nEND:DAYLIGHT\nEND:VTIMEZONE\n";

fn calendar(events: &[&str]) -> String {
    let events: String = events
        .iter()
        .map(|event| format!("BEGIN:VEVENT\nUID:1\n{event}\nEND:VEVENT\n"))
        .collect();
    format!("BEGIN:VCALENDAR\nVERSION:2.0\n{OUTLOOK_ZONE}{events}END:VCALENDAR\n")
        .replace('\n', "\r\n")
}

fn imported(events: &[&str]) -> Result<String, String> {
    let now = now_in("America/New_York");
    let import = read_icalendar(&calendar(events), &now)?;
    let line = |it: &Holiday| {
        format!(
            "{}: {}",
            it.name,
            it.describe(it.next_occurrence(now.datetime()).unwrap())
        )
    };
    Ok(Vec::from_iter(import.holidays.iter().map(line).chain(import.notes)).join(" | "))
}

#[test]
fn events_are_read_as_each_calendar_writes_them() {
    for (event, meant) in [
        (
            "SUMMARY;LANGUAGE=en-us:Spring\\, and\n  all\nDTSTART;VALUE=DATE:20270405\nDTEND;VALUE=DATE:20270410",
            "Spring, and all: Mon 2027-04-05 to Fri 2027-04-09",
        ),
        (
            "DTSTART:20270706T180000Z\nDURATION:PT2H30M",
            "Closed: Tue 2027-07-06 2pm until 4:30pm",
        ),
        (
            "DTSTART;TZID=America/Chicago:20270706T130000\nDTEND;TZID=America/Chicago:20270706T140000",
            "Closed: Tue 2027-07-06 2pm until 3pm",
        ),
        (
            "DTSTART;TZID=\"Eastern Standard Time\":20270706T130000\nDTEND;TZID=\"Eastern Standard Time\":20270706T140000\nBEGIN:VALARM\nDURATION:PT1H\nEND:VALARM",
            "Closed: Tue 2027-07-06 1pm until 2pm",
        ),
        (
            "DTSTART;TZID=Other:20270706T000000\nDTEND;TZID=Other:20270707T000000\nX-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
            "Closed: Tue 2027-07-06",
        ),
        (
            "DTSTART;VALUE=DATE:20201225\nRRULE:FREQ=YEARLY",
            "Closed: Sat 2027-12-25, every year",
        ),
        (
            "DTSTART;VALUE=DATE:20231123\nRRULE:FREQ=YEARLY;BYDAY=TH;BYMONTH=11;BYSETPOS=4",
            "Closed: Thu 2027-11-25, every fourth Thursday of November",
        ),
        (
            "DTSTART;VALUE=DATE:20240527\nRRULE:FREQ=YEARLY;COUNT=5;BYDAY=-1MO;BYMONTH=5",
            "Closed: Mon 2027-05-31 | Closed: Mon 2028-05-29",
        ),
        (
            "DTSTART;TZID=America/New_York:20270305T200000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;INTERVAL=2;UNTIL=20270403T035959Z\nEXDATE:20270320T000000Z",
            "Closed: Fri 2027-03-05 8pm until 9pm | Closed: Fri 2027-04-02 8pm until 9pm",
        ),
        (
            "DTSTART;VALUE=DATE:20270214\nDESCRIPTION:Observance\\nTo hide these, see the settings",
            "Closed is left out: it is an observance, not a public holiday",
        ),
        ("DTSTART;VALUE=DATE:20270214\nSTATUS:CANCELLED", ""),
        ("DTSTART;VALUE=DATE:20260214", ""),
    ] {
        assert_eq!(imported(&[event]).as_deref(), Ok(meant), "{event}");
    }
    let moved = imported(&[
        "DTSTART;VALUE=DATE:20260704\nRRULE:FREQ=YEARLY",
        "RECURRENCE-ID;VALUE=DATE:20270704\nDTSTART;VALUE=DATE:20270705",
    ]);
    assert_eq!(
        moved.unwrap(),
        "Closed: Mon 2027-07-05 | Closed: Tue 2028-07-04 | Closed: Wed 2029-07-04 | Closed is entered up to 2030-01-02; import it again before then"
    );
}

#[test]
fn a_calendar_with_nothing_that_can_be_followed_is_refused() {
    for (event, why) in [
        (
            "SUMMARY:Fair\nDTSTART;VALUE=DATE:20270231",
            "Fair is left out: `20270231` is not a date",
        ),
        ("DTSTART;TZID=Elsewhere:20270706T130000", "is not known"),
        (
            "DTSTART;VALUE=DATE:20270706\nRRULE:FREQ=HOURLY",
            "cannot be followed",
        ),
        (
            "DTSTART;VALUE=DATE:20270706\nDTEND;VALUE=DATE:20270701",
            "must end after",
        ),
        (&"BEGIN:X\n".repeat(100_000), "damaged"),
    ] {
        assert!(imported(&[event]).unwrap_err().contains(why), "{why}");
    }
}

#[test]
fn a_rule_that_the_library_mishandles_is_followed_or_refused() {
    for (rule, meant) in [
        (
            "FREQ=MONTHLY;BYDAY=MO,1FR;COUNT=4",
            Some("01-25 02-01 02-05 02-08"),
        ),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", Some("01-25")),
        (
            "FREQ=WEEKLY;WKST=SU;BYDAY=SU,MO,TU;BYSETPOS=2;COUNT=2",
            Some("01-25 02-01"),
        ),
        ("FREQ=MONTHLY;BYDAY=1stFR", None),
        ("FREQ=WEEKLY;BYDAY=1FR", None),
        ("FREQ=WEEKLY;BYDAY=éx", None),
    ] {
        let (first, last) = (
            jiff::civil::date(2027, 1, 25),
            jiff::civil::date(2030, 1, 1),
        );
        let dates = Recurrence::parse(rule).map(|rule| {
            let dates = rule.dates(first, last).into_iter();
            Vec::from_iter(dates.map(|date| date.strftime("%m-%d").to_string())).join(" ")
        });
        assert_eq!(dates.as_deref(), meant, "{rule}");
    }
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn no_damage_to_a_calendar_panics(at in 0..420usize, cut in 0..30usize, junk in "[-0-9A-Z=;:,é\n]{0,8}") {
        let mut text = calendar(&["DTSTART:20270305T200000Z\nDURATION:P1D\nRRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR;BYSETPOS=1;COUNT=9\nRDATE:20280101"]);
        text.replace_range(at.min(text.len())..(at + cut).min(text.len()), &junk);
        let _either = read_icalendar(&text, &now_in("America/New_York"));
    }
}
