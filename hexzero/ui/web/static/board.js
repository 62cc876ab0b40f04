// Draws the board that the server describes, and pans and zooms an unbounded one.

const RADIUS = 1 / Math.sqrt(3);
const DRAG_PIXELS = 6;

function shape(tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return node;
}

function hexagon([x, y], attributes) {
  const points = [0, 1, 2, 3, 4, 5].map((k) => {
    const angle = (Math.PI / 3) * k - Math.PI / 6;
    return `${x + RADIUS * Math.cos(angle)},${y + RADIUS * Math.sin(angle)}`;
  });
  return shape("polygon", { points: points.join(" "), ...attributes });
}

const disc = ([cx, cy], r, name) => shape("circle", { cx, cy, r, class: name });

export const percent = (value) => Math.round(50 + 50 * value);

export class Board {
  constructor(svg, onPick) {
    this.svg = svg;
    this.manual = null; // the view box, once the user has moved it
    this.pointers = new Map();
    svg.addEventListener("click", (event) => {
      if (this.travel < DRAG_PIXELS && event.target.dataset.cell) onPick(event.target.dataset.cell);
    });
    svg.addEventListener("pointerdown", (event) => {
      this.travel = 0;
      this.pointers.set(event.pointerId, event);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      window.addEventListener(name, (event) => this.pointers.delete(event.pointerId));
    }
    window.addEventListener("pointermove", (event) => this.drag(event));
    svg.addEventListener(
      "wheel",
      (event) => {
        if (!this.unbounded) return;
        event.preventDefault();
        this.zoom(Math.exp(event.deltaY / 600));
      },
      { passive: false },
    );
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before || !this.unbounded) return;
    const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.pointers.set(event.pointerId, event);
    this.travel += gap(event, before);
    if (this.travel < DRAG_PIXELS) return;
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    if (other) return this.zoom(gap(before, other) / Math.max(1, gap(event, other)));
    const [x, y, width, height] = this.manual ?? this.fitted;
    const scale = this.svg.getScreenCTM().a;
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    this.look([x - dx / scale, y - dy / scale, width, height]);
  }

  zoom(factor) {
    const [x, y, width, height] = this.manual ?? this.fitted;
    const k = Math.min(Math.max(factor, 4 / width), 4000 / width);
    this.look([x + (width * (1 - k)) / 2, y + (height * (1 - k)) / 2, width * k, height * k]);
  }

  // With no box, the view follows the stones.
  look(box) {
    this.manual = box;
    if (this.fitted) this.svg.setAttribute("viewBox", (box ?? this.fitted).join(" "));
  }

  draw(view, analysis) {
    const { cells, stones, bounds, ...board } = view.board;
    const nodes = [];
    for (const [name, at] of Object.entries(cells)) {
      const cell = hexagon(at, {
        class: name in stones ? "cell" : "cell empty",
        "data-cell": name,
      });
      cell.append(shape("title", {}, name));
      nodes.push(cell);
    }
    for (const goal of board.goals.filter(({ owner }) => owner !== null)) {
      nodes.push(
        ...goal.cells.map((name) => hexagon(cells[name], { class: `won side${goal.owner}` })),
      );
    }
    const policy = Object.entries(analysis?.policy ?? {}).filter(([name]) => name in cells);
    const top = Math.max(...policy.map(([, share]) => share), 1e-9);
    for (const [name, share] of policy.filter(([, share]) => share > top / 400)) {
      nodes.push(hexagon(cells[name], { class: "heat", opacity: 0.8 * Math.sqrt(share / top) }));
    }
    for (const [x1, y1, x2, y2, side] of board.borders) {
      nodes.push(
        shape("line", { x1, y1, x2, y2, class: side === null ? "divider" : `edge side${side}` }),
      );
    }
    for (const [x, y, text] of board.labels) nodes.push(shape("text", { x, y: y + 0.14 }, text));
    for (const [name, side] of Object.entries(stones)) {
      const winning = board.winning.includes(name) ? " winning" : "";
      nodes.push(disc(cells[name], 0.41, `stone side${side}${winning}`));
    }
    const last = view.moves[view.ply - 1];
    if (last in stones) nodes.push(disc(cells[last], 0.12, "last"));
    const shown = (analysis?.candidates ?? []).filter(
      (row) => row.move in cells && row.value !== null,
    );
    const most = Math.max(...shown.map((row) => row.visits), 1);
    for (const row of shown) {
      const [x, y] = cells[row.move];
      const best = row === analysis.candidates[0] ? " best" : "";
      nodes.push(disc([x, y], 0.2 + 0.22 * Math.sqrt(row.visits / most), `candidate${best}`));
      nodes.push(shape("text", { x, y: y + 0.11, class: "odds" }, percent(row.value)));
    }
    this.svg.replaceChildren(...nodes);

    this.unbounded = board.unbounded;
    const classes = [
      `side${view.to_move}`,
      view.your_turn && "playable",
      board.unbounded && "unbounded",
    ];
    this.svg.setAttribute("class", classes.filter(Boolean).join(" "));
    this.fitted = [bounds[0], bounds[1], bounds[2] - bounds[0], bounds[3] - bounds[1]];
    this.look(this.manual);
  }
}
