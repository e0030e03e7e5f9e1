// Shows a result in a dialog, such as a token that is shown once. It is forgotten when the dialog closes.

import { toast } from "./api.js";
import { _ } from "./words.js";

function fill(dialog, result) {
  for (const place of dialog.querySelectorAll("[data-result]")) place.textContent = [result[place.dataset.result] ?? ""].flat().join("\n");
  for (const place of dialog.querySelectorAll("[data-count]")) {
    const value = result[place.dataset.count];
    place.textContent = value?.length ?? value ?? "";
  }
}

document.addEventListener("sent", ({ detail: { source, args, result } }) => {
  const dialog = document.getElementById(source.dataset.reveals);
  if (!dialog) return;
  fill(dialog, result);
  dialog.onclose = () => fill(dialog, {});
  const erase = dialog.querySelector("#erase");
  if (erase) {
    erase.dataset.args = JSON.stringify({ ...args, yes: true, expect: result.cards.length });
    erase.disabled = !(result.cards.length || result.notes || result.schedules || result.brandings);
  }
  dialog.showModal();
});

// A list that was emptied sends the flag in its `data-when-empty`.
document.addEventListener("sending", ({ target, detail: { args } }) => {
  for (const { name, dataset } of target.querySelectorAll("[data-when-empty]")) {
    if (args[name.replace("[]", "")]?.length === 0) args[dataset.whenEmpty] = true;
  }
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-copies]")) return;
  getSelection().selectAllChildren(target.closest("dialog").querySelector("pre"));
  // The clipboard API is missing over plain HTTP.
  if (document.execCommand("copy")) toast(_("Copied."));
});
