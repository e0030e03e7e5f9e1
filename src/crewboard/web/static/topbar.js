// The bar above every view: its menus, and whether the server can be reached.

import { onHealth } from "./live.js";
import { refresh } from "./regions.js";
import { _, prefer } from "./words.js";

const [health, readiness, signedOut, boardGone] = ["health", "readiness", "signed-out", "board-gone"].map((id) =>
  document.getElementById(id),
);
const parts = [...document.querySelectorAll("[data-live^='/topbar']")];
const openMenu = () => document.querySelector(".menu[open]");
let isConnected = false;

function showConnection() {
  const isGood = isConnected && signedOut.hidden && boardGone.hidden;
  const words = isGood ? _("Connected") : signedOut.hidden ? _("Reconnecting") : _("Signed out");
  health.dataset.state = isGood ? "good" : "lost";
  if (health.textContent !== words) health.firstElementChild.textContent = words;
}

// A browser does not say why a WebSocket was refused, so reading the bar finds out.
onHealth((report) => {
  isConnected = Boolean(report);
  showConnection();
  refresh(parts);
});

readiness.addEventListener("updated", () => {
  signedOut.hidden = boardGone.hidden = true;
  if (health.dataset.state) showConnection();
});
readiness.addEventListener("unreadable", ({ detail: { code } }) => {
  signedOut.hidden = code !== "unauthorized";
  boardGone.hidden = code !== "not_found";
  showConnection();
});

document.getElementById("sign-out")?.addEventListener("submit", () => sessionStorage.clear()); // the drafts

for (const name of ["click", "focusin"]) {
  document.addEventListener(name, ({ target }) => openMenu()?.contains(target) || openMenu()?.removeAttribute("open"));
}

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  openMenu()?.querySelector("summary").focus();
  openMenu()?.removeAttribute("open");
});

document.querySelector("[data-language]").onclick = ({ target }) => {
  prefer("language", target.dataset.language);
  location.reload();
};
