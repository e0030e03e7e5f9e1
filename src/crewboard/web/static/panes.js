// The parts of the drawer that load when unfolded: a preview, the diff, a run's log.

import { url } from "./api.js";

const LOG_CHARACTERS = 400_000;
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

/** Resolves to the response, or throws an Error worded for a person. */
export async function get(path, parameters) {
  const response = await fetch(url(path, parameters)).catch(() => {
    throw new Error("The dashboard's server does not answer.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
}

export async function unfold(details) {
  const pane = details.querySelector("[data-src], [data-log]");
  if (!pane) return;
  if (pane.dataset.log) return follow(details, pane);
  pane.textContent = details.open ? "Loading…" : "";
  if (!details.open) return;
  try {
    const html = await (await get(pane.dataset.src)).text();
    if (details.open) pane.innerHTML = html;
  } catch (error) {
    pane.textContent = error.message;
  }
}

async function follow(details, log) {
  if (log.following) return;
  log.following = true;
  for (let live = true; live && details.open && log.isConnected; ) {
    let rest = 400;
    try {
      if (!document.hidden) {
        const piece = await (await get(log.dataset.log, { at: log.at ?? 0 })).json();
        append(log, (piece.skipped ? "[… the download has what is left out here …]\n" : "") + piece.text);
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
