// Draws the board that the server describes, and reports the cells that are clicked.

import { Camera } from "./camera.js";
import { percent } from "./chance.js";
import { keyedChildren, shape } from "./dom.js";

const RADIUS = 1 / Math.sqrt(3);
const FAINTEST_HEAT = 1 / 400; // of the likeliest move's

function hexagon([x, y], attributes) {
  const points = [0, 1, 2, 3, 4, 5].map((k) => {
    const angle = (Math.PI / 3) * k - Math.PI / 6;
    return `${x + RADIUS * Math.cos(angle)},${y + RADIUS * Math.sin(angle)}`;
  });
  return shape("polygon", { points: points.join(" "), ...attributes });
}

const disc = ([cx, cy], r, name) => shape("circle", { cx, cy, r, class: name });
// `dominant-baseline` would not centre it, as browsers round the metrics of a font this small.
const writing = ([x, y], text, name) => shape("text", { x, y, dy: "0.36em", class: name }, text);

function territory({ cells, goals }) {
  return goals
    .filter(({ owner }) => owner !== null)
    .flatMap((goal) =>
      goal.cells.map((name) => hexagon(cells[name], { class: `won side${goal.owner}` })),
    );
}

function heat({ cells }, { policy }) {
  const shares = Object.entries(policy).filter(([name]) => name in cells);
  const top = shares.reduce((most, [, share]) => Math.max(most, share), 1e-9);
  return shares
    .filter(([, share]) => share > top * FAINTEST_HEAT)
    .map(([name, share]) =>
      hexagon(cells[name], { class: "heat", opacity: 0.7 * Math.sqrt(share / top) }),
    );
}

// Each edge has a casing, so that a black or a white one shows on any page.
function outline({ borders, labels }) {
  const line = ([x1, y1, x2, y2], name) => shape("line", { x1, y1, x2, y2, class: name });
  const edges = borders.filter((border) => border[4] !== null);
  return [
    ...borders.filter((border) => border[4] === null).map((border) => line(border, "divider")),
    ...edges.map((edge) => line(edge, "casing")),
    ...edges.map((edge) => line(edge, `edge side${edge[4]}`)),
    ...labels.map((label) => writing(label, label[2], "label")),
  ];
}

function pieces({ cells, stones, winning, recent }) {
  return [
    ...Object.entries(stones).map(([name, side]) =>
      disc(cells[name], 0.41, `stone side${side}${winning.includes(name) ? " winning" : ""}`),
    ),
    ...recent.map((name) => disc(cells[name], 0.12, `last side${stones[name]}`)),
  ];
}

// The best move shows its chance, and the rest of the best line their order.
function advice({ cells }, { candidates, pv }, withLine) {
  const line = (withLine ? pv : [])
    .map((step, index) => ({ ...step, number: index + 1 }))
    .filter(({ number, cell }) => number > 1 && cell in cells);
  const shown = candidates.filter(
    ({ move, value }) => move in cells && value !== null && !line.some(({ cell }) => cell === move),
  );
  const most = Math.max(...shown.map((row) => row.visits), 1);
  return [
    ...shown.flatMap((row) => {
      const name = row === candidates[0] ? "candidate best" : "candidate";
      const radius = 0.25 + 0.17 * Math.sqrt(row.visits / most);
      return [
        disc(cells[row.move], radius, name),
        writing(cells[row.move], percent(row.value), "odds"),
      ];
    }),
    ...line.flatMap(({ cell, side, number }) => [
      disc(cells[cell], 0.3, `pv side${side}`),
      writing(cells[cell], number, `order side${side}`),
    ]),
  ];
}

const coordinatesOf = (text) => text.match(/-?\d+/g) ?? [];

// An unbounded board has no edge to write them on.
function cellNames({ cells, stones }) {
  return Object.entries(cells).flatMap(([name, [x, y]]) => {
    const kind = name in stones ? `name side${stones[name]}` : "name";
    const [q, r] = coordinatesOf(name);
    return [writing([x, y - 0.19], `${q},`, kind), writing([x, y + 0.19], r, kind)];
  });
}

export class Board {
  #board = null;
  #named = false;
  #pressed = null;
  #key = null;

  constructor(svg, onPick) {
    this.svg = svg;
    this.camera = new Camera(svg);
    // Only the cells take the pointer, and they stay from one position to the next.
    this.cells = svg.appendChild(shape("g", {}));
    this.marks = svg.appendChild(shape("g", { class: "marks" }));
    this.names = svg.appendChild(shape("g", { class: "marks" }));
    svg.addEventListener("pointerdown", (event) => {
      this.#pressed = event.target;
    });
    svg.addEventListener("click", (event) => {
      const cell = this.#pressed ?? event.target;
      const meant = !this.camera.dragged || (!this.unbounded && cell === event.target);
      this.#pressed = null;
      // A stone may be gone by the time that the click has its turn.
      if (meant && cell.classList.contains("cell")) onPick(cell.dataset.cell);
    });
  }

  #drawNames() {
    const named = this.#named && this.#board?.unbounded;
    this.names.replaceChildren(...(named ? cellNames(this.#board) : []));
  }

  showNames(named) {
    this.#named = named;
    this.#drawNames();
  }

  // Outlines the cell whose name is being typed.
  aim(text) {
    const plain = (name) => (this.unbounded ? coordinatesOf(name).join() : name.trim());
    const wanted = plain(text.toLowerCase());
    for (const cell of this.cells.children) {
      cell.classList.toggle("aimed", plain(cell.dataset.cell) === wanted);
    }
  }

  reset() {
    this.#board = null;
    this.#key = null;
    this.cells.replaceChildren();
    this.camera.reset();
  }

  // After the user has `pointed` at a cell, the board must not move.
  draw(view, { analysis, withLine, playable, pointed }) {
    const { board } = view;
    const names = Object.keys(board.cells);
    const cells = keyedChildren(this.cells, names, (index) => {
      const cell = hexagon(board.cells[names[index]], { class: "cell", "data-cell": names[index] });
      cell.append(shape("title", {}, names[index]));
      return cell;
    });
    for (const cell of cells) cell.classList.toggle("empty", !(cell.dataset.cell in board.stones));
    this.marks.replaceChildren(
      ...territory(board),
      ...(analysis ? heat(board, analysis) : []),
      ...outline(board),
      ...pieces(board),
      ...(analysis ? advice(board, analysis, withLine) : []),
    );

    this.#board = board;
    this.#drawNames();
    this.unbounded = board.unbounded;
    const classes = [`side${view.next}`, playable && "playable", board.unbounded && "unbounded"];
    this.svg.setAttribute("class", classes.filter(Boolean).join(" "));
    this.camera.frame(board.bounds, board.unbounded);
    if (view.key !== this.#key && !pointed) {
      this.camera.reveal(board.recent.map((name) => board.cells[name]));
    }
    this.#key = view.key;
  }
}
