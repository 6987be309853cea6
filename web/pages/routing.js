// The Routing page: which flow answers each line and dialled number.

import { run } from "../lib/commands.js";
import { ask } from "../lib/dialog.js";
import { h, stylesheet } from "../lib/dom.js";
import { input, select } from "../lib/form.js";
import { badge, button, card, empty, heading, region } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { attempt } from "../lib/toast.js";
import { applyBanner } from "../flow/staged-routes.js";

await stylesheet(new URL("../flow/pages.css", import.meta.url));

const [ANY, DIALLED] = ["*", "dialled:"];

/** @param {string} line */
function describeLine(line) {
  if (line === ANY) return ["All calls", "Unless a line or a number below has its own flow"];
  return line.startsWith(DIALLED)
    ? [`Calls to ${line.slice(DIALLED.length)}`, "The number dialled, on a SIP line"]
    : [line, "A line"];
}

export default async function routing() {
  const { element } = await region(async (redraw) => {
    const [routes, flows] = await Promise.all([run("route list"), run("flow list", { per_page: 1000 })]);
    const names = flows.map((flow) => flow.name).sort((a, b) => a.localeCompare(b));
    if (!names.length)
      return card(
        null,
        empty("route", "There is no flow to route calls to", null, h("a", { href: link(["flows"]) }, "Make one")),
      );
    if (routes[0]?.line !== ANY) routes.unshift({ line: ANY, flow: null, staged_flow: null });

    const choices = names.map((name) => /** @type {const} */ ([name, name]));
    const rows = routes.map(({ line, flow, staged_flow: staged }) => {
      const [title, hint] = describeLine(line);
      const onchange = () =>
        attempt(async () => {
          await (menu.value ? run("route set", { flow: menu.value, line }) : run("route unset", { line })).finally(
            redraw,
          );
          [...element.querySelectorAll("select")].find((other) => other.ariaLabel === title)?.focus();
        });
      const none = h(
        "option",
        { value: "", disabled: line === ANY },
        line === ANY ? "Choose a flow" : "The same as all calls",
      );
      const menu = h(
        "select",
        { "aria-label": title, value: staged ?? flow ?? "", onchange },
        none,
        names.map((name) => h("option", { value: name }, name)),
      );
      const state =
        staged !== null
          ? badge(flow ? `Still ${flow}` : "Not applied", "warn")
          : flow && h("a", { href: link(["flows", flow]), "aria-label": `Open ${flow}` }, "Open");
      return h("li", {}, h("div", {}, h("strong", {}, title), h("small", {}, hint)), state, menu);
    });
    /** @param {Record<string, string>} values */
    const submit = ({ number, flow }) => run("route set", { flow, line: DIALLED + number });
    const add = () =>
      ask(
        { title: "Route a dialled number", action: "Stage", submit },
        input("Number", "number", {
          required: true,
          hint: "The number that callers dial, in any spelling, or an extension.",
        }),
        select("Flow", "flow", choices),
      ).then(redraw);
    return [
      applyBanner(routes, redraw),
      card(
        { title: "Who answers", actions: button("Add a number", add, { icon: "add" }) },
        h("ul", { class: "flow-rows" }, rows),
      ),
    ];
  });
  return [heading("Routing", "Which flow answers each call. A change waits until you apply it."), element];
}
