//! A country's numbering plan, from the libphonenumber data in the `phonenumber` crate.
//!
//! The crate's own `parse` is not used. It compiles patterns as it meets them, which would be
//! during a call, and it takes the home trunk prefix off foreign numbers: in the US, +49 151… becomes +49 51….

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use phonenumber::metadata::{DATABASE, Descriptor};
use phonenumber::{Metadata, Type};
use regex::bytes::{Regex, RegexBuilder};

use tipring_signal::Country;

/// Within calling code 1, these are charged as one country.
const UNITED_STATES_AND_CANADA: [&str; 7] = ["US", "CA", "AS", "GU", "MP", "PR", "VI"];
/// North American premium and carriers' codes, which the data does not list.
const COSTLY_AREA_CODES: &str = "700|976|[0-9]{3}976";
/// With fewer digits, a number that lacks its trunk prefix is taken for a local one.
const SHORTEST_WITHOUT_TRUNK: usize = 8;

/// How numbers are written and dialled in one country.
pub struct NumberingPlan {
    pub calling_code: String,
    /// What is dialled before a national number, if anything.
    pub trunk_prefix: &'static str,
    /// What is dialled before a foreign one. `None` where that depends on the carrier.
    pub exit_code: Option<&'static str>,
    any_exit_code: Regex,
    /// These four match a national number without its trunk prefix.
    complete: Regex,
    mobile: Regex,
    fixed_line: Regex,
    costly: Regex,
    /// Landlines and mobiles look alike, and so do several countries' numbers.
    is_north_american: bool,
}

/// A regular expression that is anchored at the start.
fn prefix_regex(pattern: &str) -> Regex {
    RegexBuilder::new(&format!("^(?:{pattern})"))
        .unicode(false)
        .ignore_whitespace(true)
        .build()
        .expect("every country's patterns are tested")
}

fn pattern(descriptor: &Descriptor) -> String {
    format!("(?:{})$", descriptor.national_number().as_str())
}

/// A pattern for the numbers of these kinds.
fn of_kinds(data: &Metadata, kinds: &[Type]) -> String {
    let known = kinds
        .iter()
        .filter_map(|kind| data.descriptors().get(*kind));
    Vec::from_iter(known.map(pattern).chain(["$".to_owned()])).join("|")
}

impl NumberingPlan {
    /// The first use reads the data, so the daemon asks for its plan before it answers.
    /// With no country, numbers are read as North American.
    pub fn of(country: Country) -> &'static NumberingPlan {
        static PLANS: LazyLock<Mutex<HashMap<Country, &'static NumberingPlan>>> =
            LazyLock::new(Mutex::default);
        let mut plans = PLANS.lock().unwrap_or_else(PoisonError::into_inner);
        plans.entry(country).or_insert_with(|| {
            let id = country.code().as_deref().unwrap_or("us").to_uppercase();
            let data = DATABASE.by_id(&id).expect("every country is tested");
            Box::leak(Box::new(NumberingPlan::new(data)))
        })
    }

    fn new(data: &'static Metadata) -> NumberingPlan {
        use Type::{Pager, PersonalNumber, PremiumRate, SharedCost, Uan, Voicemail};
        let exit_codes = data.international_prefix().map_or("00", |it| it.as_str());
        let is_plain = |code: &&str| code.bytes().all(|byte| byte.is_ascii_digit());
        let is_north_american = UNITED_STATES_AND_CANADA.contains(&data.id());
        let kinds = [
            PremiumRate,
            SharedCost,
            PersonalNumber,
            Pager,
            Uan,
            Voicemail,
        ];
        let mut costly = vec![of_kinds(data, &kinds)];
        if is_north_american {
            let neighbours = DATABASE.by_code(&1).into_iter().flatten();
            let abroad = neighbours.filter(|it| !UNITED_STATES_AND_CANADA.contains(&it.id()));
            costly.extend(abroad.filter_map(|it| Some(it.leading_digits()?.as_str().to_owned())));
            costly.extend(DATABASE.by_id("US").map(|us| of_kinds(us, &kinds)));
            costly.push(COSTLY_AREA_CODES.to_owned());
        }
        let preferred = data.preferred_international_prefix();
        NumberingPlan {
            calling_code: data.country_code().to_string(),
            trunk_prefix: data.national_prefix().unwrap_or_default(),
            exit_code: preferred
                .filter(is_plain)
                .or(Some(exit_codes).filter(is_plain)),
            // People write `00` wherever they are.
            any_exit_code: prefix_regex(&format!("(?:{exit_codes})[1-9]|00[1-9]")),
            complete: prefix_regex(&pattern(data.descriptors().general())),
            mobile: prefix_regex(&of_kinds(data, &[Type::Mobile])),
            fixed_line: prefix_regex(&of_kinds(data, &[Type::FixedLine])),
            costly: prefix_regex(&costly.join("|")),
            is_north_american,
        }
    }

    fn is_complete(&self, significant: &str) -> bool {
        self.complete.is_match(significant.as_bytes())
    }

    /// What follows a `+` or an exit code.
    pub fn international<'a>(&self, keys: &'a str) -> Option<&'a str> {
        let after_exit_code = || Some(&keys[self.any_exit_code.find(keys.as_bytes())?.end() - 1..]);
        keys.strip_prefix('+').or_else(after_exit_code)
    }

    pub fn without_trunk<'a>(&self, digits: &'a str) -> &'a str {
        digits.strip_prefix(self.trunk_prefix).unwrap_or(digits)
    }

    /// The national significant number, if these keys are a complete number of this country.
    pub fn national_number<'a>(&self, keys: &'a str) -> Option<&'a str> {
        let after_code = |digits: &'a str| {
            let rest = digits.strip_prefix(&self.calling_code)?;
            // As in `+44 020 7946 0018`.
            [rest, self.without_trunk(rest)]
                .into_iter()
                .find(|it| self.is_complete(it))
        };
        if let Some(digits) = self.international(keys) {
            return after_code(digits);
        }
        let after_trunk = keys
            .strip_prefix(self.trunk_prefix)
            .filter(|it| self.is_complete(it));
        let bare =
            Some(keys).filter(|it| it.len() >= SHORTEST_WITHOUT_TRUNK && self.is_complete(it));
        // Some networks leave out the `+`. Only a long number is surely one of those.
        let surely_with_code = after_code(keys).filter(|_| keys.len() > 11);
        surely_with_code
            .or(after_trunk)
            .or(bare)
            .or(after_code(keys))
    }

    /// Whether a significant number is an ordinary one that can take a text.
    pub fn is_mobile(&self, significant: &str) -> bool {
        let is = |kind: &Regex, number: &str| kind.is_match(number.as_bytes());
        // Ranges are allocated faster than the data is updated, so a new one is judged by its neighbours.
        let is_among_mobiles = || {
            let (start, rest) = significant.split_at(significant.len().min(3));
            let mut neighbours =
                (0..10).map(|digit| start.to_owned() + &digit.to_string().repeat(rest.len()));
            !is(&self.fixed_line, significant) && neighbours.any(|it| is(&self.mobile, &it))
        };
        !is(&self.costly, significant)
            && (self.is_north_american || is(&self.mobile, significant) || is_among_mobiles())
    }

    /// What is dialled before a significant number. Service numbers such as Ireland's 1800 take nothing.
    pub fn prefix_for(&self, significant: &str) -> &'static str {
        let is_line = [&self.fixed_line, &self.mobile]
            .iter()
            .any(|kind| kind.is_match(significant.as_bytes()));
        match significant.starts_with('1') && !is_line && self.is_complete(significant) {
            true => "",
            false => self.trunk_prefix,
        }
    }

    /// Whether keys are a North American number without its area code.
    pub fn is_local(&self, keys: &str) -> bool {
        self.is_north_american
            && self
                .national_number(&format!("200{keys}"))
                .is_some_and(|it| self.is_mobile(it))
            && !keys.starts_with(['0', '1'])
    }
}
