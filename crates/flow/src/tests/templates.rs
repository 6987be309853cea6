//! Tests of templates: their syntax, their limits, and the taint of what they make.

use serde_json::json;

use super::*;

fn vars() -> Vars {
    let mut vars = Vars::default();
    let mut pin = Var::new("4821", Taint::CALLER);
    pin.taint.secret = true;
    vars.set("pin", pin);
    vars.set_from_caller("name", "{{ pin }}");
    vars.set_plain("slots", json!([{ "at": "9" }, { "at": "10" }]));
    vars.set_from_caller("caller.number", "555");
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
        let template = Template::try_from(source.to_owned()).unwrap();
        assert!(template.evaluate(&vars()).unwrap().taint.secret, "{source}");
    }
}

#[test]
fn output_and_work_are_limited() {
    let error = |source| render(source).unwrap_err().to_string();
    assert!(error("{% for n in range(9999) %}{{ 'x' * 999 }}{% endfor %}").contains("256 KB"));
    let nested = "{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}";
    assert!(error(nested).contains("steps"));
}

#[test]
fn long_chains_and_deep_values_do_not_overflow_the_stack() {
    let elifs = "{{ elif false }}".repeat(5_000);
    let sum = |terms| format!("{{{{ '}}}}' ~ (n{}) }}}}", "+1".repeat(terms));
    let chain = format!(
        "{{{{ if false }}}}{elifs}{{{{ else }}}}{}{{{{ end }}}}",
        sum(2_000)
    );
    let chain = format!("{{% with n = 1 %}}{chain}{{% endwith %}}");
    assert_eq!(render(&chain).unwrap().text(), "}}2001");
    assert!(render(&sum(60_000)).is_err());
    let nested =
        "{% set n = namespace(x=1) %}{% for _ in range(15000) %}{% set n.x = [n.x] %}{% endfor %}";
    assert!(render(&format!("{nested}{{{{ n.x }}}}")).is_ok());
    assert!(render("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}").is_err());
}
