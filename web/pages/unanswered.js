import { run } from "../lib/api.js";
import { ask, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, input, select } from "../lib/form.js";
import { count, when } from "../lib/format.js";
import { button, card, empty, heading, region, table } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { reachWarning } from "../flow/knowledge-warnings.js";

/** @typedef {{ id: number, flow: string, words: string, times: number, call: string, began: string }} Unmatched */

const PAGE = 40;

/** @param {import("../lib/router.js").Page} page */
export default async function unanswered({ user }) {
  let shown = PAGE;
  const { element } = await region(async (redraw) => {
    /** @type {Unmatched[]} */
    const found = await run("unmatched list", [], { limit: shown + 1 });
    /** @type {(label: string, it: Unmatched, teach?: (it: Unmatched) => Promise<boolean>) => HTMLElement} */
    const action = (label, it, teach) =>
      button(
        label,
        async () => {
          if (teach && !(await teach(it))) return;
          await run("unmatched dismiss", [it.id]).finally(redraw);
          if (teach) await tellEffect(it.flow, teach === answer);
        },
        { kind: "quiet small" },
      );
    const rows = table(found.slice(0, shown), {
      "The caller said": (it) => [h("strong", {}, `“${it.words}”`), h("small", {}, `To “${it.flow}”`)],
      Asked: (it) => h("span", { class: "plain figures" }, it.times === 1 ? "Once" : count(it.times, "time")),
      Last: (it) => h("a", { class: "plain figures", href: link(["calls", it.call]) }, when(it.began)),
      "": (it) => [
        user.role === "admin" && [action("Write an answer", it, answer), action("Use as an example", it, example)],
        action("Dismiss", it),
      ],
    });
    const more = () => {
      shown += PAGE;
      return redraw();
    };
    return [
      card(
        null,
        found.length
          ? rows
          : empty(
              "check",
              "Nothing has gone unanswered",
              "When the receptionist does not know what a caller means, their words are listed here.",
            ),
      ),
      found.length > shown && h("div", { class: "actions" }, button("Show more", more)),
    ];
  });
  const lead = `What callers asked that nothing matched. ${user.role === "admin" ? "Write an answer, or use the words as an example." : "An administrator can teach the answers."}`;
  return [heading("Unanswered", lead), element];
}

/**
 * Says whether callers get what has just been saved.
 * @param {string} flow
 * @param {boolean} isAnswer Otherwise it is an example, which needs no step that answers.
 */
async function tellEffect(flow, isAnswer) {
  const [delivery] = await run("knowledge check", [flow]);
  if (isAnswer ? delivery.reaches_callers : delivery.is_routed) return toast("Saved. It counts from the next call.");
  await tell(
    "Saved, but callers do not get it yet",
    isAnswer ? reachWarning(flow, delivery) : h("p", {}, `No line is routed to “${flow}”.`),
  );
}

/** @param {Unmatched} said */
function answer({ flow, words }) {
  return ask(
    {
      title: "Write an answer",
      action: "Save the answer",
      submit: ({ question, answer }) => run("knowledge add", [flow], { question, answer }),
    },
    input("When a caller asks", "question", {
      value: words,
      required: true,
      hint: "Take out anything personal: this is kept with the flow.",
    }),
    field("The receptionist says", h("textarea", { name: "answer", rows: 3, required: true, autofocus: true })),
  );
}

/** @param {Unmatched} said */
async function example({ flow, words }) {
  const intents = [...new Set((await run("flow intents", [flow])).map((it) => it.intent))];
  if (!intents.length)
    throw new Error(`“${flow}” offers callers no choices that take examples. Write an answer instead.`);
  return ask(
    {
      title: "Use as an example",
      action: "Save the example",
      submit: ({ intent, example }) => run("flow example", [flow, intent, example]),
    },
    input("When a caller says", "example", {
      value: words,
      required: true,
      hint: "Take out anything personal: this is kept with the flow.",
    }),
    select(
      "It is a yes to",
      "intent",
      intents.map((intent) => [intent, intent]),
      { autofocus: true },
    ),
  );
}
