// Reads the flow language's JSON Schema as the kinds of field that a form has.

import { runOne } from "../lib/commands.js";

/**
 * The keywords of the JSON Schema standard that are read here.
 * @typedef {{ $ref?: string, $defs?: Record<string, Schema>, type?: string | string[], format?: string,
 *   description?: string, default?: unknown, const?: unknown, enum?: unknown[], anyOf?: Schema[], oneOf?: Schema[],
 *   items?: Schema, properties?: Record<string, Schema>, required?: string[], additionalProperties?: Schema }} Schema
 */
/**
 * @typedef {object} Shape
 * @property {"text" | "word" | "link" | "number" | "truth" | "choice" | "list" | "record" | "map" | "data"} kind
 * @property {string} name Of its definition, if it has one.
 * @property {string} hint
 * @property {unknown} defaultValue
 * @property {boolean} [isShort] A record that may be written as its first key's value.
 * @property {string[]} choices
 * @property {Schema} inner The schema of a list's items, or of a map's values.
 * @property {Record<string, Schema>} keys The schemas of a record's keys.
 * @property {string[]} required
 */

const ROOT = /** @type {Schema} */ (await runOne("flow schema"));

/** @param {Schema} schema @returns {Shape} */
export function shapeOf(schema) {
  const hint = String(schema.description ?? "").replace(/`([^`]*)`/g, "“$1”");
  const own = { ...(hint && { hint }), ...("default" in schema && { defaultValue: schema.default }) };
  if (schema.$ref) {
    const name = schema.$ref.replace("#/$defs/", "");
    const shape = shapeOf(ROOT.$defs?.[name] ?? {});
    return {
      ...shape,
      ...(name === "Text" && { kind: "text" }),
      ...(shape.kind !== "record" && { hint: "" }),
      name,
      ...own,
    };
  }
  const plain = { name: "", hint, defaultValue: schema.default, choices: [], inner: {}, keys: {}, required: [] };
  const options = (schema.anyOf ?? schema.oneOf)?.filter((option) => option.type !== "null");
  const choices = schema.enum ?? options?.flatMap((option) => option.enum ?? option.const ?? [null]);
  if (choices?.every((choice) => typeof choice === "string")) return { ...plain, kind: "choice", choices };
  if (options) {
    const shapes = options.map(shapeOf);
    const list = shapes.find((shape) => shape.kind === "list");
    if (list) return { ...list, hint: hint.startsWith("For the schema") ? "" : hint };
    return { ...shapes[0], isShort: shapes[0].isShort || (shapes[0].kind === "record" && shapes.length > 1), ...own };
  }
  const types = [schema.type].flat();
  if (types.includes("array")) return { ...plain, kind: "list", inner: schema.items ?? {} };
  if (schema.properties) return { ...plain, kind: "record", keys: schema.properties, required: schema.required ?? [] };
  if (types.includes("object")) return { ...plain, kind: "map", inner: schema.additionalProperties ?? {} };
  if (types.includes("string")) return { ...plain, kind: schema.format === "node" ? "link" : "word" };
  if (types.includes("boolean")) return { ...plain, kind: "truth" };
  return { ...plain, kind: types.includes("integer") || types.includes("number") ? "number" : "data" };
}

export const FLOW = { ...shapeOf(ROOT), name: "Flow" };
export const NODE = shapeOf(ROOT.$defs?.Node ?? {});
export const VERBS = Object.keys(NODE.keys).filter((key) => key !== "also" && shapeOf(NODE.keys[key]).kind !== "link");

/** The emptiest value of a shape, for a new field to start with. @param {Shape} shape @returns {unknown} */
export function blank(shape) {
  if (shape.name === "Name") return "result";
  if (shape.name === "Node") return { set: {} };
  if (shape.kind === "record")
    return Object.fromEntries(shape.required.map((key) => [key, blank(shapeOf(shape.keys[key]))]));
  return (
    { list: [], map: {}, truth: true, number: 0, choice: shape.choices[0] }[/** @type {string} */ (shape.kind)] ?? ""
  );
}
