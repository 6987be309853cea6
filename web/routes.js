// Every page, in the order of the menu.

/** @type {import("./lib/router.js").Route[]} */
export const routes = [
  { path: "", title: "Today", icon: "sun", load: () => import("./pages/today.js") },
  { path: "messages", title: "Messages", icon: "message", load: () => import("./pages/messages.js") },
  { path: "calls", title: "Calls", icon: "phone", load: () => import("./pages/calls.js") },
  { path: "calls/:id", title: "Call", load: () => import("./pages/call.js") },
  { path: "charts", title: "Charts", icon: "chart", load: () => import("./pages/charts.js") },
  { path: "unanswered", title: "Unanswered", icon: "question", load: () => import("./pages/unanswered.js") },
  { path: "directory", title: "Directory", icon: "people", group: "Office", load: () => import("./pages/directory.js") },
  { path: "hours", title: "Hours", icon: "clock", group: "Office", load: () => import("./pages/hours.js") },
  { path: "callers", title: "Screening", icon: "shield", group: "Office", load: () => import("./pages/callers.js") },
  { path: "flows", title: "Flows", icon: "flow", group: "Manage", admin: true, load: () => import("./pages/flows.js") },
  { path: "flows/:name", title: "Flow editor", admin: true, wide: true, load: () => import("./pages/editor.js") },
  { path: "routing", title: "Routing", icon: "route", group: "Manage", admin: true, load: () => import("./pages/routing.js") },
  { path: "knowledge", title: "Knowledge", icon: "book", group: "Manage", admin: true, load: () => import("./pages/knowledge.js") },
  { path: "connections", title: "Connections", icon: "plug", group: "Manage", admin: true, load: () => import("./pages/connections.js") },
  { path: "outbox", title: "Outbox", icon: "send", group: "Manage", admin: true, load: () => import("./pages/outbox.js") },
  { path: "tables", title: "Tables", icon: "table", group: "Manage", admin: true, load: () => import("./pages/tables.js") },
  { path: "users", title: "Users", icon: "key", group: "Manage", admin: true, load: () => import("./pages/users.js") },
  { path: "settings", title: "Settings", icon: "settings", group: "Manage", admin: true, load: () => import("./pages/settings.js") },
  { path: "setup", title: "Set up", admin: true, load: () => import("./pages/setup.js") },
];
