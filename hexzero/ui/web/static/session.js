// One game on the server, and the position of it that this page shows.
//
// Requests run one at a time in the order they were asked for, so a quick click waits for the one
// before it, and no reply arrives out of order.

import { request } from "./api.js";
import { sharedLength, startsWith, withLine } from "./lines.js";
import { recall, remember } from "./storage.js";

const LIVE = { line: null, ply: Infinity }; // the end of the game's own moves, as they come

export class Session {
  #cursor = LIVE;
  #queue = Promise.resolve();
  #stepsWaiting = 0;

  // `onView` is told whether the user has just put the last stone where they pointed.
  constructor(id, onView) {
    const { token = "", lines = [] } = recall(id);
    Object.assign(this, { id, token, lines, onView, view: null });
  }

  get main() {
    return this.view?.moves ?? [];
  }

  // Every move of the line that is shown, those after the shown position too.
  get line() {
    return this.#cursor.line ?? this.main;
  }

  get onSideLine() {
    return this.#cursor.line !== null;
  }

  get ply() {
    return Math.min(this.#cursor.ply, this.line.length);
  }

  get live() {
    return this.#cursor === LIVE;
  }

  // A position as the server names it: so many of the game's moves, and then those of a side line.
  place(ply = this.ply, line = this.line) {
    const moves = line.slice(0, ply);
    const branch = sharedLength(moves, this.main);
    return { ply: branch, line: moves.slice(branch).join(" ") };
  }

  request(action, options) {
    const path = ["games", encodeURIComponent(this.id), action].filter(Boolean).join("/");
    return request(path, { token: this.token, ...options });
  }

  #inTurn(job) {
    const done = this.#queue.then(job);
    this.#queue = done.catch(() => {});
    return done;
  }

  // Stands on the game's own moves wherever they pass through the position.
  #point(line, ply) {
    const moves = line.slice(0, Math.max(0, ply));
    if (!startsWith(this.main, moves)) this.#cursor = { line, ply: moves.length };
    else if (moves.length < this.main.length) this.#cursor = { line: null, ply: moves.length };
    else this.#cursor = LIVE;
  }

  #keep(lines) {
    this.lines = lines.filter((line) => !startsWith(this.main, line));
    remember(this.id, { lines: this.lines });
  }

  // Fetches the position under the cursor. If the game's moves changed meanwhile, so did its name.
  async #show(view = null, pointed = null) {
    let answer = view;
    for (;;) {
      const asked = this.live ? {} : this.place();
      answer ??= await this.request("", { query: asked });
      this.view = answer;
      if (!this.live) this.#point(this.line, this.ply);
      const shown = [...answer.moves.slice(0, answer.branch), ...answer.line];
      if (shown.length === this.ply && startsWith(this.line, shown)) break;
      answer = null;
    }
    this.#keep(this.lines);
    // The answer to a click may already hold a quick opponent's reply.
    this.onView(pointed === this.line[this.ply - 1]);
  }

  async #act(action, options, pointed = null) {
    const view = await this.request(action, { body: {}, ...options });
    this.#cursor = LIVE;
    await this.#show(view, pointed);
  }

  async #explore(moves, pointed) {
    const { ply, line } = this.place();
    const view = await this.request("", { query: { ply, line: [line, ...moves].join(" ") } });
    const reached = [...view.moves.slice(0, view.branch), ...view.line];
    const lines = withLine(this.lines, reached);
    const followed = [this.line, ...lines].find((known) => startsWith(known, reached));
    this.#keep(lines);
    this.#point(followed, reached.length);
    await this.#show(view, pointed);
  }

  open(invitation) {
    return this.#inTurn(async () => {
      try {
        if (invitation && !this.token) {
          ({ token: this.token } = await this.request("join", { body: { invitation } }));
          remember(this.id, { token: this.token });
        }
      } finally {
        await this.#show(); // without a seat, one can still watch
      }
    });
  }

  poll() {
    return this.#inTurn(async () => {
      const view = await this.request("", { query: this.view ? { since: this.view.version } : {} });
      if (view) await this.#show(view);
    });
  }

  // `to` gives a ply from the present one, in `line`: by default the one shown, and if null the
  // game's own. A run of steps fetches only where it ends.
  step(to, line) {
    this.#stepsWaiting += 1;
    return this.#inTurn(async () => {
      this.#point(line === null ? this.main : (line ?? this.line), to(this.ply));
      this.#stepsWaiting -= 1;
      if (this.#stepsWaiting === 0) await this.#show();
    });
  }

  // A move in the game if that is what is shown, and otherwise in a side line.
  play(move, clicked = false) {
    const pointed = clicked ? move : null;
    return this.#inTurn(() => {
      if (pointed in this.view.board.stones) return null; // the second click of a double click
      return this.live && !this.view.over
        ? this.#act("move", { body: { move } }, pointed)
        : this.#explore([move], pointed);
    });
  }

  explore(moves) {
    return this.#inTurn(() => this.#explore(moves, null));
  }

  resign() {
    return this.#inTurn(() => this.#act("resign"));
  }

  // Acts on what is shown: a side line loses that move, and the game goes back to that position.
  undo() {
    return this.#inTurn(async () => {
      if (this.live) return this.#act("undo");
      const { line, ply } = this;
      if (!this.onSideLine) {
        const view = await this.request("undo", { query: { ply }, body: {} });
        this.lines = withLine(this.lines, line);
        this.#cursor = LIVE;
        return this.#show(view);
      }
      const others = this.lines.filter((known) => !startsWith(known, line.slice(0, ply)));
      this.#keep(withLine(others, line.slice(0, ply - 1)));
      this.#point(line.slice(0, ply - 1), ply - 1);
      return this.#show();
    });
  }
}
