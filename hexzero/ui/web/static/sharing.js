// What leaves the page: links for a guest and for watchers, and files.

import { $ } from "./dom.js";

const COPIED_MILLISECONDS = 2000;
const DOWNLOAD_MILLISECONDS = 60_000; // a browser may ask first, and read the file only then

function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

export function drawLinks(view) {
  const address = `${location.href.split("#")[0]}#game=${view.id}`;
  setValue($("invite-link"), view.invitation ? `${address}&invitation=${view.invitation}` : "");
  setValue($("watch-link"), address);
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
  $("invite").hidden = !view.invitation;
  $("invite-help").hidden = !view.invitation;
  for (const note of document.querySelectorAll(".local")) note.hidden = !local;
}

export function prepareCopyButtons() {
  for (const button of document.querySelectorAll("button.copy")) {
    const field = button.parentElement.querySelector("input");
    field.onfocus = () => field.select();
    button.onclick = () => {
      field.select();
      // `navigator.clipboard` is missing from a page that came by plain HTTP from another machine.
      if (!document.execCommand("copy")) return;
      button.textContent = "Copied";
      setTimeout(() => button.replaceChildren("Copy"), COPIED_MILLISECONDS);
    };
  }
}

// A plain link would send no token, and could not show a refusal.
export async function save(session, query) {
  const { content, headers } = await session.file(query);
  const link = document.createElement("a");
  link.download = headers.get("Content-Disposition").split('"')[1];
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MILLISECONDS);
}
