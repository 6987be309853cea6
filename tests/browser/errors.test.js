// How the pages word the daemon's errors.

import assert from "node:assert/strict";
import { test } from "node:test";
import { send } from "../../web/lib/api.js";

test("an error leaves out advice that only a shell can follow", async (t) => {
  const message = "no intent asks `sales`; `tipring flow intents` lists them";
  t.mock.method(globalThis, "fetch", async () => Response.json({ message }, { status: 422 }));
  await assert.rejects(send("POST", "command"), { message: "No intent asks “sales”." });
});
