// Whose turn it is, who plays, what is shown, and what each button would do to that.

import { $, element, setText } from "./dom.js";

const TICK_MILLISECONDS = 100;

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 150 ? "#1b1d21" : "#fff";
}

export const lastNumber = ({ lines }) =>
  lines[0].steps.findLast(({ number }) => number)?.number ?? 0;

function holder(view, side) {
  const name = view.names[side];
  if (view.seats.length === 2) return name && `${name} (in the record)`;
  if (view.seats.includes(side)) return "you";
  if (view.bot?.side === side) return `${name}, ${view.bot.about}`;
  return view.invitation ? "not here yet" : name;
}

function playerRow(view, side) {
  const row = element("div", "", `side${side}`);
  row.classList.toggle("turn", view.to_move === side);
  const { goals, needed, points_to_win: points } = view.board;
  const facts = [
    view.aims[side],
    goals.length && `${goals.filter(({ owner }) => owner === side).length} of ${points} points`,
    goals[0]?.owner === side && "the whole board",
    needed?.[side] && `${needed[side]} to go`,
  ];
  const who = [view.sides[side], holder(view, side)].filter(Boolean).join(" · ");
  row.append(element("span", who), element("small", facts.filter(Boolean).join(" · ")));
  return row;
}

// Where in the game the shown position is, unless it is the last.
function whereabouts({ view, lines, onSideLine }) {
  if (onSideLine) {
    const number = lines.lineOf(view.at).steps.find((step) => step.number)?.number;
    return number ? `A side line from move ${number}.` : "A side line.";
  }
  const where = view.number ? `Move ${view.number} of ${lastNumber(view)}` : "The start";
  return `${where}. A click starts a side line.`;
}

function standing({ view }) {
  if (view.over) {
    const decided = view.seats.length === 1 && view.winner !== null;
    if (decided) return view.seats.includes(view.winner) ? "You won." : "You lost.";
    return "The game is over.";
  }
  if (view.seats.length === 2) {
    return view.loaded ? "Move both sides, or Play on against a bot." : "You move both sides.";
  }
  const swapped = view.moves.at(-1) === "swap" ? `${view.latest}. ` : "";
  if (view.your_turn) return `${swapped}Your turn.`;
  const waiting = view.opponent === "link" && view.seats.length;
  return waiting ? "Waiting for the other player." : swapped;
}

function situation(session) {
  if (session.news) return `${session.news}. » returns to the game.`;
  const watcher = `${session.cameLate ? "The seat is taken. " : ""}You are watching. `;
  const role = session.view.seats.length ? "" : watcher;
  return (role + (session.following ? standing : whereabouts)(session)).trim();
}

function tabTitle({ view, news }) {
  const alone = view.seats.length < 2;
  const event = news || (alone && view.over && view.latest);
  return [event, alone && view.your_turn && "Your turn", "hexzero"].filter(Boolean).join(" · ");
}

function drawButtons({ view, lines, live, following, onSideLine, news }) {
  const undo = (text, title) => {
    setText($("undo"), text);
    $("undo").title = title;
  };
  if (onSideLine) undo("Undo in line", "Take this move, and all after it, out of the side line");
  else if (live) undo("Undo", "Take back your last move, and keep it as a side line");
  else undo("Undo to here", "Take back every later move, and keep them as a side line");
  setText($("resign"), live && view.opponent !== "link" ? "Resign" : "Resign…");
  // These only look disabled: an action that is on its way may give a click on one work to do.
  const idle = {
    undo: !view.may_undo,
    redo: !view.may_redo,
    first: lines.before(view.at) === view.at,
    back: lines.before(view.at) === view.at,
    forward: lines.after(view.at) === view.at,
    last: following,
  };
  for (const [id, value] of Object.entries(idle)) $(id).setAttribute("aria-disabled", value);
  $("last").classList.toggle("primary", Boolean(news));
  $("resign").disabled = !view.seats.length || view.over;
  $("swap").hidden = !(view.board.can_swap && (view.your_turn || !following));
  $("play-on").disabled = !view.analysis;
  $("play-on").classList.toggle("primary", view.loaded && view.seats.length === 2 && !view.over);
  $("promote").disabled = !view.may_promote;
  $("export").hidden = !view.board.unbounded;
  $("hexworld").hidden = !view.link;
  $("hexworld").href = view.link ?? "";
}

export class GamePanel {
  #view = null;
  #thinkingSince = 0;

  constructor() {
    setInterval(() => this.#tick(), TICK_MILLISECONDS);
  }

  #tick() {
    $("clock").hidden = !this.#view?.thinking;
    if ($("clock").hidden) return;
    const { limit } = this.#view.clock;
    const used = Math.min(limit, (performance.now() - this.#thinkingSince) / 1000);
    $("clock-bar").value = used / limit;
    setText($("clock-time"), `${used.toFixed(1)} of ${limit} s`);
  }

  draw(session) {
    const { view } = session;
    if (view !== this.#view) this.#thinkingSince = performance.now() - 1000 * view.clock.used;
    this.#view = view;
    for (const [side, colour] of view.colours.entries()) {
      document.documentElement.style.setProperty(`--side${side}`, colour);
      document.documentElement.style.setProperty(`--on-side${side}`, inkOn(colour));
    }
    document.title = tabTitle(session);
    document.body.dataset.game = view.id;
    setText($("title"), view.title);
    setText($("status"), view.status + (view.thinking && session.following ? ", thinking…" : ""));
    setText($("situation"), situation(session));
    $("headline").classList.toggle("news", Boolean(session.news));
    setText($("comment"), view.comment);
    $("comment").hidden = !view.comment;
    setText($("rules-title"), view.title);
    setText($("rules-text"), view.rules);
    $("players").replaceChildren(playerRow(view, 0), playerRow(view, 1));
    $("zoom").hidden = !view.board.unbounded;
    $("move").placeholder = `e.g. ${view.example}`;
    drawButtons(session);
    this.#tick();
  }
}
