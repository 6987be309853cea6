// The editor's Test panel: a typed call through the draft, with its path highlighted on the canvas.

import { runOne } from "../lib/commands.js";
import { fill, h } from "../lib/dom.js";
import { checkbox, input } from "../lib/form.js";
import { sentence } from "../lib/format.js";
import { banner, button, empty, facts } from "../lib/parts.js";
import { messageOf } from "../lib/toast.js";
import { listenButton } from "./listen-button.js";
import { asFile } from "./parse.js";

/** @import { TestCall } from "../lib/command-types.js" */

/** @type {Partial<Record<TestCall["outcome"], string>>} */
const OUTCOMES = { transfer: "Transferred", hangup: "The flow hung up", caller_hung_up: "You hung up" };

/**
 * @param {import("./draft.js").Draft} draft
 * @param {import("./drawing.js").Drawing} drawing
 */
export function testCall(draft, drawing) {
  /** @type {TestCall | null} */
  let call = null;
  /** @type {string[]} */
  let turns = [];
  let [testedSource, problem, queue] = ["", "", Promise.resolve()];

  /** @param {() => Promise<TestCall | null>} ask */
  const enqueue = (ask) =>
    (queue = queue.then(async () => {
      log.ariaBusy = "true";
      problem = "";
      await ask().then(
        (next) => (call = next),
        (error) => (problem = messageOf(error)),
      );
      log.ariaBusy = null;
      draw();
      drawing.reveal(call?.path.at(-1) ?? "");
      if (call?.held && element.contains(document.activeElement)) box.focus();
    }));

  /** @param {string[]} say */
  const begin = (say) =>
    enqueue(async () => {
      await draft.ready();
      [call, turns, testedSource] = [null, say, draft.source];
      const given = new FormData(options);
      const [caller_id, now] = ["caller_id", "now"].map((name) => String(given.get(name)) || null);
      const [unanswered, approved, live] = ["unanswered", "approved", "live"].map((name) => given.has(name));
      const [file, name] = [asFile(draft.source), draft.name];
      return runOne(
        "flow try",
        { file, name, say, caller_id, now, unanswered, approved, live, hold: true },
        draft.files,
      );
    });

  /** @param {string} text */
  const say = (text) =>
    enqueue(async () => {
      if (!call?.held) return call;
      turns.push(text);
      log.append(h("p", { class: "bubble caller" }, text || "(silence)"));
      return runOne("flow try", { resume: call.held, say: [text], hold: true });
    });

  const options = h(
    "form",
    { class: "form", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    h(
      "div",
      { class: "fields" },
      input("Caller's number", "caller_id", { type: "tel" }),
      input("Time of the call", "now", { type: "datetime-local" }),
    ),
    checkbox("Nobody answers a transfer", "unanswered"),
    checkbox("Staff approve when asked", "approved"),
    checkbox("Really send requests to other hosts", "live"),
  );
  const box = h("input", {
    "aria-label": "What the caller says",
    placeholder: "Say something, or key digits",
    autocomplete: "off",
    maxlength: 1000,
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) say(box.value);
    box.value = "";
  };
  const hangUp = () => enqueue(async () => (call?.held ? runOne("flow try", { resume: call.held }) : call));
  const small = { kind: "quiet small" };
  const reply = h(
    "div",
    { class: "reply" },
    h("form", { class: "row", onsubmit }, box, h("button", { class: "button primary" }, "Send")),
    h(
      "div",
      { class: "actions" },
      button("Stay silent", () => say(""), small),
      button("Hang up", hangUp, small),
      button("Start again", () => begin([]), small),
    ),
  );
  const [log, stale] = [h("div", { class: "log", role: "log", "aria-label": "Test call", tabindex: 0 }), h("div")];
  const element = h(
    "div",
    { class: "chat" },
    h("details", {}, h("summary", {}, "About the call"), options),
    log,
    stale,
    reply,
  );

  function draw() {
    const bubbles = call?.turns.map((turn, at) => [
      at > 0 && h("p", { class: "bubble caller" }, turn.heard ?? "(silence)"),
      turn.said &&
        h(
          "div",
          { class: "bubble" },
          h("p", {}, turn.said),
          listenButton(draft, () => turn.said),
        ),
    ]);
    const vars = Object.entries(call?.vars ?? {}).map(
      ([name, value]) =>
        /** @type {[string, string]} */ ([name, typeof value === "string" ? value : JSON.stringify(value)]),
    );
    const start = button(call ? "Call again" : "Start a test call", () => begin([]), {
      kind: "primary",
      icon: "phone",
    });
    const hadFocus = element.contains(document.activeElement);
    fill(
      log,
      bubbles,
      call?.actions.map((action) => h("small", {}, action)),
      call?.faults.map((fault) => h("p", { class: "fault warn" }, sentence(fault))),
      call &&
        !call.held &&
        h("p", { class: "outcome" }, OUTCOMES[call.outcome] ?? "The call is over", call.to && ` to ${call.to}`),
      problem && h("p", { class: "problem", role: "alert" }, problem),
      call &&
        h("details", {}, h("summary", {}, "Path and variables"), facts([["Path", call.path.join(" → ")], ...vars])),
      call
        ? !call.held && start
        : empty(
            "phone",
            "Try the flow as it is now",
            "It need not be saved. Nothing is stored, and no message is sent.",
            start,
          ),
    );
    reply.hidden = !call?.held;
    if (hadFocus) (call?.held ? box : start).focus();
    log.scrollTop = log.scrollHeight;
    update();
  }

  function update() {
    const shown = element.checkVisibility() ? call : null;
    drawing.light(shown?.path ?? [], shown?.links ?? []);
    const again = button("Replay", () => begin([...turns]), { kind: "small" });
    fill(
      stale,
      call && testedSource !== draft.source && banner("info", "The flow has changed since this call began.", again),
    );
  }
  draft.watch(update);
  draw();
  return { element, update };
}
