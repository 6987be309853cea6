// The entry point: logs in, draws the menu and layout around every page, and starts the router.

import { fill, h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { follow, refresh, status } from "./lib/live.js";
import { button, empty } from "./lib/parts.js";
import { remember, startRouter } from "./lib/router.js";
import { messageOf } from "./lib/toast.js";
import { brand, changePassword, logIn, logInAgain, logOut } from "./login.js";
import { routes } from "./routes.js";

/** @import { Status } from "./lib/live.js" */
/** @import { Route } from "./lib/router.js" */

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

/** @param {import("./lib/command-types.js").Account} user */
async function start(user) {
  await refresh();
  if (!status().set_up && user.role === "admin" && /^#?\/?$/.test(location.hash)) remember("#/setup");
  const listed = routes.filter((route) => route.icon && (!route.admin || user.role === "admin"));
  const links = new Map(
    listed.map((it) => [it.path, h("a", { href: `#/${it.path}` }, it.icon && icon(it.icon), it.title)]),
  );
  const groups = [...new Set(listed.map((route) => route.group))].map((group) => [
    group && h("p", { class: "group" }, group),
    listed.filter((route) => route.group === group).map((route) => links.get(route.path)),
  ]);
  const toggle = h(
    "button",
    { class: "button quiet", "aria-expanded": false, onclick: () => openMenu(toggle.ariaExpanded !== "true") },
    icon("menu"),
    "Menu",
  );
  /** @param {boolean} isOpen */
  const openMenu = (isOpen) => void (toggle.ariaExpanded = String(isOpen));
  const account = h(
    "div",
    { class: "account" },
    h("strong", {}, user.name),
    button("Password", changePassword, { kind: "quiet small" }),
    button("Log out", logOut, { kind: "quiet small" }),
  );
  const menu = h("nav", { "aria-label": "Pages", onclick: () => openMenu(false) }, groups, account);
  const main = h("main", { tabindex: -1 });
  const skip = h("button", { class: "button skip", onclick: () => main.focus() }, "Skip to the page");
  fill(root, skip, h("div", { class: "shell" }, h("header", { class: "side" }, brand(), toggle, menu), main));

  const showBadges = badges(links);
  /** @type {Route | undefined} */
  let shown;
  follow((status, error) => showBadges(shown, status, error));
  startRouter(routes, main, user, (route) => {
    showBadges((shown = route), status());
    for (const [path, link] of links) link.ariaCurrent = path === route?.path.split("/")[0] ? "page" : null;
  });

  let isAsking = false;
  addEventListener("loggedout", async () => {
    if (isAsking) return;
    isAsking = true;
    await logInAgain(user);
    // Requests from before the log-in may still be refused.
    await refresh();
    isAsking = false;
  });
}

/**
 * Keeps what waits for staff in view on every page: in the menu, the title and the corner.
 * @param {Map<string, HTMLElement>} links
 */
function badges(links) {
  const [todayBadge, messagesBadge] = ["", "messages"].map((path) =>
    links.get(path)?.appendChild(h("span", { class: "tally" })),
  );
  const waiting = h(
    "a",
    { class: "toast", href: "#/", hidden: true },
    icon("phone"),
    "A caller is holding for your decision",
  );
  const staleToast = h("div", { class: "toast bad", hidden: true });
  document.getElementById("notices")?.append(waiting, staleToast);
  /** @type {(element: Element | undefined, text: string | number) => void} */
  const write = (element, text) => void (element && element.textContent !== String(text) && fill(element, text));
  /** @type {(route: Route | undefined, status: Status, error?: unknown) => void} */
  return (route, { approvals, alarms, calls, new_messages, site }, error) => {
    const all = approvals.length + alarms.length + new_messages;
    write(todayBadge, approvals.length + alarms.length || "");
    write(messagesBadge, new_messages || "");
    write(staleToast, error ? `Not up to date. ${messageOf(error)}` : "");
    staleToast.hidden = !error;
    waiting.hidden = !approvals.some((it) => calls.some((call) => call.id === it.call)) || route?.path === "";
    document.title = `${all ? `(${all}) ` : ""}${route ? `${route.title} · ` : ""}${site || "tipring"}`;
  };
}

logIn(root)
  .then(start)
  .catch((error) => {
    const retry = button("Try again", () => location.reload());
    fill(root, h("main", { class: "door" }, empty("alarm", "The console cannot start", messageOf(error), retry)));
  });
