// Bringing a game: a file, or text that is pasted or dropped. The server reads them all.

import { request } from "./api.js";
import { refusalsOf } from "./dialogs.js";
import { $, fillSelect, movesText } from "./dom.js";
import { attempt } from "./notice.js";

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
    reader.readAsDataURL(file);
  });
}

function summary({ title, names, moves, status }, index) {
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
    $("which-count").textContent = `This holds ${games.length} games. Choose one.`;
    $("which-row").hidden = !brought;
    $("bring").hidden = Boolean(brought);
  }

  async function review(brought, index) {
    await start({ ...brought, index, opponent: "here", frame: "record" });
    $("load-form").reset();
    dialog.close();
  }

  // A file goes as bytes, since it may name its own character set.
  async function bring(source) {
    const brought = {
      game: $("list-game").value || undefined,
      size: $("list-size").valueAsNumber || null,
      ...(typeof source === "string" ? { text: source } : { record: await inBase64(source) }),
    };
    const { games } = await request("records", { body: brought });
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
