// Types that the flow editor's modules share.

/** The keys and list indexes that lead to a value. @typedef {(string | number)[]} Path */
/** @typedef {[number, number]} Point */
/** @typedef {{ label: string, caption: string, to: string, path: Path }} OutlineLink */
/**
 * @typedef {object} OutlineNode
 * @property {string} id
 * @property {string} verb
 * @property {string} summary
 * @property {number} line
 * @property {Point | null} at
 * @property {string[]} roles
 * @property {string[]} exits
 * @property {OutlineLink[]} links
 */
/** @typedef {{ strict: boolean, freeform: boolean, entry: string | null, nodes: OutlineNode[] }} Outline */
/** @typedef {{ severity: "error" | "warning", node: string | null, line: number, column: number, message: string }} Fault */
/** `document` and `outline` are null while the text is not YAML. @typedef {{ source: string, document: any, outline: Outline | null, faults: Fault[] }} ParsedFlow */
/** @typedef {{ do: string, path?: Path, value?: unknown, id?: string, to?: string, index?: number }} Edit */
/** A node, or with `link` one of its links, by label. @typedef {{ id: string, link?: string }} GraphSelection */
/** Identifies a step across renames, which `id` follows. @typedef {{ id: string, isGone: boolean }} StepHandle */
/** The saved version that a draft is based on. @typedef {{ version: number, source: string }} BaseVersion */

export {};
