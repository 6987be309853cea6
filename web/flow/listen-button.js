// The button that plays a prompt as a caller would hear it.

import { fileFrom } from "../lib/commands.js";
import { mapOf } from "./bindings.js";
import { iconButton } from "./icon-button.js";

const player = new Audio();
addEventListener("hashchange", () => player.pause());

/**
 * A value that is not known until the call is spoken as its name.
 * @param {import("./draft.js").Draft} draft
 * @param {() => string} text
 * @param {() => string} [language]
 */
export function listenButton(draft, text, language = () => String(draft.document.language ?? "en")) {
  return iconButton("listen", "Listen", async () => {
    const known = mapOf(draft.document.vars);
    const line = text()
      .replace(/\{%.*?%\}|\{\{\s*(?:if|else|for|end)\b.*?\}\}/g, "")
      .replace(/\{\{\s*(?:vars\.)?([\w.]*).*?\}\}/g, (_, name) =>
        String(Object.hasOwn(known, name) ? known[name] : name.replace(/[._]/g, " ")),
      );
    const sound = await fileFrom("line.wav", "say", { text: line, out: "line.wav", language: language() });
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(sound);
    await player.play();
  });
}
