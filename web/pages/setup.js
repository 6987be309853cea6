// The set-up page of a new site: a form for `tipring init`.

import { run } from "../lib/commands.js";
import { fill, h } from "../lib/dom.js";
import { form, input, select } from "../lib/form.js";
import { refresh, status } from "../lib/live.js";
import { banner, card, empty, heading } from "../lib/parts.js";
import { attempt } from "../lib/toast.js";
import { importNotes, PEOPLE_FILES } from "./import-notes.js";
import { linesCard } from "./lines.js";
import { COUNTRIES, countryChoices, timeZones } from "./setting-names.js";
import { USUAL_WEEK, weekEditor } from "./week.js";

/** @param {import("../lib/router.js").Page} page */
export default async function setup({ signal }) {
  if (status().set_up)
    return empty(
      "check",
      "This site is set up",
      "Change it under Hours, Directory, Flows and Settings.",
      h("a", { href: "#/" }, "Go to Today"),
    );
  const [root, week] = [h("div", { class: "stack narrow" }), weekEditor(USUAL_WEEK)];
  const place = await placeFields();

  /** @param {import("../lib/form.js").Values} values */
  const submit = async ({ name, country, time_zone, people, operator }) => {
    const hours = week.written();
    const items = await run("init", { name, country, time_zone, hours, people, operator: operator.trim() || null });
    await refresh();
    const staff =
      "Messages and alarms appear in this console. To have them mailed, or announced on an extension, fill in “Telling staff” in Settings, and send a test.";
    fill(
      root,
      heading(
        `${name} has a receptionist`,
        "Two things remain: a line for it to answer, and a way to tell you of messages.",
      ),
      items.some((item) => item.kind === "read") && card("The staff list", importNotes(items)),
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
        place,
      ),
      card("Opening hours", week.element),
      card(
        "People",
        input("Staff list", "people", {
          type: "file",
          accept: PEOPLE_FILES,
          hint: "Optional. A spreadsheet, CSV or vCard file, with names and extensions.",
        }),
        input("Who takes other callers", "operator", {
          hint: "An extension, or a name from the list. With nobody, callers leave a message.",
        }),
      ),
    ),
  );
  return root;
}

/** The country chooses the emergency number that callers are told, so it is only ever suggested, and in plain view. */
async function placeFields() {
  const [hint, settings] = [h("span", { role: "status" }), Object.fromEntries(await run("settings list"))];
  let isChosen = Boolean(settings["line.country"]);
  const explain = () => {
    const found = COUNTRIES.find((it) => it.code === country.value);
    const number = found?.emergency_number ?? "their local emergency number";
    fill(hint, found && [!isChosen && "Suggested by the time zone. ", `Callers in danger are told to call ${number}.`]);
  };
  const suggest = async () => {
    const asked = zone.value;
    const [found] = asked && !isChosen ? await run("countries", { time_zone: asked }) : [];
    if (!isChosen && asked === zone.value) country.value = found?.code ?? "";
    explain();
  };
  const choose = () => {
    isChosen = true;
    explain();
  };
  const element = h(
    "div",
    { class: "fields" },
    select("Country", "country", countryChoices(), {
      value: settings["line.country"] ?? "",
      required: true,
      hint,
      onchange: choose,
    }),
    select("Time zone", "time_zone", timeZones(), {
      value: Intl.DateTimeFormat().resolvedOptions().timeZone,
      required: true,
      onchange: () => attempt(suggest),
    }),
  );
  const [country, zone] = element.querySelectorAll("select");
  await suggest();
  return element;
}
