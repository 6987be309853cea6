use serde_json::json;

use super::*;

fn vars() -> Vars {
    let mut vars = Vars::default();
    vars.set("name", Var::new("{{ pin }}", Taint::CALLER));
    vars.set(
        "pin",
        Var::new(
            "4821",
            Taint {
                secret: true,
                ..Taint::CALLER
            },
        ),
    );
    vars.set(
        "slots",
        Var::new(json!([{ "at": "9" }, { "at": "10" }]), Taint::default()),
    );
    vars.set("caller.number", Var::new("555", Taint::CALLER));
    vars
}

fn render(source: &str) -> Result<Rendered, TemplateError> {
    Template::try_from(source.to_owned())?.render(&vars())
}

#[test]
fn every_spelling_of_a_variable_works_and_what_is_unset_is_empty() {
    let text = render(
        "{{slots[0].at}} {{ vars.slots[1].at }} {{ variables.slots | length }} {{ caller.number }} [{{ no.such.thing }}{{ caller.name }}]",
    );
    assert_eq!(text.unwrap().text(), "9 10 2 555 []");
}

#[test]
fn blocks_may_be_written_in_double_braces() {
    let source = "{{ if variables.nobody }}A{{ else if slots }}{{ for slot in slots }}{{ slot.at }};{{ end }}{{ else }}C{{ end }}";
    assert_eq!(render(source).unwrap().text(), "9;10;");
}

#[test]
fn a_callers_words_are_not_a_template() {
    assert_eq!(render("Hi {{ name }}").unwrap().masked(), "Hi {{ pin }}");
}

#[test]
fn whatever_is_made_from_a_secret_is_secret() {
    assert_eq!(
        render("{{ pin[:2] }} for {{ caller.number }}")
            .unwrap()
            .masked(),
        "**** for 555"
    );
    for source in [
        "{% set copy = pin %}{{ 1 }}{{ copy }}",
        "{{ vars }}",
        "{{ vars['p' ~ 'in'] }}",
        "{% if pin == '4821' %}4821{% endif %}",
    ] {
        assert!(
            !render(source).unwrap().masked().contains("4821"),
            "{source}"
        );
        assert!(
            Template::try_from(source.to_owned())
                .unwrap()
                .evaluate(&vars())
                .unwrap()
                .taint
                .secret,
            "{source}"
        );
    }
}

#[test]
fn output_and_work_are_limited() {
    assert!(
        render("{% for n in range(9999) %}{{ 'x' * 999 }}{% endfor %}")
            .unwrap_err()
            .to_string()
            .contains("256 KB")
    );
    assert!(
        render("{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}")
            .unwrap_err()
            .to_string()
            .contains("steps")
    );
}
