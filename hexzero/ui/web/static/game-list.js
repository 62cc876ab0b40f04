// The games that this browser has had open, so that any can be returned to.

import { request } from "./api.js";
import { confirmed, refusalsOf } from "./dialogs.js";
import { $, element, movesText } from "./dom.js";
import { forget, remember, rememberedGames } from "./storage.js";

const inDialog = refusalsOf($("games"));

export function noteGame({ id, seats, owner }) {
  remember(id, { seats, owner });
}

// Each with how it stands now. The tokens of those that the server lacks are kept, since it may
// have been started with another data folder.
export async function openGames() {
  const games = rememberedGames();
  const { games: held } = await request("standings", { body: { ids: games.map(({ id }) => id) } });
  return games
    .filter(({ id }) => id in held)
    .map((game) => ({ seats: [], ...game, ...held[game.id] }));
}

function players({ names, sides, seats, opponent }) {
  const nameOf = (name, side) => {
    if (seats.length === 1 && seats.includes(side)) return name || "You";
    return name || (seats.length === 1 && opponent === "link" ? "Your opponent" : sides[side]);
  };
  return names.map(nameOf).join(" – ");
}

async function remove(game, onDeleted) {
  const question = `Delete ${players(game)} and its side lines, for everyone and for good?`;
  if (!(await confirmed(question, "Delete"))) return;
  await request(`games/${encodeURIComponent(game.id)}`, { method: "DELETE", token: game.token });
  forget(game.id);
  await onDeleted(game.id);
  await showGames(onDeleted);
}

function row(game, onDeleted) {
  const how = { here: "at this screen", link: "through a link" }[game.opponent];
  const facts = [game.title, game.seats.length ? how : "watched", movesText(game.moves)];
  const link = element("a", players(game));
  link.href = `#game=${game.id}`;
  link.onclick = () => $("games").close();
  link.append(element("small", [...facts, game.status].filter(Boolean).join(" · ")));
  const button = element("button", "Delete…");
  button.hidden = !game.owner;
  button.onclick = inDialog(() => remove(game, onDeleted));
  const both = element("div");
  both.append(link, button);
  return both;
}

export async function showGames(onDeleted) {
  $("game-list").replaceChildren(...(await openGames()).map((game) => row(game, onDeleted)));
  if (!$("games").open) $("games").showModal();
}
