// Whose turn it is, who plays, what is shown, and what each button would do to that.

import { $, element, setText } from "./dom.js";
import { turnOf } from "./move-list.js";

const TICK_MILLISECONDS = 100;

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 150 ? "#1b1d21" : "#fff";
}

function holder(view, side) {
  const name = view.names[side];
  if (view.seats.length === 2) return name && `${name} (in the record)`;
  if (view.seats.includes(side)) return "you";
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

function situation({ view, live, onSideLine }) {
  const watching = view.seats.length ? "" : "You are watching. ";
  if (onSideLine) return `${watching}A side line from move ${turnOf(view, view.branch)}.`;
  if (!live) {
    const last = turnOf(view, view.moves.length - 1);
    const where = view.ply ? `Move ${turnOf(view, view.ply - 1)} of ${last}` : "The start";
    return `${watching}${where}. A click starts a side line.`;
  }
  if (view.over) {
    const decided = view.seats.length === 1 && view.winner !== null;
    if (decided) return view.seats.includes(view.winner) ? "You won." : "You lost.";
    return `${watching}The game is over.`;
  }
  if (view.seats.length === 2) {
    return view.loaded ? "Move both sides, or Play on against a bot." : "You move both sides.";
  }
  if (view.your_turn) return "Your turn.";
  if (view.invitation) return "Waiting for a guest to open your link.";
  return watching || (view.opponent === "link" ? "Waiting for the other player." : "");
}

function drawButtons(session) {
  const { view, live, onSideLine } = session;
  const label = (id, text, title) => {
    setText($(id), text);
    $(id).title = title;
  };
  if (onSideLine) label("undo", "Undo in line", "Take this move out of the side line");
  else if (live) label("undo", "Undo", "Take back your last move");
  else label("undo", "Undo to here", "Take back every later move, and keep them as a side line");
  if (live) label("save", "Save", "Save the game");
  else label("save", "Save to here", "Save the moves that lead to this position");
  setText($("resign"), live && view.opponent !== "link" ? "Resign" : "Resign…");
  $("undo").disabled = !onSideLine && !view.may_undo;
  $("resign").disabled = !view.seats.length || view.over;
  $("swap").hidden = !(view.board.can_swap && (view.your_turn || !live));
  $("play-on").disabled = !view.analysis;
  $("play-on").classList.toggle("primary", view.loaded && view.seats.length === 2 && !view.over);
  $("first").disabled = $("back").disabled = view.ply === 0;
  $("forward").disabled = view.ply === session.line.length;
  $("last").disabled = live;
  const query = live ? "" : `?${new URLSearchParams(session.place())}`;
  $("save").href = `api/games/${view.id}/record${query}`;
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
    document.title = `${view.your_turn && view.seats.length === 1 ? "Your turn · " : ""}hexzero`;
    setText($("title"), view.title);
    setText($("status"), view.status + (view.thinking && session.live ? ", thinking…" : ""));
    setText($("situation"), situation(session));
    setText($("rules-title"), view.title);
    setText($("rules-text"), view.rules);
    $("players").replaceChildren(playerRow(view, 0), playerRow(view, 1));
    $("invite").hidden = !view.invitation;
    $("invite-local").hidden = !["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
    const link = `${location.href.split("#")[0]}#game=${view.id}&invitation=${view.invitation}`;
    if ($("invite-link").value !== link) $("invite-link").value = link;
    $("zoom").hidden = !view.board.unbounded;
    $("move").placeholder = `e.g. ${view.example}`;
    drawButtons(session);
    this.#tick();
  }
}
