// Bringing a game: a file, or text that is pasted or dropped. The server reads them all.

import { request } from "./api.js";
import { refusalsOf } from "./dialogs.js";
import { $, fillSelect, movesText } from "./dom.js";
import { attempt } from "./notice.js";
import { sizeEntries } from "./setup.js";

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
    reader.readAsDataURL(file);
  });
}

function summary({ problem, title, names, moves, status }, index) {
  if (problem) return `${index + 1}. Cannot be read: ${problem}`;
  const players = names.some(Boolean) && names.map((name) => name || "?").join(" – ");
  return `${index + 1}. ${[players, title, movesText(moves), status].filter(Boolean).join(" · ")}`;
}

// `start` receives the settings of a game to review, and may throw.
export function prepareLoading(choices, start) {
  const dialog = $("loading");
  const inDialog = refusalsOf(dialog);
  let collection = null; // what was brought, while the user chooses among its games

  function offer(brought, games = []) {
    collection = brought;
    fillSelect(
      $("which"),
      games.map((game, index) => [index, summary(game, index)]),
    );
    const broken = games.filter(({ problem }) => problem).length;
    const flaw = broken ? `, of which ${broken} cannot be read` : "";
    $("which").selectedIndex = games.findIndex(({ problem }) => !problem);
    $("which-count").textContent = `This holds ${games.length} games${flaw}. Choose one.`;
    $("which-row").hidden = !brought;
    $("bring").hidden = Boolean(brought);
  }

  function offerSizes() {
    const { sizes } = choices.games[$("list-game").value] ?? Object.values(choices.games)[0];
    const entries = [["", "The game's usual"], ...sizeEntries(sizes)];
    fillSelect($("list-size"), entries, $("list-size").value);
    $("list-size").disabled = !sizes.length;
  }

  async function review(brought, index) {
    await start({ ...brought, index, opponent: "here" });
    $("load-form").reset();
    offerSizes();
    dialog.close();
  }

  // A file goes as bytes, since it may name its own character set.
  async function bring(source) {
    const brought = {
      game: $("list-game").value || undefined,
      size: Number($("list-size").value) || null,
      ...(typeof source === "string" ? { text: source } : { record: await inBase64(source) }),
    };
    const { games } = await request("records", { body: brought });
    if (games.every(({ problem }) => problem)) throw new Error(games[0].problem);
    if (games.length === 1) return review(brought, 0);
    offer(brought, games);
    if (!dialog.open) dialog.showModal();
  }

  function receive(event, source) {
    event.preventDefault();
    (dialog.open ? inDialog : attempt)(() => bring(source))(event);
  }

  function receiveTransfer(event, data) {
    const [file] = data.files;
    const text = data.getData("text");
    if (file || (text && !event.target.closest?.("textarea, input:not([type=checkbox])"))) {
      receive(event, file ?? text);
    }
  }

  for (const [name, { title }] of Object.entries(choices.games)) {
    $("list-game").add(new Option(title, name));
  }
  offerSizes();
  $("list-game").onchange = offerSizes;
  $("load").onclick = attempt(() => dialog.showModal());
  dialog.addEventListener("close", () => offer(null));
  $("choose-file").onclick = () => $("file").click();
  $("file").onchange = (event) => {
    if ($("file").files.length) receive(event, $("file").files[0]);
    $("file").value = "";
  };
  $("load-form").onsubmit = inDialog(() =>
    collection ? review(collection, Number($("which").value)) : bring($("pasted").value),
  );
  document.addEventListener("paste", (event) => receiveTransfer(event, event.clipboardData));
  document.addEventListener("drop", (event) => receiveTransfer(event, event.dataTransfer));
  document.addEventListener("dragover", (event) => event.preventDefault());
}
