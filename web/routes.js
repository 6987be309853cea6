// Every page, in the order of the menu.

/** @type {import("./lib/router.js").Route[]} */
export const routes = [
  { path: "flows", title: "Flows", icon: "flow", group: "Manage", admin: true, load: () => import("./pages/flows.js") },
  { path: "flows/:name", title: "Flow editor", admin: true, wide: true, load: () => import("./pages/editor.js") },
  { path: "routing", title: "Routing", icon: "route", group: "Manage", admin: true, load: () => import("./pages/routing.js") },
  { path: "knowledge", title: "Knowledge", icon: "book", group: "Manage", admin: true, load: () => import("./pages/knowledge.js") },
  { path: "users", title: "Users", icon: "key", group: "Manage", admin: true, load: () => import("./pages/users.js") },
];
