// The one message over the board. Each has a cause, and goes when that cause does.

import { $ } from "./dom.js";

let shownCause = null;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// "action" lasts until the user does something else or the game moves on, and "connection" until
// the server next answers for the game.
export function notify(text, cause = "action") {
  shownCause = cause;
  $("notice").textContent = sentence(text);
}

export function withdraw(cause) {
  if (cause === shownCause) notify("", null);
}

// Wraps what the user asks for, and shows why if it is refused.
export function attempt(action) {
  return async (...args) => {
    withdraw("action");
    try {
      await action(...args);
    } catch (error) {
      notify(error.message, error.offline ? "connection" : "action");
    }
  };
}
