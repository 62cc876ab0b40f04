// The graph of the first player's chance of winning along a line. A click goes to that move.

import { shape } from "./dom.js";

const MARGIN = 6; // pixels, which leave room for the dots
const MISTAKE = 0.5; // of value: a quarter of the chance of winning

// A value runs from -1 to 1.
export const percent = (value) => Math.round(50 + 50 * value);

export class ChanceGraph {
  #values = [];
  #ply = 0;
  #movers = [];

  constructor(svg, onPick) {
    this.svg = svg;
    svg.addEventListener("click", (event) => {
      const x = event.clientX - svg.getBoundingClientRect().left;
      onPick(Math.round((x - MARGIN) / this.#stride));
    });
    new ResizeObserver(() => this.draw(this.#values, this.#movers, this.#ply)).observe(svg);
  }

  get #stride() {
    return (this.svg.clientWidth - 2 * MARGIN) / Math.max(1, this.#values.length - 1);
  }

  // `values` has one for each position, or null where it is not known yet.
  draw(values, movers, ply) {
    [this.#values, this.#movers, this.#ply] = [values, movers, ply];
    const [width, height, stride] = [this.svg.clientWidth, this.svg.clientHeight, this.#stride];
    const x = (index) => MARGIN + index * stride;
    const y = (value) => height / 2 - value * (height / 2 - MARGIN);
    const known = [...values.keys()].filter((index) => values[index] !== null);
    const curve = known.map((index) => `${x(index)},${y(values[index])}`).join(" ");
    const area = (edge, side) => {
      const points = `${x(known[0])},${edge} ${curve} ${x(known.at(-1))},${edge}`;
      return shape("polygon", { points, class: `share side${side}` });
    };
    const fall = (index) => (values[index - 1] - values[index]) * (movers[index - 1] ? -1 : 1);
    const mistakes = known.filter((i) => i > 0 && values[i - 1] !== null && fall(i) >= MISTAKE);
    this.svg.replaceChildren(
      ...(known.length ? [area(height, 0), area(0, 1)] : []),
      shape("line", { x1: 0, x2: width, y1: y(0), y2: y(0), class: "even" }),
      shape("polyline", { points: curve, class: "curve" }),
      shape("line", { x1: x(ply), x2: x(ply), y1: 0, y2: height, class: "now" }),
      ...mistakes.map((i) =>
        shape("circle", { cx: x(i), cy: y(values[i]), r: 4, class: "mistake" }),
      ),
    );
  }
}
