// The row that shows one message, with its buttons, on the Today and Messages pages.

import { fileFrom, run, runFully, runOne } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { select } from "../lib/form.js";
import { duration, when } from "../lib/format.js";
import { refresh } from "../lib/live.js";
import { badge, button, player } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { callerOf } from "./call-parts.js";
import { reportErased } from "./erase.js";

/** @import { Message } from "../lib/command-types.js" */

const NO_WORDS = "No words were made out. Play it to hear it.";
const NO_REASON = "The caller gave no reason.";

/** @param {string} number */
function phoneLink(number) {
  return h("a", { href: `tel:${number.replace(/[^\d+]/g, "")}` }, number);
}

/**
 * @param {Message} message
 * @param {{ brief?: boolean, changed?: () => Promise<unknown> }} [how]
 */
export function messageRow(message, { brief, changed } = {}) {
  const { id } = message;
  const redraw = () => Promise.all([refresh(), changed?.()]);
  /** @param {"heard" | "done" | "reopen"} verb */
  const mark = (verb) => run(`messages ${verb}`, { id }).then(redraw);
  const toggle = async () => {
    if (message.state === "done") return mark("reopen");
    await mark("done");
    toast("Marked as done.", () => mark("reopen"));
  };
  const assign = async () => {
    const people = (await run("directory list")).map((it) => /** @type {const} */ ([it.id, it.name]));
    await ask(
      {
        title: "Pass this message on",
        action: "Pass on",
        submit: ({ to }) =>
          runOne("messages assign", { id, person: to ? `id:${to}` : null }).then(({ told }) =>
            toast(`Passed on. ${told}`),
          ),
      },
      select("To", "to", [["", "The desk"], ...people], { value: message.person ?? "" }),
    );
    await redraw();
  };
  const erase = async () => {
    /** @type {string[]} */
    let unreached = [];
    const isErased = await confirm(
      "Erase this message?",
      "Its words and sound are gone for good, with the call’s conversation and recording. Mail that has already been sent is not reached.",
      "Erase",
      async () => (unreached = (await runFully("messages delete", { id })).notes),
    );
    await redraw();
    if (isErased) await reportErased(unreached);
  };

  const name = `message-${id}.wav`;
  const play = player(
    "Play",
    () => fileFrom(name, "messages export", { id, file: name }),
    () => message.state === "new" && mark("heard"),
  );
  const [words, done] = [h("div", { class: "words" }), button("", toggle)];
  const quiet = { kind: "quiet small" };
  const more = !brief && [
    h("span", { class: "spacer" }),
    h("a", { class: "button quiet small", href: link(["calls", message.call]) }, "See the call"),
    button("Pass on", assign, quiet),
    button("Erase", erase, quiet),
  ];
  const actions = h("div", { class: "actions" }, play, done, more);
  const element = h("article", { class: brief ? "message" : "message card" }, words, actions);

  /** @param {Message} latest */
  const update = (latest) => {
    message = latest;
    const { callback, callback_confirmed, caller, caller_declined, audio_ms, recording } = message;
    const details = [
      message.for && `For ${message.for}`,
      callback && ["Call back on ", phoneLink(callback), !callback_confirmed && " (unconfirmed)"],
      caller &&
        !callback_confirmed && ["Called from ", phoneLink(caller), caller_declined && " (not the number to call)"],
      audio_ms > 0 && !recording && duration(audio_ms),
    ];
    [actions.hidden, play.hidden] = [recording, !audio_ms];
    fill(done, message.state === "done" ? "Reopen" : "Mark done");
    fill(
      words,
      h(
        "header",
        {},
        h("strong", {}, message.name || callerOf(message)),
        message.urgent && badge("Urgent", "bad"),
        recording ? badge("Still being recorded", "good") : message.state === "new" && badge("New", "info"),
        !message.voicemail && badge("Missed call", "warn"),
        h("small", {}, when(message.left_at)),
      ),
      h(
        "p",
        { class: brief && "clamped" },
        message.transcript || (!recording && h("em", { class: "muted" }, audio_ms ? NO_WORDS : NO_REASON)),
      ),
      h(
        "small",
        {},
        details.filter(Boolean).map((detail, index) => [index > 0 && " · ", detail]),
      ),
    );
  };
  return { element, update };
}
