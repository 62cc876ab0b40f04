// Joins the parts of the page. The address names the game and the browser's storage holds the
// seat, so neither a reload nor Back loses anything.

import { AnalysisPanel } from "./analysis-panel.js";
import { Analyst } from "./analyst.js";
import { request } from "./api.js";
import { Board } from "./board.js";
import { confirmed, prepareCloseButtons } from "./dialogs.js";
import { $ } from "./dom.js";
import { guardDoubleClicks } from "./double-clicks.js";
import { noteGame, openGames, showGames } from "./game-list.js";
import { GamePanel, lastNumber } from "./game-panel.js";
import { prepareKeys } from "./keys.js";
import { TO } from "./lines.js";
import { prepareLoading } from "./load.js";
import { MoveList } from "./move-list.js";
import { attempt, notify, withdraw } from "./notice.js";
import { POLL_MILLISECONDS, Session } from "./session.js";
import { SetupDialog } from "./setup.js";
import { drawLinks, prepareCopyButtons, save } from "./sharing.js";
import { remember } from "./storage.js";

let session = null;
let analyst = null;
let drawnVersion = null;

// For what can only be done to a game, once one is shown.
const onGame = (action) => attempt((...args) => session?.view && action(...args));
const play = onGame((move, pointed) => session.play(move, pointed));
const step = onGame((to) => session.step(to));
const goTo = (id) => step(() => id);

const board = new Board($("board"), (cell) => play(cell, true));
const gamePanel = new GamePanel();
const moveList = new MoveList(goTo);
const analysisPanel = new AnalysisPanel({
  goTo,
  explore: onGame((moves) => session.explore(moves)),
});

function drawAnalysis(pointed = false) {
  if (!session?.view) return;
  const { view, following } = session;
  analyst.enabled = $("analyze").checked;
  board.draw(view, {
    analysis: analyst.current,
    withLine: $("show-line").checked,
    playable: following && !view.over ? view.your_turn : view.next !== null,
    pointed,
  });
  analysisPanel.draw(view, analyst);
  moveList.draw(view, analyst.review.mistakes);
  analyst.work();
}

function draw(pointed) {
  const { view } = session;
  if (drawnVersion !== view.version) withdraw("action");
  drawnVersion = view.version;
  if (document.body.classList.contains("vacant")) {
    document.body.classList.remove("vacant");
    noteGame(view);
    if (view.invitation && location.hash.includes("invitation=")) {
      notify("This is your own invitation, and its seat is still free. Send it to your guest.");
    }
    // Until now a reload had to find the invitation. And Back must not return to the bare address.
    history.replaceState(null, "", `#game=${view.id}`);
  }
  gamePanel.draw(session);
  drawLinks(view);
  drawAnalysis(pointed);
}

function vacate() {
  session = null;
  board.reset();
  document.body.classList.add("vacant");
}

async function sit(id, invitation = null) {
  vacate();
  const opened = new Session(id, invitation, (pointed) => opened === session && draw(pointed));
  session = opened;
  analyst = new Analyst(opened, () => opened === session && drawAnalysis());
  await opened.poll();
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

const openAddress = attempt(async () => {
  const address = new URLSearchParams(location.hash.slice(1));
  const id =
    address.get("game") ??
    (await openGames()).find(({ seats, over }) => seats.length && !over)?.id ??
    (await create({}));
  await sit(id, address.get("invitation"));
});

function onDeleted(id) {
  if (id !== session?.id) return;
  vacate();
  history.replaceState(null, "", location.pathname);
  notify("The game is deleted. Choose another, or start one.");
}

async function poll() {
  const polled = session;
  try {
    await polled?.poll();
    if (polled?.view) withdraw("connection");
  } catch (error) {
    if (polled === session) notify(error.message, "connection");
  }
  setTimeout(poll, POLL_MILLISECONDS[session?.view?.thinking ? "thinking" : "otherwise"]);
}

// It asks first where it cannot be undone, or where the game is not what is shown.
async function resign() {
  const { view, live } = session;
  const last = lastNumber(view);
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
  board.aim("");
  if (typed) play(typed.replace(/\s*,\s*|\s+/g, ","));
};
$("move").oninput = () => {
  withdraw("action");
  board.aim($("move").value);
};
// Whoever works the board's controls by keys has no pointer to read a cell's name with.
$("stage").addEventListener("focusin", ({ target }) => {
  board.showNames(target.matches(":focus-visible"));
});
$("stage").addEventListener("focusout", () => board.showNames(false));
$("swap").onclick = () => play("swap");
$("undo").onclick = onGame(() => session.undo());
$("redo").onclick = onGame(() => session.redo());
$("promote").onclick = onGame(() => session.promote());
$("resign").onclick = onGame(resign);
$("first").onclick = () => step(TO.start);
$("back").onclick = () => step(TO.previous);
$("forward").onclick = () => step(TO.next);
$("last").onclick = () => step(TO.game);
$("zoom-in").onclick = () => board.camera.zoom(1.25);
$("zoom-out").onclick = () => board.camera.zoom(0.8);
$("zoom-fit").onclick = () => board.camera.fit();
$("save").onclick = onGame(() => save(session, {}));
$("save-line").onclick = onGame(() => save(session, { at: session.view.at }));
$("export").onclick = onGame(() => save(session, { at: session.view.at, bare: true }));
$("share").onclick = () => $("watching").showModal();
$("analyze").onchange = $("show-line").onchange = () => drawAnalysis();
$("longer").onclick = () => analyst.thinkLonger();
$("show-rules").onclick = onGame(() => $("rules").showModal());
$("show-games").onclick = attempt(() => showGames(onDeleted));
window.onhashchange = openAddress;
guardDoubleClicks();
prepareCloseButtons();
prepareCopyButtons();
prepareKeys(step);

await attempt(async () => {
  const choices = await request("choices");
  const setup = new SetupDialog(choices, start);
  prepareLoading(choices, start);
  $("new").onclick = attempt(() => setup.newGame());
  $("play-on").onclick = onGame(() => setup.playOn(session.view));
})();
await openAddress();
poll();
