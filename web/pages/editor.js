// The flow editor's page: the header, the canvas and the panels. Its parts are in web/flow.

import { run, runOne } from "../lib/commands.js";
import { fill, h, stylesheet } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge, button, switcher } from "../lib/parts.js";
import { attempt, toast } from "../lib/toast.js";
import { mapOf } from "../flow/bindings.js";
import { canvas } from "../flow/canvas.js";
import { Draft } from "../flow/draft.js";
import { isError } from "../flow/faults.js";
import { iconButton } from "../flow/icon-button.js";
import { chooseImport, exportFlow, imported } from "../flow/import-export.js";
import { inspector } from "../flow/inspector.js";
import { parseFlow } from "../flow/parse.js";
import { latest, rename, save } from "../flow/saving.js";
import { testCall } from "../flow/test-call.js";
import { versions } from "../flow/versions.js";
import { yamlView } from "../flow/yaml-view.js";

await stylesheet(new URL("../flow/editor.css", import.meta.url));

const GREETING = "Thank you for calling.";
const TABS = { canvas: "Canvas", edit: "Edit", text: "YAML", test: "Test", versions: "Versions" };
const BUILT_IN_VARIABLES = ["caller.number", "caller.name", "call.words", "call.dialled", "call.time", "call.weekday"];

/** @param {string} name @param {boolean} mayBeNew @param {AbortSignal} signal */
async function open(name, mayBeNew, signal) {
  const saved = (await (mayBeNew ? latest(name) : runOne("flow show", { name }))) ?? { version: 0, source: "" };
  const importedFlow = imported.get(name);
  imported.delete(name);
  const first = `name: ${JSON.stringify(name)}\nstart: greet\nnodes:\n  greet:\n    say: "${GREETING}"\n`;
  const draft = new Draft(name, saved, await parseFlow(importedFlow?.source ?? (saved.source || first)), signal);
  draft.files = importedFlow?.files ?? [];
  if (!saved.version && !importedFlow) saved.source = first;
  if (saved.version && importedFlow) toast(`A flow is already called ${name}. Saving makes this its next version.`);
  return draft;
}

/** @param {Draft} draft @param {string} mode */
function setMode(draft, mode) {
  return draft.change(() => {
    const lacking = mode === "flow" ? !draft.parsed.outline?.nodes.length : !("freeform" in draft.document);
    /** @type {import("../lib/command-types.js").Edit} */
    const first =
      mode === "flow"
        ? { do: "set", path: ["nodes", "greet"], value: { say: GREETING } }
        : { do: "set", path: ["freeform"], value: { greeting: `${GREETING} How can I help?` } };
    return [{ do: "set", path: ["mode"], value: mode }, ...(lacking ? [first] : [])];
  });
}

/** The datalists of flows, steps and variables that text boxes suggest from. @param {Draft} draft @param {string[]} flows */
function suggestions(draft, flows) {
  const lists = ["flow-names", "flow-nodes", "flow-variables"].map((id) => h("datalist", { id }));
  const shown = ["", "", ""];
  draft.watch(() => {
    const nodes = Object.values(mapOf(draft.document.nodes)).map(mapOf);
    const written = nodes.flatMap((node) => [
      ...Object.values(node).map((verb) => mapOf(verb).into),
      ...Object.keys(mapOf(node.set)),
    ]);
    const variables = [...written.filter(Boolean), ...Object.keys(mapOf(draft.document.vars)), ...BUILT_IN_VARIABLES];
    [flows, draft.parsed.outline?.nodes.map((node) => node.id) ?? [], [...new Set(variables)]].forEach((values, at) => {
      if (shown[at] === (shown[at] = values.join("\n"))) return;
      lists[at].replaceChildren(...values.slice(0, 5000).map((value) => h("option", { value })));
    });
  });
  return lists;
}

/** @param {import("../lib/router.js").Page} page */
export default async function editor({ params, query, guard, signal }) {
  const [draft, flows] = await Promise.all([open(params.name, query.has("new"), signal), run("flow list")]);
  guard(() => draft.isUnsaved);

  const graph = canvas(draft, (focus) => {
    if (focus || element.dataset.tab === "canvas" || element.dataset.tab === "versions") show("edit");
    if (focus) form.focus();
    if (draft.selection) graph.drawing.reveal(draft.selection.id);
  });
  const form = inspector(draft, (line) => (show("text"), panels.text.showLine(line)));
  const panels = {
    edit: { element: form.element, update() {} },
    text: yamlView(draft),
    test: testCall(draft, graph.drawing),
    versions: versions(draft),
  };
  const tabs = Object.entries(TABS).map(([tab, text]) =>
    h("button", { type: "button", "data-tab": tab, onclick: () => attempt(() => switchTo(tab)) }, text),
  );

  /** @param {string} tab */
  function show(tab) {
    element.dataset.tab = tab;
    tabs.forEach((button) => (button.ariaPressed = String(button.dataset.tab === tab)));
    for (const [name, panel] of Object.entries(panels)) panel.element.hidden = name !== tab;
    Object.values(panels).forEach((panel) => panel.update());
  }

  /** The YAML is shown only once it holds every change. @param {string} tab */
  const switchTo = (tab) => (tab === "canvas" ? show(tab) : draft.ready().then(() => show(tab)));

  const showFaults = () => draft.select(null).then(() => show(draft.parsed.outline ? "edit" : "text"));
  const saveButton = button(
    "Save",
    async () => {
      form.commit();
      if (!(await save(draft)))
        return showFaults().then(() => toast("It cannot be saved until its errors are mended."));
      panels.versions.update();
    },
    { kind: "primary" },
  );
  const importFlow = async () => {
    const chosen = await chooseImport();
    if (!chosen) return;
    const { document } = await parseFlow(chosen.source);
    draft.files = chosen.files;
    await draft.write(
      document?.name == null
        ? chosen.source
        : (await parseFlow(chosen.source, [{ do: "set", path: ["name"], value: draft.name }])).source,
    );
    graph.drawing.frame();
  };
  const [undo, redo] = [iconButton("undo", "Undo", draft.undo), iconButton("redo", "Redo", draft.redo)];
  const title = h("button", { type: "button", title: "Rename", onclick: () => rename(draft) });
  const state = h("div", { class: "actions editor-state" });
  const modes = switcher("Mode", { flow: "Flow", freeform: "Freeform" }, "", (mode) =>
    draft.select(null).then(() => setMode(draft, mode)),
  );
  const files = [
    button("Import", importFlow, { kind: "quiet small" }),
    button("Export", () => exportFlow(draft), { kind: "quiet small" }),
  ];
  const back = h(
    "a",
    {
      class: "tool",
      href: sessionStorage.getItem("flow list") ?? "#/flows",
      "aria-label": "All flows",
      title: "All flows",
    },
    icon("back"),
  );

  const connectionError = h("p", { class: "editor-trouble", role: "alert" });
  let shownState = "";
  draft.onstate = () => {
    const { outline, faults } = draft.parsed;
    const errors = faults.filter(isError).length;
    const summary = errors ? count(errors, "error") : count(faults.length, "warning");
    const version = !draft.isUnsaved && draft.saved.version;
    if (shownState === (shownState = [draft.name, version, outline?.strict, summary, draft.connectionError].join("\n")))
      return;
    fill(title, draft.name);
    fill(
      connectionError,
      draft.connectionError && `${draft.connectionError} Your changes are kept in this page, and will be tried again.`,
    );
    fill(
      state,
      version ? badge(`Version ${version}`) : badge("Unsaved", "info"),
      outline?.strict && badge("Strict"),
      faults.length > 0 &&
        h("button", { type: "button", class: `badge ${errors ? "bad" : "warn"}`, onclick: showFaults }, summary),
    );
  };
  draft.watch(() => {
    const { outline } = draft.parsed;
    [undo.ariaDisabled, redo.ariaDisabled] = [draft.undoStack, draft.redoStack].map((stack) => String(!stack.length));
    [...modes.children].forEach((mode, at) => (mode.ariaPressed = String(outline?.freeform === (at === 1))));
    modes.inert = !outline;
    element.classList.toggle("no-graph", Boolean(outline?.freeform && !outline.nodes.length));
  });

  /** @param {KeyboardEvent} event */
  const shortcut = (event) => {
    const [key, target] = [event.key.toLowerCase(), /** @type {HTMLElement} */ (event.target)];
    if (document.querySelector("dialog")) return;
    if (key === "escape" && form.element.contains(target)) graph.drawing.element.focus();
    if (!event.ctrlKey && !event.metaKey) return;
    const undoOrRedo =
      !target.matches("input, textarea") &&
      (key === "y" || (key === "z" && event.shiftKey) ? draft.redo : key === "z" && draft.undo);
    const work = key === "s" ? () => saveButton.click() : undoOrRedo;
    if (work) (event.preventDefault(), work());
  };
  addEventListener("keydown", shortcut, { signal });

  const element = h(
    "div",
    { class: "editor" },
    h(
      "header",
      {},
      h("div", { class: "editor-name" }, back, h("h1", {}, title), state),
      h("div", { class: "actions editor-tools" }, modes, undo, redo, files),
      saveButton,
    ),
    connectionError,
    graph.element,
    h("nav", { class: "editor-tabs", "aria-label": "Views" }, tabs),
    h(
      "aside",
      {},
      Object.values(panels).map((panel) => panel.element),
    ),
    suggestions(
      draft,
      flows.map((flow) => flow.name),
    ),
  );
  show(matchMedia("(width < 52rem)").matches && !draft.parsed.outline?.freeform ? "canvas" : "edit");
  draft.notify();
  return element;
}
