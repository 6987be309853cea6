// The frame around every page.

import { fill, h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { button, empty } from "./lib/parts.js";
import { startRouter } from "./lib/router.js";
import { messageOf } from "./lib/toast.js";
import { brand, changePassword, logIn, logInAgain, logOut } from "./login.js";
import { routes } from "./routes.js";

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

/** @param {import("./lib/api.js").User} user */
function start(user) {
  const listed = routes.filter((route) => route.icon && (!route.admin || user.role === "admin"));
  const links = new Map(listed.map((it) => [it.path, h("a", { href: `#/${it.path}` }, it.icon && icon(it.icon), it.title)]));
  const groups = [...new Set(listed.map((route) => route.group))].map((group) => [
    group && h("p", { class: "group" }, group),
    listed.filter((route) => route.group === group).map((route) => links.get(route.path)),
  ]);
  const toggle = h("button", { class: "button quiet", "aria-expanded": false, onclick: () => openMenu(toggle.ariaExpanded !== "true") }, icon("menu"), "Menu");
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

  startRouter(routes, main, user, (route) => {
    document.title = `${route?.title ?? "Not found"} · tipring`;
    for (const [path, link] of links) link.ariaCurrent = path === route?.path.split("/")[0] ? "page" : null;
  });

  let isAsking = false;
  addEventListener("loggedout", async () => {
    if (isAsking) return;
    isAsking = true;
    await logInAgain(user);
    isAsking = false;
  });
}

logIn(root).then(start, (error) => {
  const retry = button("Try again", () => location.reload());
  fill(root, h("main", { class: "door" }, empty("alarm", "The console cannot start", messageOf(error), retry)));
});
