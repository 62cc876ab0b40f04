// The first half of a double click may close a dialog, hide a button or clear a cell. The second
// half is then dropped, as it would land on something that the user never aimed at.

const MILLISECONDS = 500;
const SLIP_PIXELS = { cell: 4, other: 20 }; // two quick clicks on neighbouring cells both count

const isCell = (target) => target.classList.contains("cell");

export function guardDoubleClicks() {
  let first = null;
  let pressed = null;

  function isStray(click, target) {
    if (!first || (pressed.timeStamp - first.time > MILLISECONDS && click.detail < 2)) return false;
    if (target === first.target) return isCell(target);
    const slip = Math.hypot(click.clientX - first.x, click.clientY - first.y);
    return slip <= SLIP_PIXELS[isCell(first.target) ? "cell" : "other"];
  }

  function onClick(click) {
    if (!pressed) return; // it comes from a key, or from a label
    const target = click.target.closest("button, a, label") ?? click.target;
    if (isStray(click, target)) {
      click.preventDefault();
      click.stopPropagation();
      first.time = click.timeStamp;
    } else first = { target, time: click.timeStamp, x: click.clientX, y: click.clientY };
    pressed = null;
  }

  const listen = (name, listener) => window.addEventListener(name, listener, { capture: true });
  listen("click", onClick);
  listen("pointerdown", (event) => {
    pressed = event;
  });
  listen("keydown", () => {
    first = null;
  });
}
