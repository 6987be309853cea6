// What each setting is called on the page. One that is not listed is shown under its key.

import { run } from "../lib/commands.js";

/** @typedef {{ label: string, hint?: string, choices?: (connections: Connection[]) => (readonly [string, string])[] }} SettingLabel */
/** @typedef {import("../lib/command-types.js").Reply<"connections list">} Connection */

export const COUNTRIES = await run("countries");

/** @returns {(readonly [string, string])[]} */
export const countryChoices = () => [
  ["", "Choose a country"],
  ...COUNTRIES.map((it) => /** @type {const} */ ([it.code, it.name])),
];

/** @returns {(readonly [string, string])[]} */
export const timeZones = () =>
  ["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => [zone, zone.replaceAll("_", " ")]);

const EACH_LINE = "One on each line.";

/** @type {Record<string, Record<string, SettingLabel>>} */
export const SECTIONS = {
  Office: {
    "site.name": { label: "Name", hint: "As callers should hear it." },
    "line.country": {
      label: "Country",
      hint: "For the emergency number that callers are told, phone numbers, dates and tones.",
      choices: countryChoices,
    },
    "site.time_zone": { label: "Time zone", choices: () => [["", "The box’s own"], ...timeZones()] },
    "line.rings": { label: "Answer on ring" },
    "site.rings_when_closed": { label: "Answer on ring, when closed", hint: "Leave it empty for the same." },
    "site.screen_unknown_callers": {
      label: "Ask unknown callers to press 1",
      hint: "It keeps out most recorded sales calls.",
    },
    "site.lexicon": { label: "Pronunciations", hint: "One on each line, as in “Siobhan: Shivawn”." },
  },
  "Telling staff": {
    "staff.email": {
      label: "The desk’s email address",
      hint: "For alarms, and for messages that are for nobody in particular.",
    },
    "staff.via": {
      label: "Mail server",
      hint: "One of those under Connections.",
      choices: (connections) => {
        const names = connections.filter((it) => it.kind === "email").map((it) => it.name);
        /** @type {[string, string][]} */
        const each = names.map((name) => [name, name]);
        return [["", names.length ? `The first (${names[0]})` : "There is none yet"], ...each];
      },
    },
    "staff.bare": { label: "Keep callers’ details out of mail", hint: "Mail then says only that there is a message." },
    "staff.extension": { label: "Extension to ring", hint: "It announces messages and alarms with no network at all." },
  },
  Emergencies: {
    "site.emergency_phrases": { label: "Life-threatening phrases", hint: EACH_LINE },
    "site.emergency_instruction": {
      label: "What the caller is then told",
      hint: "Leave it empty to name your country’s emergency number.",
    },
    "site.urgent_phrases": { label: "Urgent phrases", hint: "These go to whoever is on call. One on each line." },
  },
  "How long things are kept": {
    "keep.calls_days": { label: "Calls, in days" },
    "keep.calls": { label: "Calls, at most" },
    "keep.messages_days": { label: "Messages, in days", hint: "One that nobody has heard is always kept." },
    "keep.messages_mb": { label: "Messages, in megabytes" },
    "keep.recordings_days": { label: "Recordings, in days" },
    "keep.recordings_mb": { label: "Recordings, in megabytes" },
    "keep.contacts_days": { label: "What is remembered of a caller, in days" },
    "keep.outbox_days": { label: "Sent mail and texts, in days" },
  },
  "This console": {
    "web.lan": {
      label: "Open it to the office network",
      hint: "It is then encrypted, and its address starts with https.",
    },
    "web.port": { label: "Port", hint: "Leave it empty to turn the console off." },
    "web.names": { label: "Its other names", hint: "Any that your network has given it. One on each line." },
    "console.idle_s": { label: "Log out of the serial console after, in seconds" },
  },
  Dialling: {
    "site.calling_code": { label: "Country calling code", hint: "It follows the country, unless you change it." },
    "site.allow_dialling": {
      label: "Numbers that may be dialled",
      hint: "Besides those that a flow or the directory names. One on each line.",
    },
    "line.flash_ms": { label: "Hook flash, in milliseconds" },
  },
  SIP: {
    "sip.server": { label: "Server" },
    "sip.login": { label: "Account", hint: "The name of a SIP account under Connections." },
    "sip.gateways": { label: "Accounts of gateways and phones", hint: EACH_LINE },
    "sip.peers": { label: "Addresses that need no password", hint: EACH_LINE },
    "sip.max_calls": { label: "Calls at once" },
    "sip.spoken_calls": { label: "Spoken calls at once", hint: "Leave it empty to suit the box." },
    "sip.when_full": {
      label: "A call past that",
      choices: () => [
        ["keypad", "Uses the keypad only"],
        ["busy", "Hears busy"],
      ],
    },
    "sip.rtp_ports": { label: "Ports for sound", hint: "The first and the last, on a line each." },
    "sip.media_timeout_s": { label: "End a call with no sound after, in seconds" },
  },
};
