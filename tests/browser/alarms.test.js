// Alarms, warnings, approvals and the outbox: the pages show only what the daemon knows to be so.

import assert from "node:assert/strict";
import { spawn, execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { ring, sipLine } from "./phone.js";
import { ROOT, Site, until } from "./site.js";

const HOLD =
  "{ name: front, start: a, nodes: { a: { approve: { question: Refund?, timeout: 10m }, next: b }, b: { hangup: {} } } }";
const MAIL =
  "{ name: front, start: a, nodes: { a: { email: { to: nobody@example.com, subject: Hi, text: Hi }, next: b }, b: { hangup: {} } } }";

async function start(t, flow) {
  const line = await sipLine();
  const site = await Site.start({ flow, line });
  t.after(() => site.stop());
  return { site, line };
}

/** Adds a connection named `mail` to the SMTP peer. */
async function addMail(t, site) {
  const [key, certificate] = ["key.pem", "cert.pem"].map((name) => join(site.folder, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=peer".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", certificate], { stdio: "ignore" });
  const script = join(ROOT, "tests/connect/peers/smtp_server.py");
  const peer = spawn("/usr/bin/python3", [script, "none", certificate, key], { cwd: site.folder });
  t.after(() => peer.kill());
  const [port] = await once(createInterface(peer.stdout), "line");
  site.command(`connections add mail email --host 127.0.0.1 --port ${port} --from desk@example.com`.split(" "));
}

test("an approval leaves the page when the daemon is killed, and does not come back", async (t) => {
  const { site, line } = await start(t, HOLD);
  const page = await site.open("", { user: "desk" });
  await page.getByText("Ready", { exact: true }).waitFor();
  await ring(line);
  await page.getByText("is holding").first().waitFor();
  site.daemon.kill("SIGKILL");
  await once(site.daemon, "exit");
  await page.getByText("Not up to date.").waitFor();
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);

  site.log = "";
  await site.run();
  const again = await site.open("", { user: "desk" });
  await again.getByText("Recent calls").waitFor();
  assert.equal(await again.getByText("Refund?").count(), 0);
});

test("Today says that there is no operator and nobody on call, until there is", async (t) => {
  const { site } = await start(t, HOLD);
  const page = await site.open("", { user: "desk" });
  const warnings = ["There is no operator", "Nobody is on call", "only on the console"].map((it) => page.getByText(it));
  for (const warning of warnings) await warning.waitFor();
  site.command("directory add Ann --extension 201 --role operator,on-call".split(" "));
  site.command("settings set staff.extension 201".split(" "));
  for (const warning of warnings) await warning.waitFor({ state: "detached" });
});

test("refused mail is an alarm on Today, and Send again says what came of it", async (t) => {
  const { site, line } = await start(t, MAIL);
  await addMail(t, site);
  const page = await site.open();
  await page.getByText("Ready", { exact: true }).waitFor();
  await ring(line);
  const alarm = page.locator(".banner", { hasText: "did not get through (SMTP 550)" });
  await alarm.waitFor();

  await page.getByRole("link", { name: "Outbox" }).click();
  await page.getByRole("button", { name: "Send again" }).click();
  await page.getByRole("alert").getByText("Refused: SMTP 550").waitFor();
  site.write("nobody@example.com", "");
  await page.getByRole("button", { name: "Send again" }).click();
  await page.getByText("Sent.", { exact: true }).waitFor();
  await page.getByRole("link", { name: "Today" }).click();
  await page.getByText("Recent calls").waitFor();
  await alarm.waitFor({ state: "detached" });
});

test("the Outbox page follows what is queued and sent, with no press", async (t) => {
  const { site, line } = await start(t, MAIL);
  await addMail(t, site);
  const page = await site.open("outbox");
  await page.getByText("Nothing here").waitFor();
  await until(() => site.log.includes("answering"));
  await ring(line);
  const row = page.getByRole("row", { name: "nobody@example.com" });
  await row.getByText("Refused", { exact: true }).waitFor();
  site.write("nobody@example.com", "");
  site.command(["outbox", "retry", "--refused"]);
  await row.getByText("Sent", { exact: true }).waitFor();
});

test("the alarm of a line that is still down comes back after Clear", async (t) => {
  const { site } = await start(t, HOLD);
  const pbx = createSocket("udp4").bind(0, "127.0.0.1");
  t.after(() => pbx.close());
  pbx.on("message", (request, { port, address }) =>
    pbx.send(String(request).replace(/^.*/, "SIP/2.0 403 Forbidden"), port, address),
  );
  await once(pbx, "listening");
  site.command("connections add pbx login --user 200".split(" "), "secret");
  site.command("settings set sip.login pbx".split(" "));
  site.command(["settings", "set", "sip.server", `127.0.0.1:${pbx.address().port}`]);
  const page = await site.open();
  const alarm = page.locator(".banner", { hasText: "is not being answered" });
  const raisedAt = () => site.command(["alarms", "list"])[0]?.raised_at;
  await alarm.waitFor();
  const first = raisedAt();
  await alarm.getByRole("button", { name: "Clear" }).click();
  await until(() => raisedAt() > first);
  await alarm.waitFor();
});

test("Settings offers only mail servers that exist, and says when an address cannot be used", async (t) => {
  const { site } = await start(t, HOLD);
  const page = await site.open("settings");
  await page.getByLabel("The desk’s email address").fill("desk@example.com");
  await page.keyboard.press("Enter");
  await page.getByText("Saved, but no mail reaches staff").waitFor();

  await addMail(t, site);
  site.command(["connections", "add", "chat", "webhook"], "http://127.0.0.1:9/");
  await page.reload();
  const choice = page.getByLabel("Mail server");
  await choice.waitFor();
  assert.deepEqual(await choice.locator("option").allTextContents(), ["The first (mail)", "mail"]);
});
