// Types that the flow editor's modules share, besides those generated from the commands.

/** @typedef {[number, number]} Point */
/** A node, or with `link` one of its links, by label. @typedef {{ id: string, link?: string }} GraphSelection */
/** Identifies a step across renames, which `id` follows. @typedef {{ id: string, isGone: boolean }} StepHandle */
/** The saved version that a draft is based on. @typedef {{ version: number, source: string }} BaseVersion */

export {};
