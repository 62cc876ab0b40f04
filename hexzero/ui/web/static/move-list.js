// The game's moves, and under them each side line from where it leaves another.

import { lossText } from "./chance.js";
import { $, element, keyedChildren } from "./dom.js";

const DEEPEST_INDENT = 6;

// Scrolls the list alone: scrollIntoView would move the board too, on a phone.
function bringIntoView(list, button) {
  const [outer, inner] = [list, button].map((node) => node.getBoundingClientRect());
  list.scrollTop += Math.min(0, inner.top - outer.top) + Math.max(0, inner.bottom - outer.bottom);
}

export class MoveList {
  #followed = null;

  // `goTo` takes a position's id.
  constructor(goTo) {
    this.goTo = goTo;
  }

  #drawLine(row, steps, at, mistakes) {
    const entries = steps.flatMap(({ id, text, number, commented }, index) => {
      const numbered = number && number !== steps[index - 1]?.number ? `${number}. ` : "";
      const move = { to: id, text, numbered, kind: commented ? "move commented" : "move" };
      const mistake = mistakes.get(id);
      if (!mistake) return [move];
      return [move, { to: mistake.before, text: lossText(mistake), kind: "move mistake" }];
    });
    const keys = entries.map(({ to, text, numbered }, i) => `${to} ${numbered}${text} ${i}`);
    const buttons = keyedChildren(row, keys, (index) => {
      const { to, text, numbered, kind } = entries[index];
      const button = element("button", text, kind);
      if (numbered) button.prepend(element("small", numbered));
      if (numbered === undefined) button.title = "A mistake. Go to the position before it";
      button.onclick = () => this.goTo(to);
      return button;
    });
    for (const [index, { to, numbered }] of entries.entries()) {
      buttons[index].classList.toggle("current", to === at && numbered !== undefined);
    }
  }

  draw({ lines: [main, ...others], at }, mistakes) {
    const marks = new Map(mistakes.map((mistake) => [mistake.id, mistake]));
    this.#drawLine($("moves"), main.steps.slice(1), at, marks);
    const keys = others.map(({ steps }) => steps[0].id);
    const rows = keyedChildren($("side-lines"), keys, () => element("div"));
    for (const [index, { steps, depth }] of others.entries()) {
      rows[index].style.setProperty("--depth", Math.min(depth - 1, DEEPEST_INDENT));
      this.#drawLine(rows[index], steps, at, marks);
    }
    const button = $("history").querySelector(".current") ?? $("moves").firstElementChild;
    if (button && button !== this.#followed) bringIntoView($("history"), button);
    this.#followed = button;
  }
}
