// The dialog that chooses an opponent, for a new game or to play on from a position.

import { refusalsOf } from "./dialogs.js";
import { $, fillSelect } from "./dom.js";
import { sentence } from "./notice.js";

const PEOPLE = [
  ["here", "A person at this screen"],
  ["link", "A person, through a link"],
];

export const sizeEntries = (sizes) => sizes.map((size) => [`${size}`, `${size}x${size}`]);

export class SetupDialog {
  #source = null; // the position to play on from

  // `start` receives the chosen settings, and may throw.
  constructor(choices, start) {
    this.choices = choices;
    this.fields = $("setup-form").elements;
    this.optionRows = [...$("setup-form").querySelectorAll("[data-option]")];
    const games = Object.entries(choices.games).map(([name, game]) => [name, game.title]);
    fillSelect(this.fields.game, games);
    fillSelect(
      this.fields.level,
      choices.levels.map((level) => [level, level]),
      "steady",
    );
    this.#showGame();
    this.fields.game.onchange = () => this.#showGame();
    this.fields.opponent.onchange = this.fields.level.onchange = () => this.#showRows();
    $("setup-form").onsubmit = refusalsOf($("setup"))(async () => {
      await start(this.#settings());
      $("setup").close();
    });
  }

  get #game() {
    return this.choices.games[this.fields.game.value];
  }

  #showRows() {
    const opponent = this.fields.opponent.value;
    $("game-row").hidden = Boolean(this.#source);
    for (const row of this.optionRows) {
      row.hidden = Boolean(this.#source) || !(row.dataset.option in this.#game);
      row.control.disabled = row.hidden;
    }
    const { about, levels } = this.#game.opponents[opponent] ?? {};
    const effort = levels?.[this.fields.level.value];
    $("level-row").hidden = !effort;
    $("opponent-about").textContent = about
      ? sentence([about, effort].filter(Boolean).join(": "))
      : "";
  }

  #showGame() {
    const { fields } = this;
    const game = this.#game;
    fillSelect(fields.size, sizeEntries(game.sizes), `${game.size}`);
    fields.swap.checked = Boolean(game.swap);
    const bots = Object.entries(game.opponents).map(([name, { kind }]) => [
      name,
      `${name} (${kind})`,
    ]);
    fillSelect(fields.opponent, [...bots, ...PEOPLE], fields.opponent.value);
    fillSelect(
      fields.side,
      game.sides.map((name, side) => [`${side}`, `${name} (${game.aims[side]})`]),
    );
    this.#showRows();
  }

  #settings() {
    const { game, opponent, level, side } = this.fields;
    const options = this.optionRows
      .filter((row) => !row.hidden)
      .map(({ control }) => [
        control.name,
        control.type === "checkbox" ? control.checked : Number(control.value),
      ]);
    return {
      opponent: opponent.value,
      level: level.value,
      side: Number(side.value),
      ...(this.#source ? { source: this.#source } : { game: game.value }),
      ...Object.fromEntries(options),
    };
  }

  #open(heading, source) {
    this.#source = source;
    $("setup-title").textContent = heading;
    this.#showRows();
    $("setup").showModal();
  }

  newGame() {
    this.#open("New game", null);
  }

  playOn({ id, at, game, next }) {
    this.fields.game.value = game;
    this.#showGame();
    this.fields.side.value = next;
    this.#open("Play on from this position", { id, at });
  }
}
