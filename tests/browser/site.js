// A daemon on a folder of its own, and Chromium to use its console.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PASSWORD = "correct horse battery";
const PROGRAM = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/tipring");
const PATIENCE_MS = 60_000;

/** Gives what `check` gives, once that is something. */
export async function until(check, what = check) {
  for (const began = Date.now(); Date.now() - began < PATIENCE_MS; await sleep(25)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${what}`);
}

export class Site {
  folder = mkdtempSync(join(tmpdir(), "tipring-"));
  data = join(this.folder, "data");
  log = "";
  /** Uncaught errors and breaches of the content security policy, which fail `stop`. */
  faults = [];

  /** A running site, with the users `admin` and `desk`. `flow` is YAML. */
  static async start({ flow, line } = {}) {
    const site = new Site();
    for (const role of ["admin", "desk"]) site.command(["users", "add", role, "--role", role], PASSWORD);
    await site.run([...(line ? ["--line", line] : []), ...(flow ? ["--flow", site.write("flow.yaml", flow)] : [])]);
    return site;
  }

  /** Gives the file's path. */
  write(name, content) {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  /** Runs a command in the box's shell, and gives its items. */
  command(words, input = "") {
    const output = execFileSync(PROGRAM, ["--data", this.data, "--json", ...words], {
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
    return output
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** Starts the daemon, and waits until it has logged `ready`. */
  async run(options = [], { web = ["--web", "127.0.0.1:0"], ready = "web console is at" } = {}) {
    this.daemon = spawn(PROGRAM, ["run", "--data", this.data, ...web, ...options], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.daemon.stderr.on("data", (text) => (this.log += text));
    await until(() => {
      assert.equal(this.daemon.exitCode, null, this.log);
      return this.log.includes(ready);
    });
  }

  /** Where the console now is. */
  get url() {
    return [...this.log.matchAll(/web console is at (https?:[/\d.:]+)/g)].at(-1)[1];
  }

  /** A new browser window at `#/path`, logged in unless `user` is null. */
  async open(path = "", { user = "admin", ...options } = {}) {
    this.browser ??= await launch();
    const context = await this.browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    // With TIPRING_WEB set, a change to the pages needs no build.
    if (process.env.TIPRING_WEB) {
      await context.route(/\.(js|css)$/, (route) =>
        route.fulfill({ path: join(ROOT, "web", new URL(route.request().url()).pathname) }),
      );
    }
    const page = await context.newPage();
    page.on("pageerror", (error) => this.faults.push(error.stack));
    page.on("console", (note) => /Content Security Policy|Trusted/.test(note.text()) && this.faults.push(note.text()));
    await page.goto(`${this.url}/#/${path}`);
    if (user) {
      await page.getByLabel("Name").fill(user);
      await page.getByLabel("Password").fill(PASSWORD);
      await page.keyboard.press("Enter");
      await page.locator(".shell > main > *").first().waitFor();
    }
    return page;
  }

  async stop() {
    await this.browser?.close();
    if (this.daemon?.kill("SIGINT")) await once(this.daemon, "exit");
    rmSync(this.folder, { recursive: true });
    assert.deepEqual(this.faults, []);
  }
}

function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  assert(executablePath, "chromium is not on PATH; scripts/test installs it");
  // No name but localhost is looked up, so nothing leaves this machine.
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    ],
  });
}
