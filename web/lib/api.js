// Sends requests to the daemon's HTTP API, and throws its errors.

import { punctuate } from "./format.js";

/** @import { CommandError } from "./command-types.js" */
/** A file stands for its name, and is sent with the command. @typedef {string | number | Blob} Word */
/** `true` is a flag, a list repeats the option, and `false` or `null` leaves it out. @typedef {Record<string, Word | Word[] | boolean | null | undefined>} Options */
/** @typedef {{ name: string, role: "desk" | "admin", person: number | null }} User */

/** What fits in a request, after base64. */
const MAX_FILE_BYTES = 23 << 20;

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 when the daemon cannot be reached.
   * @param {Partial<CommandError>} [cause]
   * @param {any[]} [items] What a command printed when it ran, and found something wrong.
   */
  constructor(message, status, { kind, field } = {}, items = []) {
    super(message);
    this.status = status;
    this.kind = kind;
    this.field = field;
    this.items = items;
  }
}

/**
 * Runs a command, and gives each line that it prints under `--json`.
 * `run("calls list", [], { last: 5 })` is `tipring calls list --last 5`.
 * @param {string | string[]} command
 * @param {Word[]} [values] Its arguments, which are never taken for options.
 * @param {Options} [options]
 * @param {File[]} [beside] Files that its arguments do not name, such as a flow's knowledge.
 * @returns {Promise<any[]>}
 */
export async function run(command, values = [], options = {}, beside = []) {
  const response = await send("POST", "run", await order(command, values, options, beside));
  return (await response.json()).items;
}

/**
 * The same, also for a command that ran and found something wrong.
 * @type {typeof run}
 */
export const runAnyway = (...given) =>
  run(...given).catch((error) => (error.items?.length ? error.items : Promise.reject(error)));

/**
 * Runs a command, and gives the file that it writes under `name`.
 * @param {string} name
 * @param {string | string[]} command
 * @param {Word[]} [values]
 * @param {Options} [options]
 */
export async function fileFrom(name, command, values = [], options = {}) {
  const response = await send(
    "POST",
    `run?${new URLSearchParams({ file: name })}`,
    await order(command, values, options),
  );
  return new File([await response.blob()], name, { type: name.endsWith(".wav") ? "audio/wav" : "" });
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 */
export async function send(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError("The receptionist cannot be reached. Check that its box is on and connected.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && /^(run|command)/.test(path)) dispatchEvent(new Event("loggedout"));
  const failure = await response
    .clone()
    .json()
    .catch(() => ({}));
  // The command ran, and found something wrong.
  if (failure.notes) return response;
  if (failure.kind) throw new ApiError(punctuate(failure.message), response.status, failure);
  /** @type {{ error?: string, items?: any[] }} */
  const { error, items = [] } = failure;
  const notes = items.map((item) => item.note).filter(Boolean);
  throw new ApiError(plain(error ?? (notes.join("\n") || "That did not work")), response.status, {}, items);
}

/**
 * A command's message as a sentence, without its advice for someone at a shell.
 * @param {string} message
 */
export function plain(message) {
  const text = message
    .replace(/^error: /, "")
    .replace(/\n+(Usage:|For more information)[^]*/, "")
    .replace(/^invalid value '(.*)' for '[^']*': /, "“$1”: ")
    .replace(/; [^;]*`tipring [^;]*$/, "")
    .replace(/`([^`\n]*)`/g, "“$1”");
  return text.replace(/^[a-z]+\b(?!\.\w)/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");
}

/**
 * @param {string | string[]} command
 * @param {Word[]} values
 * @param {Options} options
 * @param {File[]} [beside]
 */
async function order(command, values, options, beside = []) {
  /** @type {Map<string, Blob>} */
  const blobs = new Map();
  /** @param {Word} word */
  const spell = (word) => {
    if (!(word instanceof Blob)) return String(word);
    if (word.size > MAX_FILE_BYTES) throw new ApiError(`The limit for a file is ${MAX_FILE_BYTES >> 20} MB.`, 413);
    const name = word instanceof File && !blobs.has(word.name) ? word.name : `file-${blobs.size + 1}`;
    blobs.set(name, word);
    return name;
  };
  beside.forEach(spell);
  const words = typeof command === "string" ? command.split(" ") : [...command];
  for (const [name, given] of Object.entries(options)) {
    for (const value of [given].flat()) {
      if (value === true) words.push(`--${name}`);
      else if (value !== false && value != null) words.push(`--${name}=${spell(value)}`);
    }
  }
  if (values.length) words.push("--", ...values.map(spell));
  const files = await Promise.all([...blobs].map(async ([name, blob]) => [name, await base64(blob)]));
  return { command: words, files: Object.fromEntries(files) };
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
