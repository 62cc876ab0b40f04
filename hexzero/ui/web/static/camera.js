// Which part of the board is in view. A bounded board is shown whole. An unbounded one stays where
// it is until the user drags, scrolls or pinches it, or stones that must be seen lie outside.

const DRAG_PIXELS = 10; // a click may slip this far
const CELL_PIXELS = { least: 2, legible: 18, fitted: 44, most: 120 };
const STONE_MARGIN = 0.5; // in cells, as is the next
const REVEAL_MARGIN = 2.5;

const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function around(points, margin) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  return [left, top, Math.max(...xs) + margin, Math.max(...ys) + margin];
}

export class Camera {
  #pointers = new Map();
  #pressed = null;
  #eye = null; // {x, y, scale}: the point in the middle, and pixels a cell
  #bounds = null;
  dragged = false; // whether the last press was no click

  constructor(svg) {
    this.svg = svg;
    svg.addEventListener("pointerdown", (event) => {
      this.#pointers.set(event.pointerId, event);
      this.#pressed = event;
      this.dragged = this.#pointers.size > 1;
    });
    for (const name of ["pointerup", "pointercancel"]) {
      window.addEventListener(name, (event) => this.#pointers.delete(event.pointerId));
    }
    window.addEventListener("pointermove", (event) => this.#drag(event));
    svg.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    new ResizeObserver(() => this.#eye && this.#look(this.#eye)).observe(svg);
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.dragged ||= gap(event, this.#pressed) > DRAG_PIXELS;
    if (!this.dragged || !this.#eye) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    const { x, y, scale } = this.#eye;
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    if (other) this.zoom(gap(event, other) / Math.max(1, gap(before, other)));
    else this.#look({ x: x - dx / scale, y: y - dy / scale, scale });
  }

  #scroll(event) {
    if (!this.#eye) return;
    event.preventDefault();
    this.zoom(Math.exp(-event.deltaY / 600));
  }

  #size(scale) {
    return [this.svg.clientWidth / scale, this.svg.clientHeight / scale];
  }

  #scaleFor([left, top, right, bottom]) {
    const [width, height] = this.#size(1);
    return Math.min(width / (right - left), height / (bottom - top));
  }

  #look(eye) {
    this.#eye = { ...eye, scale: clamp(eye.scale, CELL_PIXELS.least, CELL_PIXELS.most) };
    const [width, height] = this.#size(this.#eye.scale);
    this.svg.setAttribute(
      "viewBox",
      [eye.x - width / 2, eye.y - height / 2, width, height].join(" "),
    );
  }

  #inView([left, top, right, bottom]) {
    const { x, y, scale } = this.#eye;
    const [width, height] = this.#size(scale);
    return (
      Math.max(x - left, right - x) <= width / 2 && Math.max(y - top, bottom - y) <= height / 2
    );
  }

  // The next board is another game's.
  reset() {
    this.#eye = null;
  }

  frame(bounds, unbounded) {
    this.#bounds = bounds;
    const [left, top, right, bottom] = bounds;
    if (!unbounded)
      this.svg.setAttribute("viewBox", [left, top, right - left, bottom - top].join(" "));
    else if (!this.#eye) this.fit(CELL_PIXELS.legible);
  }

  fit(least = 0) {
    const [left, top, right, bottom] = this.#bounds;
    const scale = clamp(this.#scaleFor(this.#bounds), least, CELL_PIXELS.fitted);
    this.#look({ x: (left + right) / 2, y: (top + bottom) / 2, scale });
  }

  zoom(factor) {
    this.#look({ ...this.#eye, scale: this.#eye.scale * factor });
  }

  // Moves as little as shows all of `points`, and only if one is hidden.
  reveal(points) {
    if (!this.#eye || !points.length || this.#inView(around(points, STONE_MARGIN))) return;
    const box = around(points, REVEAL_MARGIN);
    const scale = Math.min(this.#eye.scale, this.#scaleFor(box));
    const [width, height] = this.#size(scale);
    const x = clamp(this.#eye.x, box[2] - width / 2, box[0] + width / 2);
    const y = clamp(this.#eye.y, box[3] - height / 2, box[1] + height / 2);
    this.#look({ x, y, scale });
  }
}
