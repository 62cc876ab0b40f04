// Keys that step through the game, wherever the focus is, unless they have work to do there.

const STEPS = {
  ArrowLeft: (ply) => ply - 1,
  ArrowRight: (ply) => ply + 1,
  Home: () => 0,
  End: () => Infinity,
};

export function prepareKeys(step) {
  document.addEventListener("keydown", (event) => {
    const editing = event.target.type === "text" && event.target.value && !event.target.readOnly;
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!STEPS[event.key] || editing || modified || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    step(STEPS[event.key]);
  });
}
