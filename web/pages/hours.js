// The Hours page: the usual week, holidays, the clock and greetings.

import { run, runFully, runOne } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input, select } from "../lib/form.js";
import { clockTime, count, when } from "../lib/format.js";
import { button, card, empty, facts, heading, region, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";
import { greetings } from "./greetings.js";
import { greetingField, openState, setClock } from "./opening.js";
import { DAYS, isAlwaysOpen, timesOf, weekEditor } from "./week.js";

/** @import { Values } from "../lib/form.js" */
/** @import { Hours, TimeSource, UpcomingHoliday } from "../lib/command-types.js" */

const HOLIDAYS_SHOWN = 12;

/** @type {Record<TimeSource, string>} */
const TIME_SOURCES = {
  ntp: "The network",
  desk: "Someone at the desk",
  system: "The box’s own clock",
  cellular: "The cellular network",
  caller_id: "Caller ID",
};

export default async function hours() {
  let shown = HOLIDAYS_SHOWN;
  const greetingsCard = await region(greetings);
  const { element } = await region(async (redraw) => {
    const [{ hours, statusBadge, actions, warning }, holidays, clock] = await Promise.all([
      openState(redraw),
      run("hours holidays list"),
      runOne("clock show"),
    ]);
    /** @type {(label: string, work: () => Promise<unknown>, kind?: string) => HTMLElement} */
    const change = (label, work, kind = "small") => button(label, () => work().then(redraw), { kind });
    const rows = table(holidays.slice(0, shown), {
      Holiday: (it) => [
        h("strong", {}, it.name),
        h("small", {}, it.when),
        it.greeting && h("small", {}, `“${it.greeting}”`),
      ],
      "": (it) => [
        change("Greeting", () => editGreeting(it), "quiet small"),
        change("Remove", () => removeHoliday(it), "quiet small"),
      ],
    });
    const clockFacts = facts([
      ["Time", when(clock.now)],
      ["Time zone", clock.time_zone?.replaceAll("_", " ")],
      ["Set by", clock.source ? TIME_SOURCES[clock.source] : "Nothing yet: this is a guess"],
    ]);
    return [
      heading("Hours", null, statusBadge, actions),
      warning,
      h(
        "div",
        { class: "columns" },
        card(
          { title: "Usual week", actions: change("Edit", () => editWeek(hours.week)) },
          weekFacts(hours.week),
          hours.spoken && h("small", {}, `Callers hear: “${hours.spoken}”`),
        ),
        h(
          "div",
          { class: "stack" },
          card(
            { title: "Holidays", actions: [change("Import a calendar", importHolidays), change("Add", addHoliday)] },
            holidays.length
              ? rows
              : empty(
                  "sun",
                  "No holidays ahead",
                  "Add the days on which you are closed, and callers are told when you open again.",
                ),
            holidays.length > shown && change(`Show all ${holidays.length}`, async () => (shown = Infinity)),
          ),
          card({ title: "Clock", actions: clock.source !== "ntp" && change("Set the clock", setClock) }, clockFacts),
        ),
      ),
    ];
  });
  return [element, greetingsCard.element];
}

/** @param {Hours} week */
function weekFacts(week) {
  if (isAlwaysOpen(week)) return h("p", {}, "Always open.");
  /** @param {string[]} spans */
  const times = (spans) =>
    spans.length
      ? spans.map((span) => h("div", {}, timesOf(span).map(clockTime).join(" – ")))
      : h("span", { class: "muted" }, "Closed");
  return facts(DAYS.map(([day, name]) => [name, times(week[day])]));
}

/** @param {Hours} week */
function editWeek(week) {
  const { element, written } = weekEditor(week);
  return ask(
    { title: "The usual week", action: "Save", submit: () => run("hours set", { hours: [written()] }) },
    element,
  );
}

function addHoliday() {
  /** @param {Values} values */
  const submit = ({ name, from, start, to, yearly, greeting }) =>
    run("hours holidays add", {
      name,
      from: `${from} ${start}`.trim(),
      to: to || null,
      yearly: yearly || null,
      greeting: greeting || null,
    });
  const repeats = {
    "": "Only this once",
    date: "Every year, on the same date",
    weekday: "Every year, on the same weekday of the month",
    "last-weekday": "Every year, on the month’s last such weekday",
  };
  return ask(
    { title: "Add a holiday", action: "Add holiday", submit },
    input("Name", "name", { required: true, placeholder: "New Year’s Day" }),
    h(
      "div",
      { class: "fields" },
      input("First day", "from", { type: "date", required: true }),
      input("Last day", "to", { type: "date", hint: "If it is more than one day." }),
      input("Closing at", "start", { type: "time", hint: "If it begins during the day." }),
    ),
    select("Repeats", "yearly", Object.entries(repeats)),
    greetingField(),
  );
}

/** @param {UpcomingHoliday} holiday */
function editGreeting({ id, name, greeting }) {
  return ask(
    {
      title: name,
      action: "Save",
      submit: ({ greeting }) => run("hours holidays greeting", { id, text: greeting || null }),
    },
    greetingField(greeting ?? ""),
  );
}

/** @param {UpcomingHoliday} holiday */
function removeHoliday({ id, name }) {
  return confirm(`Remove ${name}?`, "The usual hours will hold on that day.", "Remove", () =>
    run("hours holidays remove", { id: [id] }),
  );
}

async function importHolidays() {
  /** @type {File} */
  let file;
  /** @type {{ items: UpcomingHoliday[], notes: string[] }} */
  let found = { items: [], notes: [] };
  /** @param {Values} values */
  const preview = async (values) =>
    (found = await runFully("hours holidays import", { file: (file = values.file), preview: true }));
  const chooser = input("File", "file", {
    type: "file",
    accept: ".ics",
    required: true,
    hint: "An .ics file from Outlook, Google Calendar or the like. You close for each event in it.",
  });
  if (!(await ask({ title: "Import a calendar", action: "See what it holds", submit: preview }, chooser))) return;
  await ask(
    {
      title: `Close for ${count(found.items.length, "holiday")}?`,
      action: "Import",
      submit: () => run("hours holidays import", { file }).then(() => toast("The holidays are imported.")),
    },
    // The last note is the count, which the title has.
    found.notes.slice(0, -1).map((note) => h("p", { class: "muted" }, note)),
    h("div", { class: "scroller", tabindex: 0 }, facts(found.items.map((it) => [it.name, it.when]))),
  );
}
