// Lists a flow's errors and warnings.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

/** @import { FlowFault } from "../lib/command-types.js" */

const MAX_FAULTS = 30;

/** @param {FlowFault} fault */
export const isError = (fault) => fault.severity === "error";
/** @param {FlowFault} fault */
export const faultPosition = (fault) => fault.node ?? `Line ${fault.line}`;

/**
 * @param {FlowFault[]} faults
 * @param {(fault: FlowFault) => string} [where] Describes where each is.
 * @param {(fault: FlowFault) => unknown} [go] Makes each a button.
 */
export function faultList(faults, where, go) {
  const items = faults
    .slice(0, MAX_FAULTS)
    .map((fault) =>
      h(
        go ? "button" : "p",
        { class: `fault ${isError(fault) ? "bad" : "warn"}`, onclick: go && (() => go(fault)) },
        where && h("strong", {}, where(fault), " "),
        sentence(fault.message),
      ),
    );
  return [items, faults.length > MAX_FAULTS && h("small", {}, `And ${faults.length - MAX_FAULTS} more.`)];
}
