// Joins the parts of the page. The address names the game and the browser's storage holds the
// seat, so neither a reload nor Back loses anything.

import { AnalysisPanel } from "./analysis-panel.js";
import { Analyst } from "./analyst.js";
import { request } from "./api.js";
import { Board } from "./board.js";
import { confirmed, prepareCloseButtons } from "./dialogs.js";
import { $ } from "./dom.js";
import { noteGame, openGames, showGames } from "./game-list.js";
import { GamePanel } from "./game-panel.js";
import { prepareKeys } from "./keys.js";
import { prepareLoading } from "./load.js";
import { MoveList, turnOf } from "./move-list.js";
import { attempt, notify, withdraw } from "./notice.js";
import { Session } from "./session.js";
import { SetupDialog } from "./setup.js";
import { remember } from "./storage.js";

const POLL_MILLISECONDS = { thinking: 80, otherwise: 300 };

let session = null;
let analyst = null;
let drawnVersion = null;

// For what can only be done to a game, once one is shown.
const onGame = (action) => attempt((...args) => session?.view && action(...args));
const play = onGame((move, pointed) => session.play(move, pointed));
const step = onGame((to, line) => session.step(to, line));

const board = new Board($("board"), (cell) => play(cell, true));
const gamePanel = new GamePanel();
const moveList = new MoveList((ply, line) => step(() => ply, line));
const analysisPanel = new AnalysisPanel({
  goTo: (ply) => step(() => ply),
  explore: onGame((moves) => session.explore(moves)),
});

function drawAnalysis(pointed = false) {
  if (!session?.view) return;
  const { view, live } = session;
  analyst.enabled = $("analyze").checked;
  board.draw(view, {
    analysis: analyst.current,
    withLine: $("show-line").checked,
    playable: live && !view.over ? view.your_turn : view.next !== null,
    pointed,
  });
  analysisPanel.draw(view, analyst);
  analyst.work();
}

function draw(pointed) {
  if (drawnVersion !== session.view.version) withdraw("action");
  drawnVersion = session.view.version;
  document.body.classList.remove("vacant");
  noteGame(session.view);
  gamePanel.draw(session);
  drawAnalysis(pointed);
  moveList.draw(session);
}

async function sit(id, invitation = null) {
  const opened = new Session(id, (pointed) => opened === session && draw(pointed));
  session = opened;
  analyst = new Analyst(opened, () => opened === session && drawAnalysis());
  board.reset();
  document.body.classList.add("vacant");
  await opened.open(invitation);
  if (invitation && opened.view.invitation) {
    notify("This is your own invitation, and its seat is still free. Send the link to your guest.");
  }
}

async function create(settings) {
  const { id, token } = await request("games", { body: settings });
  remember(id, { token });
  return id;
}

async function start(settings) {
  const id = await create(settings);
  history.pushState(null, "", `#game=${id}`);
  await sit(id);
}

// The bare address is replaced, not added to: Back would otherwise return to it for ever.
const openAddress = attempt(async () => {
  const address = new URLSearchParams(location.hash.slice(1));
  const id =
    address.get("game") ??
    (await openGames()).find(({ seated, over }) => seated && !over)?.id ??
    (await create({}));
  try {
    await sit(id, address.get("invitation"));
  } finally {
    if (session.view) history.replaceState(null, "", `#game=${id}`);
  }
});

async function poll() {
  const polled = session;
  try {
    if (polled && !polled.gone) await polled.poll();
    if (!polled?.gone) withdraw("connection");
  } catch (error) {
    polled.gone = error.status === 404;
    if (polled === session) notify(error.message, "connection");
  }
  setTimeout(poll, POLL_MILLISECONDS[session?.view?.thinking ? "thinking" : "otherwise"]);
}

// It asks first where it cannot be undone, or where the game is not what is shown.
async function resign() {
  const { view, live } = session;
  const last = turnOf(view, view.moves.length - 1);
  const doubts = [
    !live && `This resigns the game as it stands after move ${last}, not the position shown.`,
    view.opponent === "link" && "A resignation cannot be taken back.",
  ].filter(Boolean);
  if (!doubts.length || (await confirmed(doubts.join(" "), "Resign"))) await session.resign();
}

$("typed").onsubmit = (event) => {
  event.preventDefault();
  const typed = $("move").value.trim();
  $("move").value = "";
  if (typed) play(typed.replace(/\s*,\s*|\s+/g, ","));
};
$("move").oninput = () => withdraw("action");
$("swap").onclick = () => play("swap");
$("undo").onclick = onGame(() => session.undo());
$("resign").onclick = onGame(resign);
$("first").onclick = () => step(() => 0);
$("back").onclick = () => step((ply) => ply - 1);
$("forward").onclick = () => step((ply) => ply + 1);
$("last").onclick = () => step(() => Infinity, null);
$("zoom-in").onclick = () => board.camera.zoom(1.25);
$("zoom-out").onclick = () => board.camera.zoom(0.8);
$("zoom-fit").onclick = () => board.camera.fit();
$("invite-link").onfocus = (event) => event.target.select();
$("analyze").onchange = $("show-line").onchange = () => drawAnalysis();
$("longer").onclick = () => analyst.thinkLonger();
$("show-rules").onclick = onGame(() => $("rules").showModal());
$("show-games").onclick = attempt(showGames);
window.onhashchange = openAddress;
prepareCloseButtons();
prepareKeys(step);

await attempt(async () => {
  const choices = await request("choices");
  const setup = new SetupDialog(choices, start);
  prepareLoading(choices, start);
  $("new").onclick = attempt(() => setup.newGame());
  $("play-on").onclick = onGame(() => setup.playOn(session));
})();
await openAddress();
poll();
