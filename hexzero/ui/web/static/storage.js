// What this browser remembers of each game: the token that its seat and its side lines belong to,
// and its part there. There is one entry a game, so that tabs never overwrite each other.

const PREFIX = "game:";

const recall = (id) => JSON.parse(localStorage.getItem(PREFIX + id)) ?? {};

export const forget = (id) => localStorage.removeItem(PREFIX + id);

export function remember(id, facts) {
  localStorage.setItem(PREFIX + id, JSON.stringify({ ...recall(id), ...facts, seen: Date.now() }));
}

export function tokenFor(id) {
  if (!recall(id).token) {
    const words = crypto.getRandomValues(new Uint32Array(5));
    const token = Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
    remember(id, { token });
  }
  return recall(id).token;
}

// The most recently seen first.
export function rememberedGames() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length))
    .map((id) => ({ id, ...recall(id) }))
    .sort((a, b) => b.seen - a.seen);
}
