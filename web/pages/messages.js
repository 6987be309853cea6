// The Messages page: the inbox, as messages to do and messages that are done.

import { run } from "../lib/commands.js";
import { h } from "../lib/dom.js";
import { liveList } from "../lib/list.js";
import { whenChanged } from "../lib/live.js";
import { button, card, empty, heading, switcher } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { messageRow } from "./message.js";

/** @import { Message } from "../lib/command-types.js" */

const PAGE_SIZE = 25;

/** @param {import("../lib/router.js").Page} page */
export default async function messages({ query, signal }) {
  let [view, shown, latestRequest] = [query.get("show") === "done" ? "done" : "open", PAGE_SIZE, 0];
  const lists = {
    open: list(() =>
      empty("check", "All caught up", "Messages that callers leave appear here, with their words written out."),
    ),
    done: list(() => empty("message", "Nothing is marked done yet")),
  };
  const more = button("Show older messages", () => load((shown += PAGE_SIZE)));

  /** @param {() => HTMLElement} none */
  function list(none) {
    return liveList(
      (/** @type {Message} */ it) => it.id,
      (it) => messageRow(it, { changed: load }),
      () => card(null, none()),
    );
  }

  async function load(limit = shown) {
    const [request, isDone] = [++latestRequest, view === "done"];
    const found = await run("messages list", { state: isDone ? ["done"] : ["new", "heard"], last: limit + 1 });
    if (request !== latestRequest) return;
    const [on, off] = isDone ? [lists.done, lists.open] : [lists.open, lists.done];
    on.show(found.reverse().slice(0, limit));
    off.show([]);
    [on.element.hidden, off.element.hidden, more.hidden] = [false, true, found.length <= limit];
  }

  /** @param {string} chosen */
  const choose = (chosen) => {
    [view, shown] = [chosen, PAGE_SIZE];
    remember(link(["messages"], { show: view === "done" ? view : null }));
    return load();
  };
  await load();
  whenChanged((status) => [status.new_messages, status.messages], load, signal);
  const views = switcher("Show", { open: "To do", done: "Done" }, view, choose);
  return [
    heading("Messages", null, views),
    lists.open.element,
    lists.done.element,
    h("div", { class: "actions" }, more),
  ];
}
