// Asks the server what the network thinks: first of the shown position, then of the rest of its
// line. One request runs at a time, beside the game's own, so that it never delays a move.

import { sharedLength } from "./lines.js";

const RETRY_MILLISECONDS = 1000;
const MOST_POSITIONS = 500;
const LONG_SECONDS = 3;

export class Analyst {
  #found = new Map(); // by the position's key
  #chances = { line: [], values: [], movers: [], whole: false };
  #longer = null; // the key of a position to think about again
  #busy = false;
  enabled = false;
  problem = "";

  constructor(session, onNews) {
    this.session = session;
    this.onNews = onNews;
  }

  get available() {
    return this.enabled && Boolean(this.session.view?.may_analyze);
  }

  get current() {
    return (this.available && this.#found.get(this.session.view.key)) || null;
  }

  get thinkingLonger() {
    return this.#longer === this.session.view.key;
  }

  // The first player's value in each position of the shown line, as far as it is known.
  get chances() {
    const { line, values, movers } = this.#chances;
    const shared = sharedLength(line, this.session.line);
    const known = (_, ply) => (ply <= shared ? (values[ply] ?? null) : null);
    return { values: Array.from({ length: this.session.line.length + 1 }, known), movers };
  }

  thinkLonger() {
    this.#longer = this.session.view.key;
    this.onNews();
  }

  async #position(query) {
    try {
      const found = await this.session.request("analysis", { query });
      if (this.#found.size >= MOST_POSITIONS) this.#found.clear();
      this.#found.set(found.key, found);
      this.#chances.whole = false; // the graph takes this deeper value
    } finally {
      if (query.seconds) this.#longer = null;
    }
  }

  async #line(line) {
    const query = this.session.place(line.length);
    const { values, movers } = await this.session.request("chances", { query });
    this.#chances = { line, values, movers, whole: !values.includes(null) };
  }

  #nextJob() {
    const { view, line } = this.session;
    if (!this.available || view.thinking) return null;
    const place = { ply: view.branch, line: view.line.join(" ") };
    if (view.analysis && !this.current) return this.#position(place);
    if (this.thinkingLonger) return this.#position({ ...place, seconds: LONG_SECONDS });
    const drawn = this.#chances.whole && this.#chances.line.join(" ") === line.join(" ");
    return drawn ? null : this.#line(line);
  }

  // Call it after each change. `onNews` should lead back here.
  async work() {
    const job = this.#busy ? null : this.#nextJob();
    if (!job) return;
    this.#busy = true;
    try {
      await job;
      this.problem = "";
    } catch (error) {
      this.problem = error.message;
      this.onNews();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
    this.#busy = false;
    this.onNews();
  }
}
