// The Users page: who can log in, and the API's tokens.

import { run, runOne } from "../lib/commands.js";
import { ask, confirm, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, input, select } from "../lib/form.js";
import { when } from "../lib/format.js";
import { badge, button, card, empty, heading, region, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";
import { newPassword, typedTwice } from "../login.js";

/** @import { Account, Role } from "../lib/command-types.js" */
/** @import { Values } from "../lib/form.js" */

const ROLES = { desk: "Desk", admin: "Administrator" };

const roleField = () =>
  select("Role", "role", Object.entries(ROLES), {
    hint: "The desk handles calls, messages, the directory, hours and greetings. An administrator also changes flows, connections, settings and users.",
  });

/** @param {{ role: Role }} holder */
const roleBadge = ({ role }) => badge(ROLES[role], role === "admin" ? "info" : "");

/** @param {Values} values */
const passwordFile = (values) => new Blob([typedTwice(values)]);

/** @param {import("../lib/router.js").Page} page */
export default async function users({ user }) {
  const { element } = await region(async (redraw) => {
    const [accounts, tokens] = await Promise.all([run("users list"), run("tokens list")]);
    const small = { kind: "quiet small" };
    return [
      card(
        {
          title: "People who can log in",
          actions: button("Add a user", () => addUser().then(redraw), { kind: "primary", icon: "add" }),
        },
        table(accounts, {
          Name: (it) => h("strong", {}, it.name, it.name === user.name && h("span", { class: "muted" }, " (you)")),
          Role: roleBadge,
          "": ({ name }) => [
            button("New password", () => resetPassword(name), small),
            button("Remove", () => removeUser(name).then(redraw), small),
          ],
        }),
      ),
      card(
        {
          title: "Tokens",
          actions: button("Make a token", () => addToken(user).then(redraw), { icon: "add" }),
        },
        tokens.length
          ? table(tokens, {
              Name: (it) => h("strong", {}, it.name),
              Role: roleBadge,
              "Belongs to": (it) => it.user,
              Made: (it) => when(it.made_at),
              "": ({ name }) => button("Revoke", () => revoke(name).then(redraw), small),
            })
          : empty("key", "No tokens", "A token lets another program use the same commands as these pages."),
      ),
    ];
  });
  return [heading("Users", "Who may use this console, and what they may change."), element];
}

async function addUser() {
  const people = (await run("directory list")).map((it) => /** @type {const} */ ([it.id, it.name]));
  /** @param {Values} values */
  const submit = ({ name, role, person, ...values }) =>
    run("users add", { name, role, person: person || null, password_file: passwordFile(values) });
  await ask(
    { title: "Add a user", action: "Add user", submit },
    input("Name", "name", { required: true, hint: "What they type to log in." }),
    roleField(),
    people.length > 0 &&
      select("In the directory as", "person", [["", "Nobody"], ...people], {
        hint: "Removing them from the directory also removes this user.",
      }),
    newPassword("Password"),
  );
}

/** @param {string} name */
async function resetPassword(name) {
  /** @param {Values} values */
  const submit = (values) => run("users password", { name, password_file: passwordFile(values) });
  if (await ask({ title: `A new password for ${name}`, action: "Set password", submit }, newPassword("New password"))) {
    toast(`${name} has a new password, and is logged out everywhere.`);
  }
}

/** @param {string} name */
function removeUser(name) {
  return confirm(`Remove ${name}?`, "They are logged out at once, and their tokens stop working.", "Remove", () =>
    run("users remove", { name }),
  );
}

/** @param {Account} user */
async function addToken(user) {
  let token = "";
  /** @param {Values} values */
  const submit = async ({ name, role }) => ({ token } = await runOne("tokens add", { name, role, user: user.name }));
  if (
    await ask(
      { title: "Make a token", action: "Make token", submit },
      input("What it is for", "name", { required: true }),
      roleField(),
    )
  ) {
    const box = h("textarea", { class: "code", readonly: true, rows: 2, value: token, onfocus: () => box.select() });
    await tell("Copy the token now", field("Token", box, "It will not be shown again."));
  }
}

/** @param {string} name */
function revoke(name) {
  return confirm(`Revoke ${name}?`, "Whatever uses this token stops working at once.", "Revoke", () =>
    run("tokens remove", { name }),
  );
}
