// The games that this browser has had open, so that any can be returned to.

import { request } from "./api.js";
import { $, element, movesText } from "./dom.js";
import { forget, remember, rememberedGames } from "./storage.js";

export function noteGame(view) {
  const seated = view.seats.length > 0;
  const against = { here: "at this screen", link: "through a link" }[view.opponent];
  const who = seated ? (against ?? `against ${view.opponent}`) : "watched";
  remember(view.id, { title: `${view.title}, ${who}`, seated });
}

// Each with how it stands now. Those that the server no longer holds are forgotten.
export async function openGames() {
  const games = rememberedGames();
  const { games: held } = await request("standings", { body: { ids: games.map(({ id }) => id) } });
  for (const { id } of games) if (!(id in held)) forget(id);
  return games.filter(({ id }) => id in held).map((game) => ({ ...held[game.id], ...game }));
}

export async function showGames() {
  const links = (await openGames()).map(({ id, title, moves, status }) => {
    const link = element("a", title);
    link.href = `#game=${id}`;
    link.onclick = () => $("games").close();
    link.append(element("small", `${movesText(moves)} · ${status}`));
    return link;
  });
  $("game-list").replaceChildren(...links);
  $("games").showModal();
}
