// Keys that step through the game, wherever the focus is, unless they have work to do there.

import { TO } from "./lines.js";

const STEPS = { ArrowLeft: TO.previous, ArrowRight: TO.next, Home: TO.start, End: TO.endOfLine };

export function prepareKeys(step) {
  document.addEventListener("keydown", (event) => {
    const editing = event.target.type === "text" && event.target.value && !event.target.readOnly;
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!STEPS[event.key] || editing || modified || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    step(STEPS[event.key]);
  });
}
