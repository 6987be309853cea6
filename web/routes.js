// Every page, in the order of the menu.

/** @type {import("./lib/router.js").Route[]} */
export const routes = [
  { path: "users", title: "Users", icon: "key", group: "Manage", admin: true, load: () => import("./pages/users.js") },
];
