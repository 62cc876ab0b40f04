// The graph of the first player's chance of winning along a line. A click goes to that move, and
// one on a mistake's dot to the position before it.

import { shape } from "./dom.js";

const MARGIN = 6; // pixels, which leave room for the dots
const DOT_REACH = 9; // pixels

// A value runs from -1 to 1.
export const percent = (value) => Math.round(50 + 50 * value);

export const lossText = ({ from, to }) => `−${percent(from) - percent(to)}`;

export class ChanceGraph {
  #review = { points: [], mistakes: [] };
  #at = null;
  #dots = [];

  // `goTo` takes a position's id.
  constructor(svg, goTo) {
    this.svg = svg;
    svg.addEventListener("click", (event) => {
      const { left, top } = svg.getBoundingClientRect();
      const [x, y] = [event.clientX - left, event.clientY - top];
      const dot = this.#dots.find(({ cx, cy }) => Math.hypot(cx - x, cy - y) <= DOT_REACH);
      const { points } = this.#review;
      const index = Math.min(Math.round((x - MARGIN) / this.#stride), points.length - 1);
      if (points.length) goTo(dot?.before ?? points[Math.max(0, index)].id);
    });
    new ResizeObserver(() => this.draw(this.#review, this.#at)).observe(svg);
  }

  get #stride() {
    return (this.svg.clientWidth - 2 * MARGIN) / Math.max(1, this.#review.points.length - 1);
  }

  // A point's value is null while it is not known.
  draw(review, at) {
    [this.#review, this.#at] = [review, at];
    const { points, mistakes } = review;
    const [width, height, stride] = [this.svg.clientWidth, this.svg.clientHeight, this.#stride];
    const x = (index) => MARGIN + index * stride;
    const y = (value) => height / 2 - value * (height / 2 - MARGIN);
    const indexOf = (position) => points.findIndex(({ id }) => id === position);
    const known = [...points.keys()].filter((index) => points[index].value !== null);
    const curve = known.map((index) => `${x(index)},${y(points[index].value)}`).join(" ");
    const area = (edge, side) => {
      const outline = `${x(known[0])},${edge} ${curve} ${x(known.at(-1))},${edge}`;
      return shape("polygon", { points: outline, class: `share side${side}` });
    };
    this.#dots = mistakes.map(({ id, before }) => {
      const index = indexOf(id);
      return { cx: x(index), cy: y(points[index].value), before };
    });
    const now = indexOf(at) < 0 ? [] : [x(indexOf(at))];
    this.svg.replaceChildren(
      ...(known.length ? [area(height, 0), area(0, 1)] : []),
      shape("line", { x1: 0, x2: width, y1: y(0), y2: y(0), class: "even" }),
      shape("polyline", { points: curve, class: "curve" }),
      ...now.map((x1) => shape("line", { x1, x2: x1, y1: 0, y2: height, class: "now" })),
      ...this.#dots.map(({ cx, cy }) => shape("circle", { cx, cy, r: 4, class: "dot" })),
    );
  }
}
