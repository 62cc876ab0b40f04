// The game's moves, and under them each side line from where it leaves the game.

import { $, element, keyedChildren } from "./dom.js";
import { sharedLength } from "./lines.js";

// The number of the turn that a move belongs to, counting moves from 0. A record's passes have
// numbers too, but not those after the `branch` where a side line leaves it.
export function turnOf({ numbering }, index, branch = index) {
  const skipped = numbering.skips.filter((skip) => skip <= branch).length;
  return Math.floor((index + numbering.placed) / numbering.stones) + 1 + skipped;
}

// Scrolls the list alone: scrollIntoView would move the board too, on a phone.
function bringIntoView(list, button) {
  const [outer, inner] = [list, button].map((node) => node.getBoundingClientRect());
  list.scrollTop += Math.min(0, inner.top - outer.top) + Math.max(0, inner.bottom - outer.bottom);
}

export class MoveList {
  #followed = null;

  // `goTo` takes a ply and a line, which is null for the game's own.
  constructor(goTo) {
    this.goTo = goTo;
  }

  #drawLine(row, view, { moves, from, sideLine, current }) {
    const turn = (offset) => turnOf(view, from + offset, sideLine ? from : from + offset);
    const rest = moves.slice(from);
    const numbers = rest.map((_, i) => (i > 0 && turn(i) === turn(i - 1) ? "" : `${turn(i)}. `));
    const keys = rest.map((move, i) => `${from + i} ${numbers[i]}${move}`);
    const buttons = keyedChildren(row, keys, (i) => {
      const button = element("button", rest[i], "move");
      button.prepend(element("small", numbers[i]));
      return button;
    });
    for (const [offset, button] of buttons.entries()) {
      button.onclick = () => this.goTo(from + offset + 1, sideLine);
      button.classList.toggle("current", from + offset + 1 === current);
    }
  }

  draw({ view, lines, line: shown, onSideLine }) {
    const current = onSideLine ? null : view.ply;
    this.#drawLine($("moves"), view, { moves: view.moves, from: 0, sideLine: null, current });
    const rows = keyedChildren($("side-lines"), lines.map(String), () => element("div"));
    for (const [index, line] of lines.entries()) {
      this.#drawLine(rows[index], view, {
        moves: line,
        from: sharedLength(line, view.moves),
        sideLine: line,
        current: onSideLine && String(line) === String(shown) ? view.ply : null,
      });
    }
    const button = $("history").querySelector(".current") ?? $("moves").firstElementChild;
    if (button && button !== this.#followed) bringIntoView($("history"), button);
    this.#followed = button;
  }
}
