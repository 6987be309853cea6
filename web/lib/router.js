// Shows the page that the address names, such as `#/calls/20270104-091500-0a1b2c`.

import { fill, h } from "./dom.js";
import { empty } from "./parts.js";
import { messageOf } from "./toast.js";

/** @import { Account } from "./command-types.js" */
/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/**
 * What a page's module is given. Its default export returns the page's content.
 * @typedef {object} Page
 * @property {Record<string, string>} params The `:name` parts of its path.
 * @property {URLSearchParams} query
 * @property {Account} user
 * @property {AbortSignal} signal Fires when the page is left.
 * @property {(isUnsaved: () => boolean) => void} guard Has the user asked before they leave unsaved work.
 */

/**
 * @typedef {object} Route
 * @property {string} path
 * @property {string} title
 * @property {() => Promise<{ default: (page: Page) => Child | Promise<Child> }>} load
 * @property {IconName} [icon] With one, the page is in the menu.
 * @property {string} [group] Its heading in the menu.
 * @property {boolean} [admin] For administrators only.
 * @property {boolean} [wide] It fills the window, with no margins.
 */

/**
 * The address of a page, as `link(["calls", id])` or `link(["calls"], { search })`.
 * @param {(string | number)[]} parts
 * @param {Record<string, string | number | null | undefined>} [query]
 */
export function link(parts, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return `#/${parts.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

/**
 * Keeps a page's state in its address, without drawing it again.
 * @param {string} address
 */
export function remember(address) {
  history.replaceState(null, "", address);
}

/**
 * @param {Route[]} routes
 * @param {HTMLElement} main
 * @param {Account} user
 * @param {(route: Route | undefined) => void} shown
 */
export function startRouter(routes, main, user, shown) {
  let leaving = new AbortController();
  let isUnsaved = () => false;

  async function show() {
    leaving.abort();
    const { signal } = (leaving = new AbortController());
    isUnsaved = () => false;
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const [, path = "", search] = location.hash.match(/^#\/?([^?]*)\??(.*)/) ?? [];
    const route = routes.find((route) => paramsOf(route, path));
    const home = h("a", { href: "#/" }, "Go to Today");
    /** @type {Child} */
    let content;
    if (!route) {
      content = empty("question", "There is no such page", null, home);
    } else if (route.admin && user.role !== "admin") {
      content = empty("key", "This page is for administrators", "Ask one to make the change for you.", home);
    } else {
      /** @type {Page["guard"]} */
      const guard = (check) => void (signal.aborted || (isUnsaved = check));
      try {
        const page = { params: paramsOf(route, path) ?? {}, query: new URLSearchParams(search), user, signal, guard };
        content = await (await route.load()).default(page);
      } catch (error) {
        const retry = h("button", { class: "button", onclick: () => location.reload() }, "Try again");
        content = empty("alarm", "This page cannot be shown", messageOf(error), retry);
      }
    }
    if (signal.aborted) return;
    main.className = route?.wide ? "wide" : "";
    fill(main, content);
    shown(route);
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }

  addEventListener("hashchange", (event) => {
    if (isUnsaved() && !window.confirm("Leave this page, and lose your unsaved changes?")) remember(event.oldURL);
    else show();
  });
  addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
  show();
}

/**
 * @param {Route} route
 * @param {string} path
 */
function paramsOf(route, path) {
  const pattern = new RegExp(`^${route.path.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`);
  const match = path.match(pattern);
  try {
    return (
      match &&
      Object.fromEntries(Object.entries(match.groups ?? {}).map(([name, part]) => [name, decodeURIComponent(part)]))
    );
  } catch {
    return null;
  }
}
