// One message, on Today and in the inbox.

import { fileFrom, run } from "../lib/api.js";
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

/**
 * @typedef {{ id: number, call: string, left_at: string, state: "new" | "heard" | "done", caller: string | null, caller_name: string | null,
 *   name: string | null, callback: string | null, callback_confirmed: boolean, caller_declined: boolean, for: string | null,
 *   person: number | null, transcript: string, audio_ms: number, urgent: boolean, voicemail: boolean, recording: boolean }} Message
 */

const NO_WORDS = "No words were made out. Play it to hear it.";
const NO_REASON = "The caller gave no reason.";

/** @param {string} number */
function phone(number) {
  return h("a", { href: `tel:${number.replace(/[^\d+]/g, "")}` }, number);
}

/**
 * @param {Message} message
 * @param {{ brief?: boolean, changed?: () => Promise<unknown> }} [how]
 */
export function messageRow(message, { brief, changed } = {}) {
  const { id } = message;
  const redraw = () => Promise.all([refresh(), changed?.()]);
  /** @param {string} verb */
  const mark = (verb) => run(["messages", verb], [id]).then(redraw);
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
          run("messages assign", to ? [id, `id:${to}`] : [id]).then(([{ told }]) => toast(`Passed on. ${told}`)),
      },
      select("To", "to", [["", "The desk"], ...people], { value: message.person ?? "" }),
    );
    await redraw();
  };
  const erase = async () => {
    /** @type {{ note: string }[]} */
    let unreached = [];
    const isErased = await confirm(
      "Erase this message?",
      "Its words and sound are gone for good, with the call’s conversation and recording. Mail that has already been sent is not reached.",
      "Erase",
      async () => (unreached = await run("messages delete", [id])),
    );
    await redraw();
    if (isErased) await reportErased(unreached.map((it) => it.note));
  };

  const name = `message-${id}.wav`;
  const play = player(
    "Play",
    () => fileFrom(name, "messages export", [id, name]),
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
      callback && ["Call back on ", phone(callback), !callback_confirmed && " (unconfirmed)"],
      caller && !callback_confirmed && ["Called from ", phone(caller), caller_declined && " (not the number to call)"],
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
