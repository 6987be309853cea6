// Every page, in the order of the menu. To add one (`pages/users.js` is the model):
// 1. Write a module in `pages/`, whose default export gives the content. It runs commands through `lib/commands.js`.
// 2. Add its line here. With an icon from `lib/icons.js`, it is in the menu. `Route` lists the other options.

/** @import { Route } from "./lib/router.js" */

/** @type {(shared: Partial<Route>, pages: Route[]) => Route[]} */
const section = (shared, pages) => pages.map((page) => ({ ...shared, ...page }));

/** @type {Route[]} */
export const routes = [
  { path: "", title: "Today", icon: "sun", load: () => import("./pages/today.js") },
  { path: "messages", title: "Messages", icon: "message", load: () => import("./pages/messages.js") },
  { path: "calls", title: "Calls", icon: "phone", load: () => import("./pages/calls.js") },
  { path: "calls/:id", title: "Call", load: () => import("./pages/call.js") },
  { path: "charts", title: "Charts", icon: "chart", load: () => import("./pages/charts.js") },
  { path: "unanswered", title: "Unanswered", icon: "question", load: () => import("./pages/unanswered.js") },
  ...section({ group: "Office" }, [
    { path: "directory", title: "Directory", icon: "people", load: () => import("./pages/directory.js") },
    { path: "hours", title: "Hours", icon: "clock", load: () => import("./pages/hours.js") },
    { path: "callers", title: "Screening", icon: "shield", load: () => import("./pages/callers.js") },
  ]),
  ...section({ group: "Manage", admin: true }, [
    { path: "flows", title: "Flows", icon: "flow", load: () => import("./pages/flows.js") },
    { path: "flows/:name", title: "Flow editor", wide: true, load: () => import("./pages/editor.js") },
    { path: "routing", title: "Routing", icon: "route", load: () => import("./pages/routing.js") },
    { path: "knowledge", title: "Knowledge", icon: "book", load: () => import("./pages/knowledge.js") },
    { path: "connections", title: "Connections", icon: "plug", load: () => import("./pages/connections.js") },
    { path: "outbox", title: "Outbox", icon: "send", load: () => import("./pages/outbox.js") },
    { path: "tables", title: "Tables", icon: "table", load: () => import("./pages/tables.js") },
    { path: "users", title: "Users", icon: "key", load: () => import("./pages/users.js") },
    { path: "settings", title: "Settings", icon: "settings", load: () => import("./pages/settings.js") },
    { path: "setup", title: "Set up", load: () => import("./pages/setup.js") },
  ]),
];
