//! Tests of dates and times, and the words that rule them out or leave them open.

use super::*;

#[test]
fn dates_are_named_counted_or_given_in_figures() {
    reads(
        &expect(Date),
        "the third of March => 2027-03-03
        January 2nd => 2028-01-02
        March 3rd, sorry, the 4th => 2027-03-04
        tomorrow at 5 pm => 2027-01-05
        Friday => 2027-01-08
        next Tuesday => 2027-01-12
        not Tuesday, Wednesday => 2027-01-06
        a week from Friday => 2027-01-15
        in three days => 2027-01-07
        the 15th => 2027-01-15
        2027-02-01 => 2027-02-01
        two weeks before May 13th => 2027-04-29
        in a month and 2 days => 2027-02-06
        Friday for two days => 2027-01-08
        a table for 6 on the 7th => 2027-01-07
        Saturday at quarter past 5 => 2027-01-09
        Friday in two weeks => 2027-01-22
        Christmas Eve => 2027-12-24
        two days after Easter => -
        February 30th => -
        March 1985 => -",
    );
    let birth = Expect {
        prefer: Prefer::Past,
        ..expect(Date)
    };
    reads(
        &birth,
        "July twenty first nineteen oh five => 1905-07-21
        four eighteen eighty three => 1983-04-18
        418-83 => 1983-04-18
        O-C-T-O-B-R 9, 1971 => 1971-10-09
        28th 1996 => -
        25/12/2001 => 2001-12-25
        Friday => 2027-01-01",
    );
    reads(
        &Expect {
            country: tipring_signal::Country::Gb,
            ..birth
        },
        "4/5/83 => 1983-05-04",
    );
}

#[test]
fn times_default_to_office_hours() {
    reads(
        &expect(Time),
        "half past two => 14:30
        quarter to one => 12:45
        nine oh five => 09:05
        At 7.15 p.m. => 19:15
        12 am => 00:00
        twelve noon => 12:00
        fourteen hundred => 14:00
        3 pm, sorry, 4 => 16:00
        for 2 people at 10 => 10:00
        2027/01/05 1:00 PM => 13:00
        in half an hour => 10:35
        an hour and a half from now => 11:35
        for two hours => -
        25:00 => -",
    );
}

#[test]
fn what_is_ruled_out_is_not_the_day_or_the_time() {
    reads(
        &expect(Date),
        "any day but Friday => -
        tomorrow doesn't work => -
        Friday, March 5th is no good. => -
        Tomorrow morning won't really work, how about Friday? => 2027-01-08
        I can't do Tuesday, Friday works => 2027-01-08
        I can't make it tomorrow but Friday is fine => 2027-01-08
        Friday instead of tomorrow => 2027-01-08
        Friday is fine but tomorrow isn't good => 2027-01-08
        I can't come until Friday => 2027-01-08
        Friday is no problem => 2027-01-08
        Friday, any time but three => 2027-01-08
        Tomorrow, my heater doesn't work => 2027-01-05",
    );
    reads(
        &expect(Time),
        "any time except 3 => -
        anything but 3 p.m. => -
        three doesn't work => -
        3 p.m. is too late, make it two => 14:00
        three, if that works => 15:00",
    );
}

#[test]
fn qualifiers_move_a_day_or_a_time_or_leave_it_open() {
    reads(
        &expect(Date),
        "the last Friday in March => 2027-03-26
        the first Monday of next month => 2027-02-01
        the second Tuesday of March 2028 => 2028-03-14
        the first Friday of the month => 2027-02-05
        the fifth Monday in February => -
        the day before Christmas => 2027-12-24
        the day after tomorrow => 2027-01-06
        day after tomorrow => 2027-01-06
        the Friday after the 15th => 2027-01-22
        the Monday after next => 2027-01-18
        the Friday after Easter => -
        after the 15th => -
        any day before March 3rd please => -
        on or after the 15th => -
        Friday after 3 => 2027-01-08
        after lunch tomorrow => 2027-01-05
        Friday or Monday => -
        Tuesday, no, March 3rd or 4th => -
        Friday at 3 or 4 => 2027-01-08",
    );
    reads(
        &expect(Time),
        "half an hour before noon => 11:30
        an hour and a half after 2 pm => 15:30
        ten minutes before three => 14:50
        two or three => -
        three or so => 15:00",
    );
}

#[test]
fn a_limit_or_a_range_is_no_value() {
    reads(
        &expect(Time),
        "not before three => -
        after 3:30 => -
        some time before half past two => -
        no later than noon => -
        3 pm or later => -
        three o'clock at the earliest => -
        between two and four => -
        two to four => -
        from ten to twelve => -
        two thirty until four => -
        2pm-4pm => -
        10-12 => -
        not at three => -
        not three thirty => -
        after two, no, make it three => 15:00
        three, after lunch => 15:00
        the day after tomorrow at three => 15:00
        twenty after two => 14:20
        ten to three => 14:50",
    );
    reads(
        &expect(Date),
        "not on Monday => -
        not next Monday => -
        not March third => -
        not before Friday => -
        no later than Friday => -
        neither Monday nor Tuesday => -
        any day after tomorrow => -
        Friday at the earliest => -
        March 3rd or later => -
        Monday to Wednesday => -
        Monday-Wednesday => -
        between the 3rd and the 5th => -
        March 3 to 5 => -
        not Monday Tuesday => 2027-01-05
        not until Friday => 2027-01-08
        Friday, not before three => 2027-01-08
        Friday at 3 or later => 2027-01-08
        Friday after ten fifteen => 2027-01-08
        Friday from 2 to 4 => 2027-01-08
        Friday between two and four => 2027-01-08",
    );
    reads(
        &expect(Number),
        "five or six => -
        five or six people => -
        4-5 => -
        between ten and twenty => -
        at least five => -
        ten people or more => -
        five or so => 5",
    );
    for (kind, said) in [(Time, "By 3 pm."), (Date, "By Friday.")] {
        let heard = Recognition {
            confidence: 0.9,
            ..Recognition::typed(said)
        };
        let reading = expect(kind).read(&heard);
        assert!(reading.value.is_some() && !reading.sure, "{said}");
    }
}
