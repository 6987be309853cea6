// The Hours page's card of greetings: the prompts that staff may reword or record without editing a flow.

import { fileFrom, run } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, input } from "../lib/form.js";
import { duration } from "../lib/format.js";
import { badge, button, card, empty, player } from "../lib/parts.js";

/** @param {string} name */
const titleOf = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

/** @param {() => Promise<void>} redraw */
export async function greetings(redraw) {
  const all = await run("greetings list");
  const rows = all.map((it) => {
    const [{ name }, text, isRecorded] = [it, it.text ?? it.default ?? "", it.recording_ms != null];
    const sound = () =>
      isRecorded
        ? fileFrom("sound.wav", "greetings export", { name, file: "sound.wav" })
        : fileFrom("sound.wav", "say", { text: withPlaceholders(text), out: "sound.wav" });
    const reset = () =>
      confirm(`Reset “${titleOf(name)}”?`, "Your own words and recording are erased.", "Reset", () =>
        run("greetings remove", { name }),
      );
    return h(
      "article",
      { class: "message", "aria-label": titleOf(name) },
      h(
        "div",
        { class: "words" },
        h(
          "header",
          {},
          h("strong", {}, titleOf(name)),
          isRecorded && badge("Recorded", "info"),
          !it.flows.length && badge("Not in use", "warn"),
        ),
        h(
          "p",
          { class: "muted" },
          isRecorded ? `A recording, ${duration(it.recording_ms ?? 0)} long.` : withPlaceholders(text),
        ),
      ),
      h(
        "div",
        { class: "actions" },
        player("Listen", sound),
        button("Change", () => edit(it).then(redraw)),
        (it.text || isRecorded) && button("Reset", () => reset().then(redraw), { kind: "quiet" }),
      ),
    );
  });
  return card(
    "Greetings",
    all.length
      ? h("div", { class: "divided" }, rows)
      : empty("message", "No greetings to change", "A flow chooses which of its lines the desk may reword."),
  );
}

/** A template, with the name of each value that a call fills in. @param {string} text */
function withPlaceholders(text) {
  return text
    .replace(/\{%.*?%\}/g, "")
    .replace(/\{\{\s*([\w.]+).*?\}\}/g, (_, name) => `(${name.replace(/[._]/g, " ")})`);
}

/** @param {import("../lib/command-types.js").ListedGreeting} greeting */
function edit(greeting) {
  const text = greeting.text ?? greeting.default ?? "";
  /** @param {import("../lib/form.js").Values} values */
  const submit = ({ words, audio }) =>
    run("greetings set", { name: greeting.name, text: audio && words === text ? null : words, audio });
  const hint =
    greeting.recording_ms == null
      ? "{{ site.name }}, {{ site.hours }} and {{ site.next_opening }} are filled in at each call."
      : "Saving words alone erases the recording.";
  return ask(
    { title: titleOf(greeting.name), action: "Save", submit },
    field("What callers are told", h("textarea", { name: "words", rows: 4, value: text }), hint),
    input("Or a recording", "audio", {
      type: "file",
      accept: ".wav",
      hint: "A WAV file, played in place of the words. Staff with a PIN can also record one by phone.",
    }),
  );
}
