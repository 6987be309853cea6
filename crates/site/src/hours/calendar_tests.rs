use super::tests::at;
use super::*;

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
    let now = at("2027-01-02T12:00").in_tz("America/Chicago").unwrap();
    read_icalendar(&text, &now).unwrap()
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
