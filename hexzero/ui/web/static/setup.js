// The new-game dialog.

const PEOPLE = [
  ["here", "A person at this screen"],
  ["link", "A person, through a link"],
];

function fill(select, entries, preferred) {
  select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
  if (entries.some(([value]) => value === preferred)) select.value = preferred;
}

// `start` receives the chosen settings, and may throw.
export function prepareSetup(choices, start) {
  const dialog = document.getElementById("setup");
  const notice = document.getElementById("setup-notice");
  const form = document.getElementById("setup-form");
  const fields = form.elements;

  function showOpponent() {
    const fixed = ["random", "heuristic", ...PEOPLE.map(([value]) => value)];
    document.getElementById("level-row").hidden = fixed.includes(fields.opponent.value);
  }

  function showGame() {
    const game = choices.games[fields.game.value];
    for (const row of form.querySelectorAll("[data-needs]"))
      row.hidden = !(row.dataset.needs in game);
    fields.size.value = game.size ?? "";
    fields.swap.checked = Boolean(game.swap);
    fill(
      fields.opponent,
      [...game.opponents.map((name) => [name, name]), ...PEOPLE],
      fields.opponent.value,
    );
    fill(
      fields.side,
      game.sides.map((name, side) => [`${side}`, `${name} (${["red", "blue"][side]})`]),
    );
    showOpponent();
  }

  fill(
    fields.game,
    Object.entries(choices.games).map(([name, game]) => [name, game.title]),
  );
  fill(
    fields.level,
    choices.levels.map((level) => [level, level]),
    "steady",
  );
  showGame();
  fields.game.onchange = showGame;
  fields.opponent.onchange = showOpponent;
  document.getElementById("new").onclick = () => dialog.showModal();
  document.getElementById("cancel").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const sized = "size" in choices.games[fields.game.value];
    try {
      await start({
        game: fields.game.value,
        opponent: fields.opponent.value,
        level: fields.level.value,
        side: Number(fields.side.value),
        ...(sized ? { size: Number(fields.size.value), swap: fields.swap.checked } : {}),
      });
      notice.textContent = "";
      dialog.close();
    } catch (error) {
      notice.textContent = error.message;
    }
  };
}
