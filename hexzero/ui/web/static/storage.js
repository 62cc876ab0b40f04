// What this browser remembers of each game: its seat's token, its title and its side lines. There
// is one entry a game, so that tabs with different games never overwrite each other.

const PREFIX = "game:";

export const recall = (id) => JSON.parse(localStorage.getItem(PREFIX + id)) ?? {};

export const forget = (id) => localStorage.removeItem(PREFIX + id);

export function remember(id, facts) {
  localStorage.setItem(PREFIX + id, JSON.stringify({ ...recall(id), ...facts, seen: Date.now() }));
}

// The most recently seen first.
export function rememberedGames() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length))
    .map((id) => ({ id, ...recall(id) }))
    .sort((a, b) => b.seen - a.seen);
}
