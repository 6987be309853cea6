// Sends requests to the daemon's HTTP API, and throws its errors.

import { sentence } from "./format.js";

/** @import { CommandError } from "./command-types.js" */

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 when the daemon cannot be reached.
   * @param {Partial<CommandError>} [cause]
   */
  constructor(message, status, { kind, field } = {}) {
    super(message);
    this.status = status;
    this.kind = kind;
    this.field = field;
  }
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
  if (response.status === 401 && path.startsWith("command")) dispatchEvent(new Event("loggedout"));
  const copy = response.clone();
  /** The log-in endpoints give `error`. @type {Partial<CommandError> & { error?: string, passed?: boolean }} */
  const failure = await copy.json().catch(() => ({}));
  // The command ran, and found something wrong.
  if (failure.passed === false) return response;
  throw new ApiError(sentence(failure.message ?? failure.error ?? "That did not work"), response.status, failure);
}
