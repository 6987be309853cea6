// Runs the daemon's commands, with typed requests and replies.

import { ApiError, send } from "./api.js";
import { sentence } from "./format.js";

/** @import { Commands, Reply, Request } from "./command-types.js" */
/**
 * A command's fields, and files that no field names, such as a flow's knowledge. A `Blob` in a field is uploaded.
 * @template {keyof Commands} Name
 * @typedef {{} extends Request<Name>
 *   ? [request?: Request<Name>, files?: File[]]
 *   : [request: Request<Name>, files?: File[]]} Arguments
 */

/** What fits in a request, after base64. */
const MAX_FILE_BYTES = 23 << 20;

/**
 * Gives all that a command printed. `passed` is false if it ran, and found something wrong.
 * @template {keyof Commands} Name
 * @param {Name} name
 * @param {Arguments<Name>} given
 * @returns {Promise<{ items: Reply<Name>[], notes: string[], passed: boolean }>}
 */
export async function runFully(name, ...given) {
  const { items, notes, passed } = await (await send("POST", "command", await body(name, ...given))).json();
  return { items, notes: notes.map(sentence), passed };
}

/**
 * Gives a command's items, or throws if it did not pass.
 * @template {keyof Commands} Name
 * @param {Name} name
 * @param {Arguments<Name>} given
 */
export async function run(name, ...given) {
  const { items, notes, passed } = await runFully(name, ...given);
  if (!passed) throw new ApiError(notes.join("\n") || "That did not work.", 422);
  return items;
}

/**
 * For a command that has one item.
 * @template {keyof Commands} Name
 * @param {Name} name
 * @param {Arguments<Name>} given
 */
export const runOne = async (name, ...given) => (await run(name, ...given))[0];

/**
 * Gives the file that a command writes under `fileName`.
 * @template {keyof Commands} Name
 * @param {string} fileName
 * @param {Name} name
 * @param {Request<Name>} request
 */
export async function fileFrom(fileName, name, request) {
  const response = await send("POST", `command?${new URLSearchParams({ file: fileName })}`, await body(name, request));
  if (!response.ok) throw new ApiError("That did not work.", response.status);
  return new File([await response.blob()], fileName, { type: fileName.endsWith(".wav") ? "audio/wav" : "" });
}

/**
 * Each blob is sent beside the fields, in which its name stands for it.
 * @param {string} command
 * @param {object} request
 * @param {File[]} otherFiles
 */
async function body(command, request = {}, otherFiles = []) {
  /** @type {Map<string, Blob>} */
  const blobs = new Map();
  /** @type {(value: unknown) => unknown} */
  const named = (value) => {
    if (!(value instanceof Blob)) return Array.isArray(value) ? value.map(named) : value;
    if (value.size > MAX_FILE_BYTES) throw new ApiError(`The limit for a file is ${MAX_FILE_BYTES >> 20} MB.`, 413);
    const name = value instanceof File && !blobs.has(value.name) ? value.name : `file-${blobs.size + 1}`;
    blobs.set(name, value);
    return name;
  };
  otherFiles.forEach(named);
  const fields = Object.fromEntries(Object.entries(request).map(([field, value]) => [field, named(value)]));
  const files = await Promise.all([...blobs].map(async ([name, blob]) => [name, await base64(blob)]));
  return { command, fields, files: Object.fromEntries(files) };
}

/**
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^data:(.*;base64,)?/, ""));
    reader.onerror = () => reject(new Error("The file cannot be read. Choose it again."));
    reader.readAsDataURL(blob);
  });
}
