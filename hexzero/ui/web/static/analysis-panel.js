// What the network thinks, in words and figures.

import { ChanceGraph, lossText, percent } from "./chance.js";
import { $, element, keyedChildren, setText } from "./dom.js";
import { sentence } from "./notice.js";

function verdict(view, analyst) {
  const { current } = analyst;
  if (analyst.problem) return sentence(analyst.problem);
  if (!view.analysis) return "The game ends here";
  if (!current) return "Thinking…";
  const side = view.sides[current.to_move];
  if (current.proven) return `${side} has a proven ${current.proven}`;
  return `${side} wins ${percent(current.value)}% of the time`;
}

export class AnalysisPanel {
  // `explore` takes the moves to try from the shown position.
  constructor({ goTo, explore }) {
    this.graph = new ChanceGraph($("graph"), goTo);
    Object.assign(this, { goTo, explore });
  }

  #tryButton(text, moves) {
    const button = element("button", text, "move");
    button.onclick = () => this.explore(moves);
    return button;
  }

  #drawLine(pv) {
    const lines = pv.map((_, index) => pv.slice(0, index + 1).map(({ move }) => move));
    keyedChildren($("pv"), lines.map(String), (i) => this.#tryButton(pv[i].move, lines[i]));
  }

  #drawCandidates({ candidates = [], policy }) {
    const moves = candidates.map(({ move }) => move);
    const rows = keyedChildren($("candidates"), moves, (index) => {
      const row = element("tr");
      row.append(...[0, 1, 2, 3].map(() => element("td")));
      row.cells[0].append(this.#tryButton(moves[index], [moves[index]]));
      return row;
    });
    for (const [index, { move, visits, value }] of candidates.entries()) {
      const { cells } = rows[index];
      setText(cells[1], `${Math.round(100 * policy[move])}%`);
      setText(cells[2], `${visits}`);
      setText(cells[3], value === null ? "" : `${percent(value)}%`);
    }
  }

  #drawMistakes({ mistakes, settled }, { sides }) {
    const count = `${mistakes.length || "No"} ${mistakes.length === 1 ? "mistake" : "mistakes"}`;
    setText($("mistake-count"), settled ? count : "Looking for mistakes…");
    const keys = mistakes.map(({ id }) => id);
    keyedChildren($("mistakes"), keys, (index) => {
      const { before, number, move, side, from, to, better } = mistakes[index];
      const fall = `${sides[side]} ${percent(from)}% → ${percent(to)}%`;
      const button = element("button", `${number}. ${move} ${lossText({ from, to })} `, "move");
      button.append(element("small", `${fall}; better ${better}`));
      button.onclick = () => this.goTo(before);
      return button;
    });
  }

  draw(view, analyst) {
    $("analysis-later").hidden = !analyst.enabled || analyst.available;
    $("analysis").hidden = !analyst.available;
    if (!analyst.available) return;
    this.graph.draw(analyst.review, view.at);
    this.#drawMistakes(analyst.review, view);
    setText($("value"), verdict(view, analyst));
    $("longer").disabled = !analyst.current || analyst.thinkingLonger;
    this.#drawLine(analyst.current?.pv ?? []);
    this.#drawCandidates(analyst.current ?? {});
  }
}
