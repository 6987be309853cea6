//! Tests of URL rules and escaping, with no network.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{escape, urls};
use tipring_flow::{Rendered, Taint, Template, Var, Vars};

fn text(source: &str, words: &str) -> Rendered {
    let mut vars = Vars::default();
    vars.set("words", Var::new(words, Taint::CALLER));
    vars.set("own", Var::new(words, Taint::default()));
    let template = Template::try_from(source.to_owned()).unwrap();
    template.render(&vars).unwrap()
}

fn url(source: &str, words: &str) -> Option<String> {
    urls::fill(&text(source, words), false).ok()
}

fn body(source: &str, words: &str, content_type: Option<&str>) -> String {
    escape::body(&text(source, words), content_type).0
}

#[test]
fn a_tainted_value_has_no_part_in_the_origin() {
    for source in [
        "{{ words }}",
        "{{ words }}://a.example/",
        "https://{{ words }}/",
        "https://{{ words }}.a.example/",
        "https://a.example{{ words }}",
        "https://a.example:{{ words }}/",
        "https://{{ unset }}/{{ words }}",
        "HTTPS:\\{{ words }}",
    ] {
        assert_eq!(url(source, "1"), None, "{source}");
    }
    let base = "https://a.example:8443/v1";
    assert_eq!(url("{{ own }}/x", base).unwrap(), format!("{base}/x"));
    let own = url("https://a.example/{{ own }}?q={{ own }}", "a/b&c");
    assert_eq!(own.unwrap(), "https://a.example/a/b%26c?q=a%2Fb%26c");
}

#[test]
fn a_value_cannot_step_out_of_its_path() {
    for (source, words) in [
        ("{{ words }}/x", ".."),
        ("{{ words }}", "."),
        (".{{ words }}?a", "."),
    ] {
        assert_eq!(url(&format!("https://a.example/v1/{source}"), words), None);
    }
    assert!(url("https://a.example/?q=/{{ words }}", "..").is_some());
    let path = urls::fill(&text("{{ words }}", "https://b.example/"), true).unwrap();
    let under = urls::under("https://a.example/v1", &path).unwrap();
    assert_eq!(
        under.as_str(),
        "https://a.example/v1/https%3A%2F%2Fb.example%2F"
    );
}

#[test]
fn a_rehearsal_permits_only_loopback() {
    for host in ["127.0.0.1", "127.8.0.1", "[::1]", "::1", "LocalHost"] {
        assert!(urls::permit(host, Some("")).is_ok(), "{host}");
    }
    for host in [
        "a.example",
        "127.0.0.1.example",
        "localhost.example",
        "192.0.2.1",
        "0.0.0.0",
        "",
    ] {
        assert!(urls::permit(host, Some("")).is_err(), "{host}");
        assert!(urls::permit(host, None).is_ok(), "{host}");
    }
}

#[test]
fn a_redirect_cannot_drop_tls_or_turn_inward() {
    let follows = |from, to| urls::redirect(&urls::parse(from).unwrap(), to).is_ok();
    assert!(follows("http://a.example/", "https://b.example/"));
    assert!(!follows("https://a.example/", "http://a.example/"));
    assert!(!follows("http://a.example/", "http://localhost/"));
    assert!(!follows("http://a.example/", "mailto:a@a.example"));
}

#[test]
fn a_raw_body_is_escaped_as_its_type_or_its_opening_says() {
    let bare = |words| body(r#"{"a": {{ words }}}"#, words, None);
    assert_eq!(bare("12"), r#"{"a": 12}"#);
    assert_eq!(bare("007"), r#"{"a": "007"}"#);
    assert_eq!(bare(r#"1, "b": 2"#), r#"{"a": "1, \"b\": 2"}"#);
    assert_eq!(bare(r#"{"b": 2}"#), r#"{"a": "{\"b\": 2}"}"#);
    assert_eq!(body("[{{ words | tojson }}]", "a\"", None), r#"["a\""]"#);
    assert_eq!(
        body("{{ words }}", "a", Some("application/ld+json")),
        "\"a\""
    );
    assert_eq!(
        body("<a b='{{ words }}'/>", "'<&\0", None),
        "<a b='&apos;&lt;&amp; '/>"
    );
    let cdata = body("<a><![CDATA[{{ words }}]]></a>", "]]>", None);
    assert_eq!(cdata, "<a><![CDATA[]]>]]&gt;<![CDATA[]]></a>");
    assert_eq!(
        body("a={{ words }}", "1&b=2", Some(escape::FORM)),
        "a=1%26b%3D2"
    );
    assert_eq!(body("[urgent] {{ words }}", "\"<", None), "[urgent] \"<");
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn any_words_come_back_out_of_json_and_urls(words in r#"[a1é "'\\/?#&=%+.@:{}\n\x00]{1,12}"#) {
        let sent = body(r#"{"a": "\"{{ words }}", "b": ["{{ words }}"]}"#, &words, None);
        let wanted = json!({ "a": format!("\"{words}"), "b": [words] });
        prop_assert_eq!(serde_json::from_str::<Value>(&sent).unwrap(), wanted);

        let url = url("https://a.example/x{{ words }}/y?q={{ words }}", &words).unwrap();
        let url = urls::parse(&url).unwrap();
        prop_assert_eq!(url.host_str(), Some("a.example"));
        prop_assert_eq!(url.path_segments().unwrap().count(), 2);
        prop_assert!(url.query_pairs().eq([("q".into(), words.as_str().into())]));
    }
}
