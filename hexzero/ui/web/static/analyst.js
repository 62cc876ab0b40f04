// Asks the server what the network thinks: first of the shown position, then of the rest of its
// line. One request runs at a time, beside the game's own, so that it never delays a move.

const RETRY_MILLISECONDS = 1000;
const MOST_POSITIONS = 500;
const LONG_SECONDS = 3;
const NO_REVIEW = { end: null, points: [], mistakes: [], settled: false };

export class Analyst {
  #found = new Map(); // by the position's key
  #review = NO_REVIEW; // of the line that leads to `end`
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

  get #end() {
    return this.session.lines.endOf(this.session.view.at);
  }

  // The shown line's chances and mistakes. Until they come, those of the last line stand in.
  get review() {
    if (!this.available) return NO_REVIEW;
    return { ...this.#review, settled: this.#review.settled && this.#review.end === this.#end };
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
    } finally {
      if (query.seconds) this.#longer = null;
    }
  }

  async #line(end) {
    this.#review = { end, ...(await this.session.request("review", { query: { at: end } })) };
  }

  #nextJob() {
    const { view } = this.session;
    if (!this.available || view.thinking) return null;
    if (view.analysis && !this.current) return this.#position({ at: view.at });
    if (this.thinkingLonger) return this.#position({ at: view.at, seconds: LONG_SECONDS });
    return this.review.settled ? null : this.#line(this.#end);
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
