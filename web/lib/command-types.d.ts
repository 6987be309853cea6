// Each command's request and reply. Generated from the Rust types, so do not edit it:
// UPDATE_TYPES=1 cargo test -p tipring-commands page_types

export type Request<Name extends keyof Commands> = Commands[Name]["request"];
export type Reply<Name extends keyof Commands> = Commands[Name]["reply"];

export interface Commands {
  "init": { request: { name?: string | null; country?: string | null; time_zone?: string | null; hours?: string | null; people?: Blob | string | null; operator?: string | null; email?: string | null; ring?: string | null; lan?: boolean | null; replace?: boolean | null }; reply: unknown };
  "countries": { request: { time_zone?: string | null }; reply: unknown };
  "dial": { request: { flow: string; number?: string | null; line?: string | null; var?: Array<string> | null }; reply: unknown };
  "status": { request: { [field: string]: never }; reply: unknown };
  "settings list": { request: { [field: string]: never }; reply: [string, unknown] };
  "settings set": { request: { key: string; value: string }; reply: null };
  "settings unset": { request: { key: string }; reply: null };
  "users list": { request: { [field: string]: never }; reply: Account };
  "users add": { request: { name: string; role?: "desk" | "admin" | null; person?: number | null; password_file?: Blob | string | null }; reply: null };
  "users password": { request: { name: string; password_file?: Blob | string | null }; reply: null };
  "users remove": { request: { name: string }; reply: null };
  "tokens list": { request: { [field: string]: never }; reply: ApiToken };
  "tokens add": { request: { name: string; user: string; role?: "desk" | "admin" | null }; reply: NewToken };
  "tokens remove": { request: { name: string }; reply: null };
  "web show": { request: { [field: string]: never }; reply: WebConsoleInfo };
  "web certificate": { request: { chain: Blob | string; key: Blob | string }; reply: WebConsoleInfo };
  "web self-signed": { request: { [field: string]: never }; reply: WebConsoleInfo };
  "doctor": { request: { quick?: boolean | null; installation?: boolean | null; support_bundle?: Blob | string | null }; reply: Finding };
  "restart": { request: { [field: string]: never }; reply: null };
  "say": { request: { text: string; out?: Blob | string | null; words?: boolean | null; language?: string | null; voice?: string | null }; reply: unknown };
}

export type Account = { "name": string; "role": Role; "person": number | null };
export type ApiToken = { "name": string; "user": string; "role": Role; "made_at": string };
export type CommandError = { "kind": CommandErrorKind; "message": string; "field": string | null };
export type CommandErrorKind = "invalid" | "forbidden" | "refused" | "internal";
export type Finding = { "check": string; "level": FindingLevel; "text": string };
export type FindingLevel = "ok" | "warning" | "fault";
export type NewToken = { "token": string };
export type Role = "desk" | "admin";
export type WebConsoleInfo = { "address": string | null; "lan": boolean; "own_certificate": boolean; "fingerprint": string | null; "setup_code": string | null };
