// The banner that offers to apply or discard staged changes to routing.

import { run } from "../lib/commands.js";
import { count } from "../lib/format.js";
import { banner, button } from "../lib/parts.js";
import { toast } from "../lib/toast.js";

/**
 * Gives false if nothing is staged.
 * @param {import("../lib/command-types.js").Route[]} routes
 * @param {() => Promise<void>} redraw
 */
export function applyBanner(routes, redraw) {
  const staged = routes.filter((route) => route.staged_flow !== null).length;
  const apply = () =>
    run("route apply")
      .finally(redraw)
      .then(() => toast("Applied. The next call follows the new routes."));
  const discard = () => run("route discard").finally(redraw);
  const text = `${count(staged, "change to routing is", "changes to routing are")} not applied yet. Calls still follow the old routes.`;
  return (
    staged > 0 && banner("warn", text, button("Discard", discard), button("Apply changes", apply, { kind: "primary" }))
  );
}
