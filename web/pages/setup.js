// A form over `tipring init`.

import { run } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { form, input, select } from "../lib/form.js";
import { refresh, status } from "../lib/live.js";
import { banner, card, empty, heading } from "../lib/parts.js";
import { linesCard } from "./lines.js";
import { COUNTRIES, timeZones } from "./setting-names.js";
import { USUAL_WEEK, weekEditor } from "./week.js";

/** @param {import("../lib/router.js").Page} page */
export default function setup({ signal }) {
  if (status().set_up)
    return empty(
      "check",
      "This site is set up",
      "Change it under Hours, Directory, Flows and Settings.",
      h("a", { href: "#/" }, "Go to Today"),
    );
  const [root, week] = [h("div", { class: "stack narrow" }), weekEditor(USUAL_WEEK)];
  const region = new Intl.Locale(navigator.language).maximize().region?.toLowerCase() ?? "";

  /** @param {import("../lib/form.js").Values} values */
  const submit = async ({ name, country, zone, people, operator }) => {
    await run("init", [], {
      name,
      country,
      "time-zone": zone,
      hours: week.written(),
      people,
      operator: operator.trim() || null,
    });
    await refresh();
    const staff =
      "Messages and alarms appear in this console. To have them mailed, or announced on an extension, fill in “Telling staff” in Settings, and send a test.";
    fill(
      root,
      heading(
        `${name} has a receptionist`,
        "Two things remain: a line for it to answer, and a way to tell you of messages.",
      ),
      linesCard(signal, { canAdd: true, canRemove: true }),
      banner("info", staff, h("a", { class: "button", href: "#/settings" }, "Open Settings")),
      h("div", { class: "actions" }, h("a", { class: "button primary", href: "#/" }, "Go to Today")),
    );
    scrollTo(0, 0);
    root.closest("main")?.focus();
  };
  fill(
    root,
    heading("Set up your receptionist", "A few answers are enough, and each can be changed later."),
    form(
      { action: "Make my receptionist", submit },
      card(
        "The office",
        input("Office name", "name", { required: true, value: status().site, hint: "As callers should hear it." }),
        h(
          "div",
          { class: "fields" },
          select("Country", "country", Object.entries(COUNTRIES), { value: region in COUNTRIES ? region : "us" }),
          select("Time zone", "zone", timeZones(), {
            value: Intl.DateTimeFormat().resolvedOptions().timeZone,
            required: true,
          }),
        ),
      ),
      card("Opening hours", week.element),
      card(
        "People",
        input("Staff list", "people", {
          type: "file",
          accept: ".csv,.tsv,.txt",
          hint: "Optional. A CSV file from Excel or Outlook, with names and extensions.",
        }),
        input("Who takes other callers", "operator", {
          hint: "An extension, or a name from the list. With nobody, callers leave a message.",
        }),
      ),
    ),
  );
  return root;
}
