// Keeps the page in step with one game on the server. The address names the game, and the browser's
// storage holds the seat, so a reload loses nothing.

import { Board, percent } from "./board.js";
import { prepareSetup } from "./setup.js";

const POLL_MILLISECONDS = 250;
const $ = (id) => document.getElementById(id);

let table = null; // {id, token}
let view = null;
let ply = null; // null follows the game
let analysis = null;
let analyzing = false;

async function api(path, body) {
  const headers = { "X-Seat": table?.token ?? "", "Content-Type": "application/json" };
  const method = body ? "POST" : "GET";
  const response = await fetch(`api/${path}`, {
    method,
    headers,
    body: body && JSON.stringify(body),
  });
  if (response.status === 204) return null;
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

// Runs what the user asked for, and shows why if it is refused.
const attempt =
  (action) =>
  async (...args) => {
    try {
      $("notice").textContent = "";
      await action(...args);
    } catch (error) {
      $("notice").textContent = error.message;
    }
  };

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function playerRow(name, side) {
  const who = view.seats.length === 1 && view.seats[0] === side ? "you" : view.names[side];
  const row = element("div", who ? `${name} · ${who}` : name, `side${side}`);
  row.classList.toggle("turn", view.to_move === side);
  const { goals, needed } = view.board;
  const facts = [];
  if (goals.length) facts.push(`${goals.filter((goal) => goal.owner === side).length} of 3 points`);
  if (goals[0]?.owner === side) facts[0] += " (board)";
  if (needed?.[side]) facts.push(`needs ${needed[side]}`);
  row.append(element("small", facts.join(" · ")));
  return row;
}

function renderAnalysis(current) {
  $("analysis").hidden = !current;
  if (!current) return;
  const chance = percent(current.value);
  const verdict = current.proven ? `has a proven ${current.proven}` : `wins ${chance}% of the time`;
  $("meter-fill").style.width = `${current.to_move === 0 ? chance : 100 - chance}%`;
  $("value").textContent = `${view.sides[current.to_move]} ${verdict}`;
  $("candidates").replaceChildren(
    ...current.candidates.map((row) => {
      const policy = `${Math.round(100 * current.policy[row.move])}%`;
      const cells = [
        row.move,
        policy,
        row.visits,
        row.value === null ? "" : `${percent(row.value)}%`,
      ];
      const line = element("tr", "");
      line.append(...cells.map((text) => element("td", text)));
      return line;
    }),
  );
}

function render() {
  const current =
    $("analyze").checked && view.analysis && analysis?.key === view.key ? analysis : null;
  board.draw(view, current);
  renderAnalysis(current);
  $("title").textContent = view.title;
  $("status").textContent = view.status + (view.thinking && ply === null ? ", thinking…" : "");
  $("players").replaceChildren(...view.sides.map(playerRow));
  $("invite").hidden = !view.invitation;
  $("invite-link").value =
    `${location.href.split("#")[0]}#game=${view.id}&invitation=${view.invitation}`;
  $("zoom").hidden = !view.board.unbounded;
  $("swap").hidden = !(view.your_turn && view.board.can_swap);
  $("move").placeholder = view.board.unbounded ? "1,-2" : "c3";
  $("undo").disabled = !view.seats.length || !(view.moves.length || view.over);
  $("resign").disabled = !view.seats.length || view.over;
  $("first").disabled = $("back").disabled = view.ply === 0;
  $("forward").disabled = $("last").disabled = view.ply === view.moves.length;
  $("save").href = `api/games/${view.id}/record`;
  $("moves").replaceChildren(
    ...view.moves.map((move, index) => {
      const button = element(
        "button",
        `${index + 1}. ${move}`,
        index + 1 === view.ply ? "current" : "",
      );
      button.onclick = () => step(index + 1);
      return button;
    }),
  );
}

function accept(answer) {
  // Replies can arrive out of order.
  if (!answer || answer.id !== table?.id) return;
  if (view?.id === answer.id && answer.version < view.version) return;
  if (answer.ply !== Math.min(ply ?? Infinity, answer.moves.length)) return;
  view = answer;
  render();
}

async function refresh(onlyIfChanged = false) {
  const query = new URLSearchParams({
    ...(ply === null ? {} : { ply }),
    ...(onlyIfChanged ? { since: view.version } : {}),
  });
  accept(await api(`games/${table.id}?${query}`));
}

async function analyze() {
  const wanted =
    $("analyze").checked && view.analysis && !view.thinking && analysis?.key !== view.key;
  if (!wanted || analyzing) return;
  analyzing = true;
  try {
    analysis = await api(`games/${table.id}/analysis?ply=${view.ply}`);
    render();
  } finally {
    analyzing = false;
  }
}

async function poll() {
  try {
    if (table && view?.id === table.id)
      await refresh(true).then(() => void analyze().catch(() => {}));
  } catch (error) {
    $("notice").textContent = error.status ? error.message : "The server does not answer.";
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

const act = attempt(async (action, body = {}) => {
  ply = null;
  accept(await api(`games/${table.id}/${action}`, body));
});

const step = attempt(async (target) => {
  ply = target >= view.moves.length ? null : Math.max(0, target);
  await refresh();
});

async function sit(id, token) {
  table = { id, token };
  ply = null;
  board.look(null);
  await refresh();
}

async function start(settings) {
  const { id, token } = await api("games", settings);
  localStorage.setItem(`seat:${id}`, token);
  history.pushState(null, "", `#game=${id}`);
  await sit(id, token);
}

const openAddress = attempt(async () => {
  const address = new URLSearchParams(location.hash.slice(1));
  const id = address.has("game") && encodeURIComponent(address.get("game"));
  const invitation = address.get("invitation");
  if (!id) return start({});
  const seat = `${invitation ? "guest" : "seat"}:${id}`;
  try {
    if (invitation && !localStorage.getItem(seat)) {
      localStorage.setItem(seat, (await api(`games/${id}/join`, { invitation })).token);
    }
  } finally {
    await sit(id, localStorage.getItem(seat) ?? ""); // without a seat, one can still watch
  }
});

const board = new Board($("board"), (move) => view.your_turn && act("move", { move }));

$("typed").onsubmit = (event) => {
  event.preventDefault();
  act("move", { move: $("move").value });
  $("move").value = "";
};
$("swap").onclick = () => act("move", { move: "swap" });
$("undo").onclick = () => act("undo");
$("resign").onclick = () => act("resign");
$("first").onclick = () => step(0);
$("back").onclick = () => step(view.ply - 1);
$("forward").onclick = () => step(view.ply + 1);
$("last").onclick = () => step(Infinity);
$("zoom-in").onclick = () => board.zoom(0.8);
$("zoom-out").onclick = () => board.zoom(1.25);
$("zoom-fit").onclick = () => board.look(null);
$("invite-link").onfocus = (event) => event.target.select();
$("analyze").onchange = () => view && render();
$("load").onclick = () => $("file").click();
$("file").onchange = () => {
  const reader = new FileReader();
  reader.onload = attempt(() =>
    start({ opponent: "here", record: reader.result.split(",")[1] ?? "" }),
  );
  reader.readAsDataURL($("file").files[0]);
  $("file").value = "";
};
document.onkeydown = (event) => {
  const delta = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (delta && view && !event.target.matches("input, select")) step(view.ply + delta);
};
window.onhashchange = openAddress;

prepareSetup(await api("choices"), start);
await openAddress();
poll();
