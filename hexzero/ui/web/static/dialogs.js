// What the dialogs have in common.

import { $ } from "./dom.js";
import { sentence } from "./notice.js";

// A refusal stays in the dialog's own alert, until a field changes or the dialog closes.
export function refusalsOf(dialog) {
  const alert = dialog.querySelector("[role=alert]");
  for (const name of ["input", "close"])
    dialog.addEventListener(name, () => alert.replaceChildren());
  return (action) => async (event) => {
    event.preventDefault();
    alert.textContent = "";
    const buttons = dialog.querySelectorAll("button.primary");
    for (const button of buttons) button.disabled = true;
    try {
      await action();
    } catch (error) {
      alert.textContent = sentence(error.message);
    }
    for (const button of buttons) button.disabled = false;
  };
}

export function confirmed(question, answer) {
  $("question").textContent = question;
  $("yes").textContent = answer;
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => {
    $("confirm").onclose = () => resolve($("confirm").returnValue === "yes");
  });
}

export function prepareCloseButtons() {
  for (const button of document.querySelectorAll("dialog .close")) {
    button.onclick = () => button.closest("dialog").close();
  }
}
