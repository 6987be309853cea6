// The Connections page: the mail servers, SMS gateways and other services that flows can use.

import { plain, run } from "../lib/api.js";
import { ask, confirm } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { field, input, select } from "../lib/form.js";
import { badge, button, card, empty, heading, region, table } from "../lib/parts.js";
import { toast, toastError } from "../lib/toast.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Values } from "../lib/form.js" */

/** @type {(label: string, attributes?: object) => Child} */
const secret = (label, attributes) =>
  input(label, "secret", { type: "password", autocomplete: "new-password", ...attributes });
/** @type {(label: string, name: string, it: Values, attributes?: object) => Child} */
const option = (label, name, it, attributes) => input(label, name, { value: it[name], required: true, ...attributes });
const optional = { required: false };
const webhookField = () =>
  secret("Webhook address", { required: true, hint: "It is stored as a secret, and not shown again." });

/** @param {Values} it */
function auth(it) {
  const ways = {
    "": "None",
    bearer: "A bearer token",
    user: "A user name and password",
    header: "A key in a header",
    query: "A key in the address",
  };
  const chosen = Object.keys(ways).find((way) => it[way]) ?? "";
  const rest = h("div", { class: "fields" });
  /** @param {string} way */
  const show = (way) => {
    const named = { user: "User name", header: "Header’s name", query: "Parameter’s name" }[way];
    fill(
      rest,
      named && option(named, way, it),
      way
        ? secret(way === "user" ? "Password" : "Token or key", { required: true })
        : it.kind === "sms" && secret("Key, if a template uses one"),
    );
  };
  show(chosen);
  return [
    select("Sign-in", "way", Object.entries(ways), {
      value: chosen,
      onchange: (/** @type {any} */ event) => show(event.target.value),
    }),
    rest,
  ];
}

/** Each kind's name, and the options of its `connections add`. @type {Record<string, [string, (it: Values) => Child]>} */
export const KINDS = {
  email: [
    "Mail server",
    (it) => [
      h(
        "div",
        { class: "fields" },
        option("Server", "host", it, { placeholder: "smtp.example.com" }),
        option("Port", "port", it, { ...optional, type: "number", placeholder: "587" }),
      ),
      select(
        "Security",
        "security",
        [
          ["", "The usual for the port"],
          ["starttls", "STARTTLS"],
          ["tls", "TLS"],
          ["none", "None"],
        ],
        { value: it.security ?? "" },
      ),
      option("Sender", "from", it, { placeholder: "Front desk <desk@example.com>" }),
      h("div", { class: "fields" }, option("User name", "user", it, optional), secret("Password")),
      it.ca_file && h("input", { type: "hidden", name: "ca-file", value: it.ca_file }),
    ],
  ],
  twilio: [
    "Texts by Twilio",
    (it) => [
      option("Account SID", "account", it),
      option("Sender’s number", "from", it),
      secret("Auth token", { required: true }),
      it.url && h("input", { type: "hidden", name: "url", value: it.url }),
    ],
  ],
  sms: [
    "Texts by another gateway",
    (it) => [
      option("Address", "url", it, { placeholder: "https://sms.example.com/send?to={{ to }}&text={{ text }}" }),
      field(
        "Body to post",
        h("textarea", { name: "body", class: "code", rows: 2, value: it.body }),
        "Leave it empty for a GET request.",
      ),
      option("Sender", "from", it, optional),
      auth(it),
    ],
  ],
  slack: ["Slack channel", webhookField],
  teams: ["Teams channel", webhookField],
  webhook: ["Webhook", webhookField],
  http: ["Web service", (it) => [option("Base address", "url", it, { type: "url" }), auth(it)]],
  mcp: ["MCP server", (it) => [option("Address", "url", it, { type: "url" }), auth(it)]],
  login: ["SIP account", (it) => [option("User name", "user", it), secret("Password", { required: true })]],
};

export default async function connections() {
  const { element, redraw } = await region(async (redraw) => {
    const all = await run("connections list");
    const small = { kind: "quiet small" };
    /** @param {Values} connection */
    const remove = ({ name, kind }) =>
      confirm(
        `Remove ${name}?`,
        `Its secret is erased, and flows that use it can no longer send.${kind === "email" ? " Mail to staff that goes by it stops too." : ""}`,
        "Remove",
        () => run("connections remove", [name]).then((items) => items.forEach((it) => toastError(plain(it.note)))),
      );
    const rows = table(all, {
      Name: (it) => h("strong", {}, it.name),
      Kind: (it) => badge(KINDS[it.kind]?.[0] ?? it.kind),
      Reaches: (it) =>
        h("span", { class: "plain muted" }, it.host ?? it.account ?? it.url ?? it.user ?? it.command?.join(" ")),
      "": (it) => [
        it.kind !== "login" && button("Test", () => test(it), small),
        !it.command?.length && button("Edit", () => edit(all, it).then(redraw), small),
        button("Remove", () => remove(it).then(redraw), small),
      ],
    });
    return card(
      null,
      all.length
        ? rows
        : empty(
            "plug",
            "No connections yet",
            "Add a mail server to have messages emailed. The phone is answered with or without one.",
          ),
    );
  });
  const add = async () => edit(await run("connections list")).then(redraw);
  return [
    heading(
      "Connections",
      "The mail servers, text gateways and other services that flows can use.",
      button("Add a connection", add, { kind: "primary", icon: "add" }),
    ),
    element,
  ];
}

/**
 * @param {Values[]} all
 * @param {Values} [old]
 */
function edit(all, old) {
  const options = h("div", { class: "form" });
  /** @param {string} kind */
  const show = (kind) => fill(options, KINDS[kind][1](old ?? { kind }));
  show(old?.kind ?? "email");
  /** @param {Values} values */
  const submit = (values) => {
    if (!old && all.some((it) => it.name === values.name))
      throw new Error(`There is already a connection “${values.name}”.`);
    return saveConnection({ name: old?.name, kind: old?.kind, ...values });
  };
  const kinds = Object.entries(KINDS).map(([kind, [name]]) => /** @type {const} */ ([kind, name]));
  return ask(
    { title: old ? `Edit ${old.name}` : "Add a connection", action: "Save", submit },
    old
      ? h("p", { class: "muted" }, "Secrets are never shown, so type any password or key again.")
      : h(
          "div",
          { class: "fields" },
          select("Kind", "kind", kinds, { onchange: (/** @type {any} */ event) => show(event.target.value) }),
          input("Name", "name", { required: true, pattern: "[^\\-].*", hint: "What flows call it." }),
        ),
    options,
  );
}

/** @param {Values} values */
function saveConnection({ name, kind, way, secret, ...options }) {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value));
  return run(["connections", "add", name, kind], [], {
    ...given,
    bearer: way === "bearer",
    "secret-file": secret ? new Blob([secret]) : null,
  });
}

/** @param {Values} connection */
async function test({ name, kind }) {
  /** @param {Values} values */
  const submit = async ({ to }) => toast(plain((await run("connections test", [name], { to: to || null }))[0].note));
  if (!["email", "twilio", "sms"].includes(kind)) return submit({});
  const to =
    kind === "email"
      ? input("Send a test mail to", "to", { type: "email", required: true })
      : input("Send a test text to", "to", { type: "tel", required: true });
  await ask({ title: `Test ${name}`, action: "Send", submit }, to);
}
