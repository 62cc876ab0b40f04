// One game on the server, and the position of it that this page shows.
//
// That position is the one in the server's last answer, and every action names it, so nothing acts
// on any other. Actions run one at a time in the order they were asked for.

import { fetched, request } from "./api.js";
import { Lines } from "./lines.js";
import { tokenFor } from "./storage.js";

export const POLL_MILLISECONDS = { thinking: 80, otherwise: 300 };

export class Session {
  #queue = Promise.resolve();
  #asked = 0; // how many actions,
  #waiting = 0; // how many of them are not done,
  #failed = 0; // and how many failed
  #last = null; // the newest action, while it is not done: {steps} or {move}
  #seen = null; // the view when the user last knew how the game stood
  view = null;
  lines = null;
  following = true; // whether the page moves on with the game
  cameLate = false; // whether another guest had used the invitation

  // `onView` is told whether the user has just put the last stone where they pointed.
  constructor(id, invitation, onView) {
    Object.assign(this, { id, invitation, onView, token: tokenFor(id) });
  }

  get live() {
    return this.view.at === this.view.end;
  }

  get onSideLine() {
    return !this.lines.isMain(this.view.at);
  }

  // What has happened in the game while the user looked at another position.
  get news() {
    if (this.#seen.end === this.view.end) return "";
    const undone = this.view.moves.length < this.#seen.moves.length && !this.view.over;
    return undone ? "A move was taken back" : this.view.latest;
  }

  #path(action) {
    return ["games", encodeURIComponent(this.id), action].filter(Boolean).join("/");
  }

  request(action, options) {
    return request(this.#path(action), { token: this.token, ...options });
  }

  file(query) {
    return fetched(this.#path("record"), { token: this.token, query });
  }

  // An action is dropped if an earlier one fails: it was meant for a position that never came.
  #inTurn(job, last = null) {
    const failed = this.#failed;
    this.#asked += 1;
    this.#waiting += 1;
    this.#last = last;
    const done = this.#queue.then(async () => {
      try {
        if (failed === this.#failed) await job();
      } catch (error) {
        this.#failed += 1;
        if (error.status === 409) this.#show(await this.request(""));
        throw error;
      } finally {
        this.#waiting -= 1;
        if (this.#last === last) this.#last = null;
      }
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  #show(view, following = view.at === view.end, pointed = null) {
    Object.assign(this, { view, following, lines: new Lines(view) });
    if (following) this.#seen = view;
    // The answer to a click may already hold a quick opponent's reply.
    this.onView(pointed === this.lines.step(view.at).text);
  }

  #post(action, body = {}) {
    return this.request(action, { query: { at: this.view.at }, body });
  }

  #changes() {
    const { version: since, at } = this.view;
    return this.request("", { query: this.following ? { since } : { since, at } });
  }

  // The seat goes to this browser's own token, so a join whose answer was lost can be repeated.
  async #enter() {
    if (this.invitation) {
      try {
        await this.request("join", { body: { invitation: this.invitation } });
      } catch (error) {
        if (error.status !== 403) throw error;
        this.cameLate = true;
      }
      this.invitation = null;
    }
    this.#show(await this.request(""));
  }

  // It runs beside the actions, so as to delay none, and gives way to any that overtakes it.
  async poll() {
    if (this.#waiting) return;
    if (!this.view) return this.#inTurn(() => this.#enter());
    const asked = this.#asked;
    const view = await this.#changes();
    if (view && asked === this.#asked) this.#show(view, this.following);
  }

  // `to` takes the lines and a position, and gives another. A run of steps fetches only its end.
  step(to) {
    if (this.#last?.steps?.length) {
      this.#last.steps.push(to);
      return null;
    }
    const steps = [to];
    const job = async () => {
      const at = steps.splice(0).reduce((from, next) => next(this.lines, from), this.view.at);
      this.#show(await this.request("", { query: at === this.view.end ? {} : { at } }));
    };
    return this.#inTurn(job, { steps });
  }

  async #awaitBot() {
    while (this.view.thinking) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS.thinking));
      const view = await this.#changes();
      if (view) this.#show(view);
    }
  }

  // A move in the game if the page follows that, and otherwise in a side line. One that was made
  // before the last had its answer waits for a bot's reply.
  play(move, clicked = false) {
    const before = this.#last?.move;
    if (move === before) return null;
    const pointed = clicked ? move : null;
    const job = async () => {
      if (before && this.following) {
        await this.#awaitBot();
        if (this.view.over) return;
      }
      if (clicked && move in this.view.board.stones) return;
      const inGame = this.following && !this.view.over;
      const view = await (inGame
        ? this.#post("move", { move })
        : this.#post("explore", { moves: [move] }));
      this.#show(view, undefined, pointed);
    };
    return this.#inTurn(job, { move });
  }

  #act(action, body) {
    return this.#inTurn(async () => this.#show(await this.#post(action, body)));
  }

  explore(moves) {
    return this.#act("explore", { moves });
  }

  resign() {
    return this.#act("resign");
  }

  promote() {
    return this.#inTurn(async () => {
      this.#seen = await this.#post("promote");
      this.#show(this.#seen);
    });
  }

  // Acts on what is shown: a side line loses that move, and the game goes back to that position.
  undo() {
    return this.#inTurn(async () => {
      if (!this.view.may_undo) return;
      this.#show(await this.#post(this.live ? "undo" : this.onSideLine ? "remove" : "rewind"));
    });
  }

  redo() {
    return this.#inTurn(async () => this.view.may_redo && this.#show(await this.#post("redo")));
  }
}
