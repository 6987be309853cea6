//! Tests of opening hours, holidays and overrides.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;

const WEEK: &str = "Mon-Fri 9-12:30, 2-5pm; Sat 9-1";

fn at(time: &str) -> ZonedDateTime {
    let time: DateTime = time.parse().unwrap();
    time.in_tz("America/New_York").unwrap()
}

fn site(hours: &str, holidays: Vec<Holiday>) -> Site {
    Site {
        hours: hours.parse().unwrap(),
        holidays: Arc::new(holidays),
        ..Site::default()
    }
}

fn holiday(first: &str, last: &str, repeat: Repeat) -> Holiday {
    Holiday {
        repeat,
        ..Holiday::days("Holiday", first.parse().unwrap(), last.parse().unwrap())
    }
}

fn opening(site: &Site, now: &str) -> String {
    spoken_opening(&site.next_opening(&at(now)).unwrap(), &at(now), "en")
}

#[test]
fn hours_are_read_as_people_write_them() {
    for (written, meant) in [
        (WEEK, "Mon-Fri 9am-12:30pm, 2pm-5pm; Sat 9am-1pm"),
        (
            "Monday to Friday, 8.30 a.m. – 5 p.m., Saturdays 10 till noon, closed Sunday",
            "Mon-Fri 8:30am-5pm; Sat 10am-12pm",
        ),
        (
            "Mon: 0900-1700\r\nTues: closed\r\nWeds & Thurs: 09:00 - 12:00 / 13:00 - 17:30",
            "Mon 9am-5pm; Wed-Thu 9am-12pm, 1pm-5:30pm",
        ),
        (
            "9-5 weekdays, 10-2 weekends",
            "Mon-Fri 9am-5pm; Sat-Sun 10am-2pm",
        ),
        (
            "M-F 9a-5p; Wed 9-1",
            "Mon-Tue 9am-5pm; Wed 9am-1pm; Thu-Fri 9am-5pm",
        ),
        ("Mon 9-12; Mon 2-5", "Mon 9am-12pm, 2pm-5pm"),
        ("Mon 9-11, 2-5", "Mon 9am-11am, 2pm-5pm"),
        ("Fri-Sun 10pm-2", "Fri-Sun 10pm-2am"),
        ("Sat-Mon 22-6", "Mon 10pm-6am; Sat-Sun 10pm-6am"),
        ("Mon-Fri 8-17; Sat 8-10", "Mon-Fri 8am-5pm; Sat 8am-10am"),
        ("Mon 9-17; Sat 1-5", "Mon 9am-5pm; Sat 1pm-5pm"),
        (
            "Mon 10:00-11:00; Tue 00:00-24:00",
            "Mon 10am-11am; Tue 24 hours",
        ),
        ("Mon - 9-5\nTue - 6pm-midnight", "Mon 9am-5pm; Tue 6pm-12am"),
        ("Monday\n9-5\nTuesday\nClosed", "Mon 9am-5pm"),
        ("every day 24 hours", "Mon-Sun 24 hours"),
        ("24/7", "always open"),
    ] {
        let hours: Hours = written
            .parse()
            .unwrap_or_else(|why| panic!("{written}: {why}"));
        assert_eq!(hours.to_string(), meant, "{written}");
        assert_eq!(meant.parse(), Ok(hours), "{meant}");
    }
}

#[test]
fn hours_that_could_mean_two_things_are_refused_with_the_reason() {
    for (written, why) in [
        ("Mon 8-10", "could be 8am-10am or 8am-10pm"),
        ("Fri 9-10pm", "could be 9am-10pm or 9pm-10pm"),
        ("Mon 09:00-05:00", "by day or overnight"),
        ("T 9-5", "tuesday or thursday"),
        ("9-5", "has no days"),
        ("Mon-Fri", "has no times"),
        ("Mon 9", "needs a start and an end"),
        ("Mon 9-25", "not a time"),
        ("Mon 9am-1pm, 12pm-5pm", "in order"),
        ("Mon-Fri 9-5 except Wed", "`except` is not"),
        ("Sun closed", "no day is open"),
        ("", "no day is open"),
    ] {
        let refusal = written.parse::<Hours>().expect_err(written);
        assert!(refusal.contains(why), "{written}: {refusal}");
    }
}

#[test]
fn hours_are_spoken() {
    let hours: Hours = WEEK.parse().unwrap();
    assert!(
        hours
            .spoken("fr")
            .starts_with("du lundi au vendredi de 9 heures à midi 30 et de 14 heures")
    );
    assert!(
        hours
            .spoken("de")
            .ends_with(", und am Samstag von 9 Uhr bis 13 Uhr")
    );
    assert_eq!(
        hours.spoken("en"),
        "Monday to Friday from 9 am to 12:30 pm and from 2 pm to 5 pm, and Saturday from 9 am to 1 pm"
    );
    assert!(
        hours
            .spoken("es")
            .ends_with("y el sábado de las 9 de la mañana a la una de la tarde")
    );
}

#[test]
fn a_day_can_be_split_or_run_past_midnight() {
    let site = site("Mon 9-12, 1-5:30; Sun 10pm-2am", Vec::new());
    let open = |when: &str| site.is_open(&at(&format!("2027-01-{when}")));
    assert!(
        ["04T09:00", "04T17:29", "03T23:00", "04T01:59"]
            .into_iter()
            .all(open)
    );
    assert!(
        !["04T08:59", "04T12:30", "04T17:30", "05T10:00", "03T01:00"]
            .into_iter()
            .any(open)
    );
    assert!(Site::default().is_open(&at("2027-01-03T03:00")));
}

#[test]
fn the_next_opening_steps_over_lunch_weekends_and_holidays() {
    let morning = Holiday {
        until: "2027-01-06T10:30".parse().unwrap(),
        ..holiday("2027-01-06", "2027-01-06", Repeat::Never)
    };
    let site = site(
        WEEK,
        vec![morning, holiday("2025-12-24", "2026-01-02", Repeat::Date)],
    );
    assert_eq!(opening(&site, "2027-01-04T13:00"), "today at 2 pm");
    assert_eq!(opening(&site, "2027-01-04T15:00"), "tomorrow at 9 am");
    assert_eq!(opening(&site, "2027-01-05T18:00"), "tomorrow at 10:30 am");
    assert_eq!(opening(&site, "2027-01-09T13:00"), "on Monday at 9 am");
    assert_eq!(
        opening(&site, "2027-12-23T17:00"),
        "on Monday, January 3 at 9 am"
    );
}

#[test]
fn a_yearly_holiday_keeps_its_date_or_its_weekday() {
    let site = site(
        "always",
        vec![
            holiday("2026-11-26", "2026-11-27", Repeat::Weekday),
            holiday("2026-05-25", "2026-05-25", Repeat::LastWeekday),
            holiday("2028-02-29", "2028-02-29", Repeat::Date),
        ],
    );
    let closed = |date: &str| !site.is_open(&at(&format!("{date}T12:00")));
    assert!(
        ["2027-11-25", "2027-11-26", "2027-05-31", "2032-02-29"]
            .into_iter()
            .all(closed)
    );
    assert!(
        ![
            "2027-11-27",
            "2027-05-24",
            "2029-02-28",
            "2029-03-01",
            "2025-11-27"
        ]
        .into_iter()
        .any(closed)
    );
}

#[test]
fn a_night_that_begins_on_a_holiday_does_not_open() {
    let site = site(
        "daily 10pm-2am",
        vec![holiday("2027-01-08", "2027-01-08", Repeat::Never)],
    );
    assert!(!site.is_open(&at("2027-01-09T01:00")));
    assert_eq!(opening(&site, "2027-01-08T12:00"), "tomorrow at 10 pm");
}

#[test]
fn hours_follow_the_wall_clock_through_daylight_saving() {
    let next = |hours, now| {
        site(hours, Vec::new())
            .next_opening(&at(now))
            .unwrap()
            .timestamp()
            .to_string()
    };
    assert_eq!(
        next("daily 9-5", "2027-03-13T18:00"),
        "2027-03-14T13:00:00Z"
    );
    assert_eq!(
        next("daily 9-5", "2027-11-06T18:00"),
        "2027-11-07T14:00:00Z"
    );
    // The clocks go from 2:00 to 3:00, by when the office is open.
    assert_eq!(
        next("daily 2:30am-6am", "2027-03-13T18:00"),
        "2027-03-14T07:00:00Z"
    );
}

#[test]
fn closing_is_for_the_rest_of_the_working_day_unless_the_next_opening_is_asked_for() {
    let bar = "daily 11am-2pm, 6pm-2am";
    for (hours, now, usual, sooner) in [
        (WEEK, "04T10:00", "05T09:00", Some("04T14:00")),
        (WEEK, "04T06:30", "05T09:00", Some("04T09:00")),
        (WEEK, "04T13:00", "05T09:00", Some("04T14:00")),
        (WEEK, "09T10:00", "11T09:00", None),
        (bar, "04T12:00", "05T11:00", Some("04T18:00")),
        (bar, "04T23:00", "05T11:00", None),
        (bar, "05T01:00", "05T11:00", None),
        (bar, "05T03:00", "06T11:00", Some("05T11:00")),
        ("Mon-Fri 24 hours", "04T10:00", "05T00:00", None),
    ] {
        let at = |time| at(&format!("2027-01-{time}"));
        let ends = site(hours, Vec::new()).reopenings(&at(now));
        assert_eq!(ends, Some((at(usual), sooner.map(at))), "{hours} at {now}");
    }
}

#[test]
fn closing_now_lapses_at_an_opening_and_opening_now_at_midnight() {
    let said = |hours, now, open| {
        let site = site(hours, Vec::new());
        Site {
            overridden: site.override_from(
                &at(now),
                if open {
                    OverrideKind::Open
                } else {
                    OverrideKind::CloseForTheDay
                },
            ),
            ..site
        }
    };
    let closed = said(WEEK, "2027-01-04T15:00", false);
    assert!(!closed.is_open(&at("2027-01-04T16:00")) && closed.is_open(&at("2027-01-05T09:00")));
    assert_eq!(opening(&closed, "2027-01-04T16:00"), "tomorrow at 9 am");
    let open = said(WEEK, "2027-01-04T18:00", true);
    assert!(open.is_open(&at("2027-01-04T23:59")) && !open.is_open(&at("2027-01-05T00:00")));
    assert_eq!(said(WEEK, "2027-01-04T10:00", true).overridden, None);
    assert_eq!(
        opening(
            &said("always", "2027-01-04T10:00", false),
            "2027-01-04T11:00"
        ),
        "tomorrow"
    );
}

#[test]
fn a_working_day_skips_the_days_that_are_closed() {
    let site = site("Mon-Fri 9-5", Vec::new());
    for (came, due) in [
        ("04T15:00", "05T15:00"),
        ("08T15:00", "11T15:00"),
        ("08T20:00", "12T09:00"),
    ] {
        let [came, due] = [came, due].map(|time| at(&format!("2027-01-{time}")));
        assert_eq!(site.working_day_after(&came), Some(due));
    }
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn hours_that_are_accepted_read_back_the_same(text in "((Mon|Tue-Fri|Sun|daily) ([0-9]{1,2}(:30)?(am|pm)?-[0-9]{1,2}(am|pm)?,? |closed |\\PC){1,2};?){1,3}") {
        if let Ok(hours) = text.parse::<Hours>() {
            prop_assert_eq!(hours.to_string().parse(), Ok(hours));
        }
    }

    #[test]
    fn the_next_opening_is_the_first_open_minute_after_a_closed_one(minutes in 0..20_000i64) {
        let half = Holiday { from: "2027-03-10T11:00".parse().unwrap(), ..holiday("2027-03-10", "2027-03-11", Repeat::Never) };
        let site = site("Mon-Thu 9-12:30, 2-5pm; Sat 10pm-4am", vec![half]);
        let now = at("2027-03-06T00:00").saturating_add(minutes.minutes());
        let later = now.series(1.minute()).skip_while(|time| site.is_open(time)).find(|time| site.is_open(time));
        prop_assert_eq!(site.next_opening(&now), later);
    }
}
