// Formats times, numbers and the daemon's messages for the reader.

/** @type {string | undefined} */
let timeZone;
let aheadMs = 0;

/**
 * Times are shown as the site's own clock has them.
 * @param {string | null} name
 * @param {string} now
 */
export function useTimeZone(name, now) {
  aheadMs = Date.parse(now) - Date.now();
  try {
    timeZone = new Intl.DateTimeFormat("en", { timeZone: name ?? undefined }).resolvedOptions().timeZone;
  } catch {
    timeZone = undefined;
  }
}

/** The date at the site, as 2027-01-04. By default, today's. */
export function isoDay(moment = new Date(Date.now() + aheadMs)) {
  return moment.toLocaleDateString("sv", { timeZone });
}

/** @param {string} day Such as 2027-01-04. @param {number} days */
export function addDays(day, days) {
  return new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
}

/** @param {string} day Such as 2027-01-04. */
export function date(day) {
  const year = day.slice(0, 4) === isoDay().slice(0, 4) ? undefined : "numeric";
  return new Date(day).toLocaleDateString([], {
    timeZone: "UTC",
    weekday: "short",
    day: "numeric",
    month: "short",
    year,
  });
}

/** Such as "Today, 9:15". @param {string} timestamp RFC 3339. */
export function when(timestamp) {
  const moment = new Date(timestamp.replace(/\[.*/, ""));
  const [day, today] = [isoDay(moment), isoDay()];
  const near = { [today]: "Today", [addDays(today, -1)]: "Yesterday", [addDays(today, 1)]: "Tomorrow" };
  return `${near[day] ?? date(day)}, ${moment.toLocaleTimeString([], { timeZone, timeStyle: "short" })}`;
}

/** Such as "1:05". @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Such as "2 calls". @param {number} number @param {string} one */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

/** Such as "9:15 AM". @param {string} time Such as 09:15. */
export function clockTime(time) {
  return new Date(`2000-01-01T${time}Z`).toLocaleTimeString([], { timeZone: "UTC", timeStyle: "short" });
}

/** Punctuates a message, and drops a last clause that names a shell command. @param {string} message */
export function sentence(message) {
  const text = message.replace(/; [^;]*`tipring [^;]*$/, "").replace(/`([^`\n]*)`/g, "“$1”");
  return text.replace(/^[a-z]+\b(?!\.\w)/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");
}
