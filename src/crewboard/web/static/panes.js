// The drawer's panes that are not read again whole: a file's preview, and a run's log.

import { url } from "./api.js";
import { _ } from "./words.js";

const LOG_CHARACTERS = 400_000;
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

// A stored file never changes.
document.addEventListener("updated", ({ target }) => {
  if (!target.hasAttribute("data-once")) return;
  delete target.dataset.live;
  target.dataset.own = "";
});

document.addEventListener("toggle", ({ target }) => {
  const log = target.querySelector("[data-log]");
  if (log) follow(target, log);
}, true);

async function follow(details, log) {
  if (log.following) return;
  log.following = true;
  for (let live = true; live && details.open && log.isConnected; ) {
    let rest = 400;
    try {
      if (!document.hidden) {
        const response = await fetch(url(log.dataset.log, { at: log.at ?? 0 }));
        if (!response.ok) throw new Error(response.statusText);
        const piece = await response.json();
        append(log, (piece.skipped ? `[… ${_("the download has what is left out here")} …]\n` : "") + piece.text);
        ({ at: log.at, live } = piece);
      }
    } catch {
      rest = 3000;
    }
    if (live) await new Promise((resolve) => setTimeout(resolve, rest));
  }
  log.following = false;
}

function append(log, text) {
  if (!text) return;
  const reading = log.scrollHeight - log.scrollTop - log.clientHeight > 24 || getSelection().containsNode(log, true);
  log.append(text.replace(ESCAPES, ""));
  // What is being read stays for much longer, though not for ever.
  while (log.textContent.length > LOG_CHARACTERS * (reading ? 5 : 1)) log.firstChild.remove();
  if (!reading) log.scrollTop = log.scrollHeight;
}
