// What `flow graph` and `flow edit` print.

/** The keys and list indexes that lead to a value. @typedef {(string | number)[]} Path */
/** @typedef {[number, number]} Point */
/** @typedef {{ label: string, caption: string, to: string, path: Path }} Arrow */
/**
 * @typedef {object} Card
 * @property {string} id
 * @property {string} verb
 * @property {string} summary
 * @property {number} line
 * @property {Point | null} at
 * @property {string[]} roles
 * @property {string[]} exits
 * @property {Arrow[]} links
 */
/** @typedef {{ strict: boolean, freeform: boolean, entry: string | null, nodes: Card[] }} Outline */
/** @typedef {{ severity: "error" | "warning", node: string | null, line: number, column: number, message: string }} Fault */
/** `document` and `outline` are null while the text is not YAML. @typedef {{ source: string, document: any, outline: Outline | null, faults: Fault[] }} Reading */
/** @typedef {{ do: string, path?: Path, value?: unknown, id?: string, to?: string, index?: number }} Edit */
/** A node, or with `link` one of its links, by label. @typedef {{ id: string, link?: string }} Choice */
/** One step for as long as it is in the draft. `id` follows its renames. @typedef {{ id: string, isGone: boolean }} Step */
/** @typedef {{ version: number, source: string }} Saved */

export {};
