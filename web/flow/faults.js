// Lists a flow's errors and warnings.

import { plain } from "../lib/api.js";
import { h } from "../lib/dom.js";

/** @import { Fault } from "./types.js" */

const MAX_FAULTS = 30;

/** @param {Fault} fault */
export const isError = (fault) => fault.severity === "error";
/** @param {Fault} fault */
export const faultPosition = (fault) => fault.node ?? `Line ${fault.line}`;

/**
 * @param {Fault[]} faults
 * @param {(fault: Fault) => string} [where] Describes where each is.
 * @param {(fault: Fault) => unknown} [go] Makes each a button.
 */
export function faultList(faults, where, go) {
  const items = faults
    .slice(0, MAX_FAULTS)
    .map((fault) =>
      h(
        go ? "button" : "p",
        { class: `fault ${isError(fault) ? "bad" : "warn"}`, onclick: go && (() => go(fault)) },
        where && h("strong", {}, where(fault), " "),
        plain(fault.message),
      ),
    );
  return [items, faults.length > MAX_FAULTS && h("small", {}, `And ${faults.length - MAX_FAULTS} more.`)];
}
