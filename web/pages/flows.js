// The Flows page: a searchable list of the saved flows.

import { run, runOne } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { h, stylesheet } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge, button, card, empty, heading, region, searchBox } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { iconButton } from "../flow/icon-button.js";
import { chooseImport, imported } from "../flow/import-export.js";
import { parseFlow } from "../flow/parse.js";
import { nameField } from "../flow/saving.js";
import { applyBanner } from "../flow/staged-routes.js";
import { verbInfo } from "../flow/verbs.js";

await Promise.all(["drawing", "pages"].map((name) => stylesheet(new URL(`../flow/${name}.css`, import.meta.url))));

const PER_PAGE = 9;
const UNITS = /** @type {const} */ ([
  ["year", 525_600],
  ["month", 43_200],
  ["day", 1440],
  ["hour", 60],
  ["minute", 1],
]);

/** @param {string} timestamp */
function ago(timestamp) {
  const minutes = (Date.now() - Date.parse(timestamp)) / 60_000;
  const [unit, length] = UNITS.find(([, length]) => minutes >= length) ?? [];
  return unit && length ? new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / length), unit) : "just now";
}

async function create() {
  const taken = new Set((await run("flow list", { search: "New flow", per_page: 1000 })).map((flow) => flow.name));
  let name = "New flow";
  for (let number = 2; taken.has(name); number++) name = `New flow ${number}`;
  location.hash = link(["flows", name], { new: 1 });
}

async function importFlow() {
  const chosen = await chooseImport();
  if (!chosen) return;
  const name = String((await parseFlow(chosen.source)).document?.name ?? "").trim() || chosen.stem;
  imported.set(name, chosen);
  location.hash = link(["flows", name], { new: 1 });
}

/** @param {import("../lib/command-types.js").FlowSummary} flow @param {() => Promise<void>} redraw */
function flowCard(flow, redraw) {
  const { name } = flow;
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    if (values.name.trim() === name) return;
    const { changed } = await runOne("flow rename", { name, new_name: values.name });
    if (changed.length) toast(`Also changed in: ${changed.join(", ")}.`);
  };
  const remove = () =>
    confirm(`Delete ${name}?`, "Every version of it goes, with its knowledge.", "Delete", () =>
      run("flow delete", { name }),
    );
  const dots = flow.verbs.map((verb) => h("i", { class: `verb-${verbInfo(verb).group}`, title: verbInfo(verb).title }));
  return h(
    "article",
    { class: "card flow-card", "aria-label": name },
    h("h2", {}, h("a", { href: link(["flows", name]) }, name)),
    h(
      "div",
      { class: "actions" },
      h(
        "span",
        { class: "muted" },
        flow.freeform && !flow.nodes ? "No graph" : `${count(flow.nodes, "step")} · ${count(flow.links, "link")}`,
      ),
      flow.routed.length > 0 && badge("Routed", "good"),
      flow.strict && badge("Strict", "info"),
      flow.freeform && badge("Freeform"),
    ),
    h("div", { class: "dots", "aria-hidden": true }, dots),
    h(
      "footer",
      {},
      h("small", {}, `Changed ${ago(flow.saved_at)}`),
      iconButton("pen", "Rename", () =>
        ask({ title: `Rename ${name}`, action: "Rename", submit }, nameField(name)).then(redraw),
      ),
      iconButton("copy", "Duplicate", () => run("flow duplicate", { name }).then(redraw)),
      iconButton("trash", "Delete", () => remove().then(redraw)),
    ),
  );
}

/** @param {import("../lib/router.js").Page} page */
export default async function flows({ query, signal }) {
  let [search, page] = [query.get("search") ?? "", Math.max(1, parseInt(query.get("page") ?? "") || 1)];
  const { element, redraw } = await region(async (redraw) => {
    const list = () => run("flow list", { search, page, per_page: PER_PAGE });
    const [routes, first] = await Promise.all([run("route list"), list()]);
    const found = first.length || page === 1 ? first : ((page = 1), await list());
    const address = link(["flows"], { search, page: page > 1 ? page : null });
    if (!signal.aborted) remember(address);
    sessionStorage.setItem("flow list", address);
    const pages = Math.ceil((found[0]?.total ?? 0) / PER_PAGE);
    const turn = (/** @type {string} */ label, /** @type {number} */ to) =>
      button(label, () => ((page = to), redraw()), { kind: "small", disabled: to < 1 || to > pages });
    const none = search
      ? empty("search", "No flow has such a name")
      : empty(
          "flow",
          "No flows yet",
          "A flow is what callers hear: what is said, what is asked, and where the call goes.",
        );
    const cards = found.map((flow) => flowCard(flow, redraw));
    return [
      applyBanner(routes, redraw),
      found.length ? h("div", { class: "flow-cards" }, cards) : card(null, none),
      pages > 1 &&
        h(
          "div",
          { class: "actions flow-pages" },
          turn("Previous", page - 1),
          h("span", { class: "muted" }, `Page ${page} of ${pages}`),
          turn("Next", page + 1),
        ),
    ];
  });
  return [
    heading(
      "Flows",
      "A saved flow is used from the next call on.",
      button("Import", importFlow, { icon: "upload" }),
      button("New flow", create, { kind: "primary", icon: "add" }),
    ),
    h(
      "div",
      { class: "toolbar" },
      searchBox("Search for a flow", search, (text) => (([search, page] = [text, 1]), redraw())),
    ),
    element,
  ];
}
