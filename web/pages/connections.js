// The Connections page: the mail servers, SMS gateways and other services that flows can use.

import { run, runFully } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { field, input, select } from "../lib/form.js";
import { badge, button, card, empty, heading, region, table } from "../lib/parts.js";
import { toast, toastError } from "../lib/toast.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Connection, Request } from "../lib/command-types.js" */
/** @import { Values } from "../lib/form.js" */
/** @typedef {Connection["kind"]} Kind */
/** What a form starts with, by kind. @typedef {{ [K in Kind]: Partial<Extract<Connection, { kind: K }>> }} Saved */

const SECURITY = { "": "The usual for the port", starttls: "STARTTLS", tls: "TLS", none: "None" };

/** @type {(label: string, attributes?: object) => Child} */
const secret = (label, attributes) =>
  input(label, "secret_file", { type: "password", autocomplete: "new-password", ...attributes });
/** @type {<T>(label: string, name: keyof T & string, it: T, attributes?: object) => Child} */
const option = (label, name, it, attributes) => input(label, name, { value: it[name], required: true, ...attributes });
/** @type {<T>(name: keyof T & string, it: T) => Child} */
const unchanged = (name, it) => Boolean(it[name]) && h("input", { type: "hidden", name, value: it[name] });
/** @type {<T extends string>(choose: (value: T) => void) => (event: { target: { value: T } }) => void} */
const onChoice = (choose) => (event) => choose(event.target.value);
const optional = { required: false };
const webhookField = () =>
  secret("Webhook address", { required: true, hint: "It is stored as a secret, and not shown again." });

/** @param {Saved["sms" | "http" | "mcp"]} it */
function auth(it) {
  const ways = {
    "": "None",
    bearer: "A bearer token",
    user: "A user name and password",
    header: "A key in a header",
    query: "A key in the address",
  };
  const chosen = /** @type {const} */ (["bearer", "user", "header", "query"]).find((way) => it[way]) ?? "";
  const rest = h("div", { class: "fields" });
  /** @param {string} way */
  const show = (way) => {
    fill(
      rest,
      way === "user" && option("User name", way, it),
      way === "header" && option("Header’s name", way, it),
      way === "query" && option("Parameter’s name", way, it),
      way
        ? secret(way === "user" ? "Password" : "Token or key", { required: true })
        : it.kind === "sms" && secret("Key, if a template uses one"),
    );
  };
  show(chosen);
  return [select("Sign-in", "way", Object.entries(ways), { value: chosen, onchange: onChoice(show) }), rest];
}

/** Each kind's name, and the fields of its form. @type {{ [K in Kind]: [string, (it: Saved[K]) => Child] }} */
const KINDS = {
  email: [
    "Mail server",
    (it) => [
      h(
        "div",
        { class: "fields" },
        option("Server", "host", it, { placeholder: "smtp.example.com" }),
        option("Port", "port", it, { ...optional, type: "number", placeholder: "587" }),
      ),
      select("Security", "security", Object.entries(SECURITY), { value: it.security ?? "" }),
      option("Sender", "from", it, { placeholder: "Front desk <desk@example.com>" }),
      h("div", { class: "fields" }, option("User name", "user", it, optional), secret("Password")),
      unchanged("ca_file", it),
    ],
  ],
  twilio: [
    "Texts by Twilio",
    (it) => [
      option("Account SID", "account", it),
      option("Sender’s number", "from", it),
      secret("Auth token", { required: true }),
      unchanged("url", it),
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

/** @param {Connection} it */
function destination(it) {
  if (it.kind === "email") return it.host;
  if (it.kind === "twilio") return it.account;
  if (it.kind === "mcp") return it.url ?? it.command.join(" ");
  return it.kind === "login" ? it.user : "url" in it && it.url;
}

export default async function connections() {
  const { element, redraw } = await region(async (redraw) => {
    const all = await run("connections list");
    const small = { kind: "quiet small" };
    /** @param {Connection} connection */
    const remove = ({ name, kind }) =>
      confirm(
        `Remove ${name}?`,
        `Its secret is erased, and flows that use it can no longer send.${kind === "email" ? " Mail to staff that goes by it stops too." : ""}`,
        "Remove",
        () => runFully("connections remove", { name }).then(({ notes }) => notes.forEach(toastError)),
      );
    const rows = table(all, {
      Name: (it) => h("strong", {}, it.name),
      Kind: (it) => badge(KINDS[it.kind][0]),
      Reaches: (it) => h("span", { class: "plain muted" }, destination(it)),
      "": (it) => [
        it.kind !== "login" && button("Test", () => test(it), small),
        !(it.kind === "mcp" && it.command.length) && button("Edit", () => edit(all, it).then(redraw), small),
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
 * @param {Connection[]} all
 * @param {Connection} [old]
 */
function edit(all, old) {
  const options = h("div", { class: "form" });
  /** @type {<K extends Kind>(kind: K) => void} */
  const show = (kind) => fill(options, KINDS[kind][1](/** @type {Saved[typeof kind]} */ (old ?? { kind })));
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
          select("Kind", "kind", kinds, { onchange: onChoice(show) }),
          input("Name", "name", { required: true, pattern: "[^\\-].*", hint: "What flows call it." }),
        ),
    options,
  );
}

/** @param {Values} values */
function saveConnection({ name, kind, way, secret_file: secret, ...options }) {
  // `option` has checked these names against the connection's type, which is also that of its arguments.
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value));
  /** @satisfies {Partial<Request<"connections add http">>} */
  const common = { name, bearer: way === "bearer" || undefined, secret_file: secret ? new Blob([secret]) : null };
  return run(`connections add ${/** @type {Kind} */ (kind)}`, { ...given, ...common });
}

/** @param {Connection} connection */
async function test({ name, kind }) {
  /** @param {Values} values */
  const submit = async ({ to }) => toast((await runFully("connections test", { name, to })).notes[0]);
  if (!["email", "twilio", "sms"].includes(kind)) return submit({});
  const to =
    kind === "email"
      ? input("Send a test mail to", "to", { type: "email", required: true })
      : input("Send a test text to", "to", { type: "tel", required: true });
  await ask({ title: `Test ${name}`, action: "Send", submit }, to);
}
