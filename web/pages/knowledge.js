// The Knowledge page: the answers, facts and files from which a flow answers callers' questions.

import { run, runOne } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { fill, h, stylesheet } from "../lib/dom.js";
import { field, form, input } from "../lib/form.js";
import { sentence } from "../lib/format.js";
import { button, card, empty, heading, region, searchBox } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { attempt } from "../lib/toast.js";
import { exportFile } from "../flow/import-export.js";
import { tellUnread, reachWarning } from "../flow/knowledge-warnings.js";

await stylesheet(new URL("../flow/pages.css", import.meta.url));

/** @import { KnowledgeItem, Request } from "../lib/command-types.js" */
/** The item that is replaced, or nothing when one is added. @typedef {Partial<Pick<KnowledgeItem, "number" | "version">>} Replaced */

const MAX_SHOWN = 100;

/** @param {string} label @param {string} name @param {string | undefined} value @param {string} hint */
const textArea = (label, name, value, hint) =>
  field(label, h("textarea", { name, rows: 4, required: true, value: value ?? "" }), hint);
/** @param {Replaced} item @param {Request<"knowledge add">} request */
const saveItem = (item, request) => runOne("knowledge add", { ...request, replace: item.number, base: item.version });

/** @param {string} flow @param {Replaced & { questions?: string[], answer?: string }} item */
function editAnswer(flow, item) {
  /** @param {Record<string, string>} values */
  const submit = ({ questions, answer }) => {
    const lines = questions.split("\n").map((line) => line.trim());
    return saveItem(item, { flow, question: lines.filter(Boolean), answer: answer.trim() });
  };
  return ask(
    { title: item.number ? "Change the answer" : "Add an answer", action: "Save", submit },
    textArea("Question", "questions", item.questions?.join("\n"), "Put other ways to ask it on lines of their own."),
    textArea("Answer", "answer", item.answer, "Spoken word for word."),
  );
}

/** @param {string} flow @param {Replaced & { text?: string }} item */
function editFacts(flow, item) {
  /** @param {Record<string, string>} values */
  const submit = ({ text }) => saveItem(item, { flow, text: text.trim() });
  return ask(
    { title: item.number ? "Change the facts" : "Add facts", action: "Save", submit },
    textArea("Facts", "text", item.text, "Whole sentences, in the words that are to be spoken."),
  );
}

/** @param {string} flow @param {Replaced & { file?: string }} item */
async function upload(flow, item) {
  const hint = `PDF, Word (.docx), CSV, Markdown or text.${item.file ? "" : " It replaces a file of the same name."}`;
  const chooser = input("File", "file", {
    type: "file",
    required: true,
    accept: ".pdf,.docx,.csv,.tsv,.txt,.md",
    hint,
  });
  /** @type {string[]} */
  let unread = [];
  const isSaved = await ask(
    {
      title: item.file ? `Replace ${item.file}` : "Upload a file",
      action: "Upload",
      submit: async ({ file }) => ({ unread } = await saveItem(item, { flow, file })),
    },
    chooser,
  );
  await tellUnread(unread);
  return isSaved;
}

/** How an item is shown, and the dialog that changes it. @param {string} flow @param {KnowledgeItem} item */
function describe(flow, item) {
  if ("text" in item) return { text: item.text, edit: () => editFacts(flow, item) };
  if ("answer" in item)
    return { title: item.questions.join(" · "), text: item.answer, edit: () => editAnswer(flow, item) };
  const text = `File, ${Math.ceil(item.bytes / 1024).toLocaleString()} KB`;
  return { title: item.file, text, file: item.file, edit: () => upload(flow, item) };
}

/** @param {string} flow @param {KnowledgeItem} item @param {() => Promise<void>} redraw */
function row(flow, item, redraw) {
  const [{ title, text, file, edit }, { number }] = [describe(flow, item), item];
  const small = { kind: "quiet small" };
  const remove = () =>
    confirm(
      `Remove ${file ?? "this"}?`,
      "Callers are no longer told it. The flow's earlier versions keep it.",
      "Remove",
      () => run("knowledge remove", { flow, number, base: item.version }),
    );
  const actions = [
    file && button("Download", () => exportFile(flow, { file, number }), small),
    button(file ? "Replace" : "Edit", () => edit().then(redraw), small),
    button("Remove", () => remove().then(redraw), small),
  ];
  return h(
    "li",
    {},
    h("div", {}, title && h("strong", {}, title), h("p", { class: title && "muted" }, text)),
    h("div", { class: "actions" }, actions),
  );
}

/** @param {import("../lib/router.js").Page} page */
export default async function knowledge({ query }) {
  const flows = await run("flow list", { per_page: 1000 });
  const lead = "What a flow answers callers' questions from.";
  if (!flows.length)
    return [
      heading("Knowledge", lead),
      card(null, empty("book", "Knowledge belongs to a flow", null, h("a", { href: link(["flows"]) }, "Make one"))),
    ];
  const first = flows.find((it) => it.name === query.get("flow")) ?? flows.find((it) => it.routed.length) ?? flows[0];
  let [flow, search] = [first.name, ""];
  const searchBar = h(
    "div",
    { class: "toolbar" },
    searchBox("Search the knowledge", "", (text) => ((search = text.toLowerCase()), redraw())),
  );

  const [warning, reply] = [h("div"), h("div", { role: "status" })];
  const { element, redraw } = await region(async (redraw) => {
    const all = await run("knowledge list", { flow });
    const delivery = await runOne("knowledge check", { flow });
    fill(
      warning,
      reachWarning(flow, delivery, () => (fill(reply), redraw())),
    );
    warning.hidden = delivery.reaches_callers;
    const found = all.filter((item) => {
      const { title, text, file } = describe(flow, item);
      return (file ?? [title, text].join(" ")).toLowerCase().includes(search);
    });
    searchBar.hidden = all.length <= 10 && !search;
    if (!found.length)
      return search
        ? empty("search", "Nothing matches")
        : empty(
            "book",
            "Nothing to answer from yet",
            "Add answers, facts or files. A flow speaks them in freeform mode, or at a step that answers or converses.",
          );
    const rows = found.slice(0, MAX_SHOWN).map((item) => row(flow, item, redraw));
    return [
      h("ul", { class: "flow-rows" }, rows),
      found.length > MAX_SHOWN && h("small", {}, `And ${found.length - MAX_SHOWN} more. Search to find them.`),
    ];
  });

  /** @param {Record<string, string>} values */
  const submit = async ({ question }) => {
    const { answer, delivery } = await runOne("knowledge ask", { flow, question });
    const add = button(
      "Add an answer to it",
      async () => (await editAnswer(flow, { questions: [question] })) && (await redraw(), submit({ question })),
      { kind: "small" },
    );
    const reach = delivery.reaches_callers
      ? sentence(delivery.text)
      : "Callers do not get this answer yet. The warning above says why.";
    if (answer) fill(reply, h("p", { class: "flow-answer" }, answer), h("small", {}, reach));
    else
      fill(
        reply,
        h("div", { class: "actions" }, h("span", { class: "muted" }, "The knowledge does not cover this."), add),
      );
  };
  const onchange = () => {
    remember(link(["knowledge"], { flow: (flow = menu.value) }));
    fill(reply);
    attempt(redraw);
  };
  const menu = h(
    "select",
    { value: flow, onchange },
    flows.map((it) => h("option", { value: it.name }, it.name)),
  );
  const adding = (/** @type {typeof upload} */ add) => () => add(flow, {}).then(redraw);
  const actions = [
    button("Add an answer", adding(editAnswer), { kind: "primary", icon: "add" }),
    button("Add facts", adding(editFacts)),
    button("Upload a file", adding(upload), { icon: "upload" }),
  ];
  return [
    heading("Knowledge", lead, h("label", { class: "checkbox" }, "Flow", menu)),
    warning,
    card(
      null,
      h(
        "div",
        { class: "flow-ask" },
        form(
          { action: "Ask", submit },
          input("Try a question", "question", { required: true, maxlength: 500, placeholder: "Is there parking?" }),
        ),
      ),
      reply,
    ),
    card({ title: "Answers, facts and files", actions }, searchBar, element),
  ];
}
