// The API's statuses and typed requests, tokens, sessions, limits and TLS.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { PASSWORD, Site, until } from "./site.js";

let site, tokens;
before(async () => {
  site = await Site.start();
  const token = (role) => [role, site.command(["tokens", "add", role, "--user", "admin", "--role", role])[0].token];
  tokens = Object.fromEntries(["admin", "desk"].map(token));
});
after(() => site.stop());

/** A request with whatever headers a test wants, which `fetch` would not send. */
async function request(path, body, { url = site.url, ...options } = {}) {
  const sent = (url.startsWith("https") ? https : http).request(url + path, {
    method: "POST",
    agent: false,
    ...options,
  });
  sent.end(typeof body === "object" ? JSON.stringify(body) : body);
  const [response] = await once(sent, "response");
  const text = Buffer.concat(await response.toArray()).toString();
  return { status: response.statusCode, headers: response.headers, text, json: () => JSON.parse(text) };
}

const run = (role, body, query = "") =>
  request(`/api/run${query}`, body, { headers: { Authorization: `Bearer ${tokens[role]}` } });
const logIn = (name, password, options) =>
  request("/api/session", { name, password }, { headers: { "Content-Type": "application/json" }, ...options });
const cookieOf = (response) => response.headers["set-cookie"][0].split(";")[0];
const withCookie = (Cookie, headers = { Origin: site.url }) =>
  request("/api/run", "calls list", { headers: { Cookie, ...headers } });

test("the API gives each kind of failure its status", async () => {
  for (const [role, body, status] of [
    ["desk", "calls list --last 1", 200],
    ["desk", "calls --help", 200],
    ["desk", "calls lisst", 400],
    ["desk", "calls show 'open", 400],
    ["desk", "{", 400],
    ["nobody", "calls list", 401],
    ["desk", "settings set site.name Acme", 403],
    ["admin", "settings set site.name Acme", 200],
    ["desk", "say Hello --voice other", 403],
    ["admin", "models pull", 403],
    ["desk", "calls show none", 422],
    ["desk", `calls export ${join(site.folder, "calls.csv")}`, 422],
    ["admin", "users remove admin", 422],
    ["desk", `say ${"a".repeat(2001)} --words`, 422],
    ["admin", "say Hello --words --voice /voices/ana", 422],
  ]) {
    const response = await run(role, body);
    assert.equal(response.status, status, `${body}: ${response.text}`);
    assert(response.json()[status === 200 ? "items" : "error"]);
  }
  const mail = "connections add mail email --host localhost --from desk@example.com";
  assert.match((await run("admin", `${mail} --ca-file ${join(site.folder, "ca.pem")}`)).text, /own shell/);
  const headers = { Authorization: `Bearer ${tokens.desk}`, "Content-Length": 40 << 20 };
  assert.equal((await request("/api/run", "", { headers })).status, 413);
  assert.equal((await logIn("desk", "x".repeat(5000))).status, 413);
});

const typed = (role, command, fields) =>
  request("/api/command", { command, fields }, { headers: { Authorization: `Bearer ${tokens[role]}` } });

test("a typed request has a command line's checks, and its errors name the field and no flag", async () => {
  const mail = { name: "mail", host: "localhost", from: "desk@example.com" };
  for (const [role, command, fields, kind, field, message] of [
    ["nobody", "status", {}, "forbidden", null, /log in/],
    ["desk", "users list", {}, "forbidden", null, /only an administrator/],
    ["admin", "models pull", {}, "forbidden", null, /own shell/],
    ["admin", "settings set", { key: "models.llm", value: "x" }, "forbidden", null, /own shell/],
    ["admin", "users", {}, "invalid", null, /no command/],
    ["admin", "users list", { nmae: "ana" }, "invalid", "nmae", /has no field/],
    ["admin", "users remove", {}, "invalid", "name", /is needed/],
    ["admin", "users remove", { name: ["ana", "ben"] }, "invalid", "name", /wrong type/],
    ["admin", "settings set", { value: "Acme" }, "invalid", "key", /is needed/],
    ["admin", "users add", { name: "ana", role: "boss" }, "invalid", "role", /not one of: desk, admin/],
    ["admin", "flow list", { per_page: 5000 }, "invalid", "per_page", /1000/],
    ["admin", "connections add slack", { name: "-x" }, "invalid", "name", /hyphen/],
    ["admin", "connections add email", { ...mail, host: "localhost:25" }, "refused", "host", /bare name/],
    ["admin", "connections add email", { ...mail, user: "desk" }, "refused", "secret_file", /password is needed/],
    ["admin", "users remove", { name: "--help" }, "refused", null, /^there is no user `--help`$/],
  ]) {
    const error = (await typed(role, command, fields)).json();
    assert.deepEqual([error.kind, error.field], [kind, field], `${command}: ${JSON.stringify(error)}`);
    assert.match(error.message, message);
    assert.doesNotMatch(error.message, / --|`tipring /);
  }
  assert.match((await run("admin", "users remove ana")).json().error, /; `tipring users list` shows them$/);
});

test("a typed request has a command line's defaults, and its notes come apart from its items", async () => {
  await typed("admin", "tokens add", { name: "plain", user: "admin", role: null });
  assert.equal(site.command(["tokens", "list"]).find((it) => it.name === "plain").role, "desk");
  await typed("desk", "callers block", { number: "2025550199" });
  const { items, notes } = (await typed("desk", "callers remove", { number: "2025550199" })).json();
  assert.deepEqual([items, notes], [[], ["removed 2025550199"]]);
});

test("files go in and out with a command", async () => {
  const files = { "in.csv": Buffer.from("id,item\n7,hat\n").toString("base64") };
  assert.equal((await run("admin", { command: ["tables", "import", "orders", "in.csv"], files })).status, 200);
  assert.deepEqual((await run("admin", "tables show orders")).json().items, [{ id: "7", item: "hat" }]);
  assert.equal((await run("admin", "tables export orders out.csv", "?file=out.csv")).text, "\ufeffid,item\n7,hat\n");
});

test("a token is stored hashed, and stops when it is revoked", async () => {
  [{ token: tokens.brief }] = site.command(["tokens", "add", "brief", "--user", "desk"]);
  assert.equal((await run("brief", "status")).status, 200);
  for (const name of readdirSync(site.data).filter((name) => name.includes(".db"))) {
    const bytes = readFileSync(join(site.data, name));
    assert(!bytes.includes(tokens.brief) && !bytes.includes(PASSWORD), name);
  }
  site.command(["tokens", "remove", "brief"]);
  assert.equal((await run("brief", "status")).status, 401);
});

test("a session works only from the console's own pages, and ends with its password", async () => {
  site.command(["users", "add", "weekend"], PASSWORD);
  const response = await logIn("Weekend", PASSWORD);
  assert.match(response.headers["set-cookie"][0], /HttpOnly; SameSite=Strict/);
  const [cookie, foreign] = [cookieOf(response), `other.test:${new URL(site.url).port}`];
  assert.equal((await withCookie(cookie)).status, 200);
  for (const headers of [{}, { Origin: "null" }, { Origin: "http://127.0.0.1" }]) {
    assert.equal((await withCookie(cookie, headers)).status, 403);
  }
  assert.equal((await withCookie(cookie, { Host: foreign, Origin: `http://${foreign}` })).status, 421);
  site.command(["users", "password", "weekend"], PASSWORD);
  assert.equal((await withCookie(cookie)).status, 401);
});

test("wrong passwords slow their source, and no other", async () => {
  const stranger = { localAddress: "127.0.0.2" };
  const tries = await Promise.all(Array.from({ length: 8 }, () => logIn("desk", "not the password", stranger)));
  assert.deepEqual(tries.map((it) => it.status).sort(), [401, 401, 401, 401, 401, 429, 429, 429]);
  assert(tries.some((it) => it.headers["retry-after"] > 0));
  assert.equal((await logIn("desk", PASSWORD)).status, 200);
});

test("one source cannot take every connection", async () => {
  const options = { port: new URL(site.url).port, host: "127.0.0.1", localAddress: "127.0.0.3" };
  const sockets = Array.from({ length: 140 }, () =>
    connect(options)
      .resume()
      .on("error", () => {}),
  );
  await until(() => sockets.filter((socket) => socket.closed).length >= 108);
  assert.equal((await run("desk", "status")).status, 200);
  sockets.forEach((socket) => socket.destroy());
});

test("an administrator adds a user, who sees only the desk's pages and is put out on removal", async () => {
  const admin = await site.open("users");
  await admin.getByRole("button", { name: "Add a user" }).click();
  await admin.getByLabel("Name").fill("evening");
  await admin.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await admin.getByLabel("The same again").fill(PASSWORD);
  await admin.keyboard.press("Enter");
  const row = admin.getByRole("row", { name: "evening" });
  await row.waitFor();

  const desk = await site.open("users", { user: "evening" });
  await desk.getByText("This page is for administrators").waitFor();
  assert.equal(await desk.getByRole("link", { name: "Users" }).count(), 0);
  const status = (body) =>
    desk.evaluate(async (body) => (await fetch("api/run", { method: "POST", body })).status, body);
  assert.deepEqual([await status("calls list"), await status("users list")], [200, 403]);

  await row.getByRole("button", { name: "Remove" }).click();
  await admin.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await row.waitFor({ state: "detached" });
  assert.equal(await status("calls list"), 401);
});

test("for the LAN the console moves to TLS, with its own certificate or the site's", async () => {
  const [plain, stored] = [site.url, (name) => new X509Certificate(readFileSync(name))];
  assert.equal((await run("admin", "settings set web.lan true")).status, 200);
  await until(() => site.url !== plain);
  const selfSigned = stored(join(site.data, "web-self-signed.pem"));
  assert.equal(site.command(["web", "show"])[0].fingerprint, selfSigned.fingerprint256);
  const response = await logIn("desk", PASSWORD, { ca: String(selfSigned) });
  assert.match(response.headers["set-cookie"][0], /Secure/);
  await assert.rejects(logIn("desk", PASSWORD, { url: plain }), { code: "ECONNREFUSED" });
  assert.match((await logIn("desk", PASSWORD, { url: site.url.replace("https", "http") })).text, /Put https/);
  await site.open("", { user: "desk", ignoreHTTPSErrors: true });

  const [chain, key] = ["chain.pem", "key.pem"].map((name) => join(site.folder, name));
  const made = [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-subj",
    "/CN=desk",
    "-addext",
    "subjectAltName=IP:127.0.0.1",
  ];
  execFileSync("openssl", [...made, "-out", chain, "-keyout", key], { stdio: "pipe" });
  assert.throws(
    () => site.command(["web", "certificate", chain, join(site.data, "web-self-signed.pem")]),
    /does not belong/,
  );
  site.command(["web", "certificate", chain, key]);
  await until(() => site.log.includes(stored(chain).fingerprint256));
  assert.equal((await logIn("desk", PASSWORD, { ca: String(stored(chain)) })).status, 200);
});

test("a port that is taken is an alarm, and the daemon goes on", async (t) => {
  const [other, taken] = [new Site(), createServer().listen(0, "127.0.0.1").unref()];
  t.after(() => other.stop());
  await once(taken, "listening");
  await other.run([], { web: ["--web", `127.0.0.1:${taken.address().port}`], ready: "not available" });
  const [status] = other.command(["status"]);
  assert(status.running && status.alarms.some((alarm) => alarm.key === "web console"));
});
