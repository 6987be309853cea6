//! Tests of MCP tool calls, against a server built on the official SDK.

use serde_json::json;
use tipring_flow::effect::ToolCall;

use super::*;

fn python() -> String {
    let cache = dirs::cache_dir().unwrap();
    format!("{}/tipring-test-peers/bin/python", cache.display())
}

fn with_program() -> Site {
    let (site, python, script) = (Site::new(), python(), peer_script("mcp_server.py"));
    let add = [
        "connections",
        "add",
        "orders",
        "mcp",
        "--secret-env",
        "ORDERS_KEY",
        "--",
    ];
    site.run(&[&add[..], &[&python, &script]].concat(), "orders-key")
        .unwrap();
    site
}

fn tool(name: &str, arguments: Value, timeout_ms: u64) -> ToolCall {
    ToolCall {
        tool: name.into(),
        arguments: Var::new(arguments, Taint::CALLER),
        via: None,
        timeout_ms,
    }
}

fn call(site: &Site, call: &ToolCall) -> EffectResult {
    site.runtime
        .block_on(site.connect.call_tool("call-1", call))
}

fn order(number: &str) -> ToolCall {
    tool("order", json!({ "number": number }), TIMEOUT_MS)
}

#[test]
fn a_program_is_kept_warm_and_started_again_after_a_crash() {
    let site = with_program();
    let first = call(&site, &order(WORDS));
    assert_eq!((first.error, &first.body["number"]), (None, &json!(WORDS)));
    assert_eq!(
        first.body["key"], "****",
        "the program has the key, and cannot show it"
    );
    let failed = call(&site, &order("0"));
    assert_has((failed.error.unwrap(), failed.body), "no such order");
    assert_eq!(
        call(&site, &order("2")).body["process"],
        first.body["process"]
    );

    assert!(
        call(&site, &tool("crash", json!({}), TIMEOUT_MS))
            .error
            .is_some()
    );
    assert_eq!(site.last_item("unknown").shown["to"], "crash");
    site.connect.wake();
    let after = call(&site, &order("3"));
    assert!(after.error.is_none() && after.body["process"] != first.body["process"]);

    site.run_outbox();
    site.tipring("connections remove orders").unwrap();
    let process = format!("/proc/{}", after.body["process"].as_str().unwrap());
    eventually(|| (!std::fs::exists(&process).unwrap()).then_some(()));
}

#[test]
fn a_slow_tool_is_unknown_unless_it_only_reads() {
    let site = with_program();
    assert_eq!(call(&site, &order("1")).error, None);
    assert_has(
        call(&site, &tool("search", json!({}), 500)).error,
        "timed out",
    );
    eventually(|| {
        call(&site, &tool("search", json!({}), 500))
            .error
            .filter(|it| it.contains("a moment ago"))
    });
    site.connect.wake();
    assert_has(
        call(&site, &tool("book", json!({}), 2000)).error,
        "timed out",
    );
    assert_eq!(site.last_item("unknown").shown["to"], "book");
    assert_eq!(site.store.outbox().unwrap().len(), 1);
}

#[test]
fn a_server_is_reached_over_http_with_its_token() {
    let mut peer =
        Peer::start(Command::new(python()).args([&peer_script("mcp_server.py"), "http"]));
    let connection = format!(
        "orders mcp --url http://127.0.0.1:{}/mcp --bearer",
        peer.line()
    );
    let site = Site::sending();
    site.add(&connection, "wrong-token");
    assert_has(site.tipring("connections test orders"), "401");
    site.add(&connection, "orders-token");
    assert_has(
        site.tipring("connections test orders"),
        "tools: order, book",
    );
    assert_eq!(call(&site, &order("7")).body["number"], "7");
    let mut secret = order(PIN);
    secret.arguments.taint = SECRET;
    site.post(Outgoing::Tool(secret)).unwrap();
    site.last_item("sent");
    site.assert_nowhere(PIN);
    drop(peer);
    site.post(Outgoing::Tool(order("8"))).unwrap();
    assert_has(site.last_item("waiting").note, "cannot reach");
}

#[test]
fn a_program_that_cannot_run_is_named_and_a_rehearsal_runs_none() {
    let mut site = Site::new();
    site.add("orders mcp -- ./absent", "");
    assert_has(call(&site, &order("1")).error, "cannot run");
    site.connect = Connect::new(site.store.clone()).loopback_only("script it");
    assert_has(call(&site, &order("1")).error, "starts no MCP program");
}
