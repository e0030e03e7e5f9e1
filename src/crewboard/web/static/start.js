// Fits the first run's fields to the chosen provider, and says how the trial went.

import "./send.js"; // which restores the draft first
import { _ } from "./words.js";

const form = document.getElementById("setup");
const { provider, address, key, model } = form.elements;
const answered = document.getElementById("answered");
const keyHints = { set: _("Leave it empty to keep the one that is set"), optional: _("Leave it empty if the server needs none") };

function offer(field, isOffered) {
  field.disabled = !isOffered;
  field.closest("label").hidden = !isOffered;
}

function fit() {
  const chosen = provider.selectedOptions[0].dataset;
  offer(address, "address" in chosen);
  address.required = !chosen.address;
  address.placeholder = chosen.address || "http://localhost:8080/v1";
  offer(key, chosen.key !== "none");
  key.required = chosen.key === "needed";
  key.placeholder = keyHints[chosen.key] ?? "";
  model.placeholder = chosen.model || (["none", "optional"].includes(chosen.key) ? _("The first that the server lists") : "");
}

provider.addEventListener("change", () => {
  // What was typed for one provider must not go to another.
  for (const field of [address, key, model]) {
    field.value = "";
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  fit();
});
form.addEventListener("sending", () => (answered.textContent = ""));
form.addEventListener("sent", ({ detail }) => {
  provider.value = detail.args.provider;
  address.value = detail.args.address ?? "";
  answered.textContent = detail.result;
  const focusGoal = () => document.querySelector(".once-ready textarea")?.focus();
  document.getElementById("model-state").addEventListener("updated", focusGoal, { once: true });
});
fit();
