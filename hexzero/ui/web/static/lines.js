// Finding the way through a view's lines. The first is the game's own, from its start. Each other
// is a side line, which leaves an earlier one at the position `from`.

export class Lines {
  #places = new Map();

  constructor({ lines }) {
    this.main = lines[0];
    for (const line of lines) {
      for (const [index, { id }] of line.steps.entries()) this.#places.set(id, { line, index });
    }
  }

  step(id) {
    const { line, index } = this.#places.get(id);
    return line.steps[index];
  }

  lineOf(id) {
    return this.#places.get(id).line;
  }

  isMain(id) {
    return this.lineOf(id) === this.main;
  }

  before(id) {
    const { line, index } = this.#places.get(id);
    return line.steps[index - 1]?.id ?? line.from ?? id;
  }

  after(id) {
    const { line, index } = this.#places.get(id);
    return line.steps[index + 1]?.id ?? id;
  }

  endOf(id) {
    return this.lineOf(id).steps.at(-1).id;
  }
}

// Ways to go from a position, for `Session.step`.
export const TO = {
  start: (lines) => lines.main.steps[0].id,
  previous: (lines, id) => lines.before(id),
  next: (lines, id) => lines.after(id),
  endOfLine: (lines, id) => lines.endOf(id),
  game: (lines) => lines.main.steps.at(-1).id,
};
