// Logging in, making the first administrator, and changing one's own password.

import { send } from "./lib/api.js";
import { ask, dialog } from "./lib/dialog.js";
import { fill, h } from "./lib/dom.js";
import { form, input } from "./lib/form.js";
import { toast } from "./lib/toast.js";

/** @import { Account } from "./lib/command-types.js" */
/** @import { Values } from "./lib/form.js" */

export const brand = () => h("div", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "tipring");

/** @param {string} label */
export const newPassword = (label) => [
  input(label, "password", {
    type: "password",
    autocomplete: "new-password",
    required: true,
    minlength: 10,
    hint: "At least 10 characters. A few words make a good one.",
  }),
  input("The same again", "again", { type: "password", autocomplete: "new-password", required: true }),
];

/** @param {Values} values Of a form with `newPassword`. */
export function typedTwice({ password, again }) {
  if (password !== again) throw new Error("The two passwords differ.");
  return password;
}

/** @param {string} label */
const currentPassword = (label, name = "password") =>
  input(label, name, { type: "password", autocomplete: "current-password", required: true });

const userName = () => input("Name", "name", { autocomplete: "username", autocapitalize: "none", required: true });

/**
 * Gives the user, once there is one.
 * @param {HTMLElement} root
 * @returns {Promise<Account>}
 */
export async function logIn(root) {
  const session = await (await send("GET", "session")).json();
  if (session.user) return session.user;
  return new Promise((resolve) => {
    /** @type {(path: string, values: Values) => Promise<void>} */
    const enter = async (path, values) => resolve((await (await send("POST", path, values)).json()).user);
    const content = session.has_admin
      ? [
          h("h1", {}, "Log in"),
          form(
            { action: "Log in", submit: (values) => enter("session", values) },
            userName(),
            currentPassword("Password"),
          ),
        ]
      : [
          h("h1", {}, "Welcome"),
          h(
            "p",
            { class: "muted" },
            "Make the first administrator’s account. You can add the rest of the staff later.",
          ),
          form(
            {
              action: "Make my account",
              submit: (values) => enter("first-admin", { ...values, password: typedTwice(values) }),
            },
            input("Set-up code", "code", {
              required: true,
              hint: ["On the box, ", h("code", {}, "tipring web show"), " prints it."],
            }),
            userName(),
            newPassword("Password"),
          ),
        ];
    fill(root, h("main", { class: "door" }, brand(), h("div", { class: "card" }, content)));
    root.querySelector("input")?.focus();
  });
}

/**
 * Asks for the password over the page, so that no unsaved work is lost.
 * @param {Account} user
 */
export function logInAgain(user) {
  return dialog("Please log in again", (close) => {
    /** @param {Values} values */
    const submit = async ({ password }) => {
      await send("POST", "session", { name: user.name, password });
      close();
    };
    const beside = h(
      "button",
      { type: "button", class: "button", onclick: () => location.reload() },
      "I am someone else",
    );
    const why = h("p", {}, `The session of ${user.name} has ended. This page is as you left it.`);
    return form({ action: "Log in", submit, beside }, why, currentPassword("Password"));
  });
}

export async function changePassword() {
  /** @param {Values} values */
  const submit = (values) => send("POST", "password", { current: values.current, password: typedTwice(values) });
  const fields = [currentPassword("Current password", "current"), newPassword("New password")];
  if (await ask({ title: "Change your password", action: "Change password", submit }, fields)) {
    toast("Your password is changed, and you are logged out everywhere else.");
  }
}

export async function logOut() {
  await send("DELETE", "session");
  location.reload();
}
