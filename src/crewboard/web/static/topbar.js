// The bar above every view.

import { call, toast } from "./api.js";
import { onHealth } from "./live.js";
import { prefer } from "./words.js";

const [switcher, health, nudge, pause, banner] = ["board-switcher", "health", "nudge", "pause", "paused"].map((id) =>
  document.getElementById(id),
);
const signedOut = document.getElementById("signed-out");

function describe(report) {
  if (!report) return ["lost", signedOut.hidden ? "Reconnecting" : "Signed out"];
  if (report.gateway) return ["good", "Gateway running"];
  return report.dispatcher ? ["good", "Dispatcher running"] : ["idle", "No dispatcher"];
}

function showPause(reason) {
  banner.hidden = !reason;
  banner.firstElementChild.textContent = reason ?? "";
  pause.textContent = reason ? "Resume" : "Pause";
}

// A browser does not say why a WebSocket was refused, so a plain request finds out.
async function checkSignIn() {
  const response = await fetch("/static/icon.svg", { cache: "no-store" }).catch(() => null);
  signedOut.hidden = response?.status !== 401;
}

onHealth((report) => {
  if (report) signedOut.hidden = true;
  else checkSignIn();
  const [state, words] = describe(report);
  health.dataset.state = state;
  health.title = health.firstElementChild.textContent = words;
  if (report) showPause(report.paused);
});

switcher.onchange = () => location.assign(`${location.pathname}?board=${switcher.value}`);
nudge.onclick = async () => (await call("nudge")) && toast("Nudged the dispatcher.");
pause.onclick = async () => {
  const result = await call(banner.hidden ? "pause" : "resume");
  if (result) showPause(result.paused);
};

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  if (!target.dataset.language) return;
  prefer("language", target.dataset.language);
  location.reload();
});
