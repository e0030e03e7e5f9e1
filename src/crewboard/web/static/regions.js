// Keeps each element with `data-live` as the server would now render it. docs/architecture.md has the markup.

import { url } from "./api.js";
import { restoreDrafts } from "./drafts.js";
import { onChange } from "./live.js";
import { morph } from "./morph.js";

const USUAL_SECONDS = 15; // ages, costs and the home's own records change with no event
const looks = new WeakMap(); // of each region: the address and version last asked for, when, and the turn that it shows
const behind = new Set();
let turns = 0;

const addressOf = (region) => url(region.dataset.live || location.href);
const versionOf = (region) => region.closest("[data-version]")?.dataset.version;
const isFolded = (region) => region.parentElement.closest("details:not([open])") || region.closest("dialog:not([open])");
const regions = () => [...document.querySelectorAll("[data-live]")].filter((region) => !isFolded(region));
const isRead = (region) => looks.get(region)?.address === addressOf(region) && looks.get(region).version === versionOf(region);
const unread = () => regions().filter((region) => region.dataset.live && !isRead(region));

async function read(address) {
  const response = await fetch(address);
  const page = document.createElement("template");
  if (response.ok) page.innerHTML = await response.text();
  else return { error: (await response.json().catch(() => null))?.error ?? {} };
  return { content: page.content };
}

/** The element of the same id in the reply. A reply that has none is the region's content. */
function modelFor(region, content) {
  const same = region.id && content.getElementById(region.id);
  if (!same && !region.dataset.live) return null;
  if (same) {
    const model = same.cloneNode(true);
    model.dataset.live ??= region.dataset.live;
    return model;
  }
  const model = region.cloneNode(false);
  model.append(content.cloneNode(true));
  return model;
}

function show(region, { content, error }) {
  const announce = (name, detail) => region.dispatchEvent(new CustomEvent(name, { bubbles: true, cancelable: true, detail }));
  if (error) return announce("unreadable", error);
  const model = modelFor(region, content);
  if (!model || !announce("updating", { model })) return;
  if (morph(region, model, { keepSelected: true })) behind.delete(region);
  else behind.add(region);
  restoreDrafts(region);
  announce("updated");
}

/** Read these regions again, or all that are shown and have no version. Each address is asked for once. */
export async function refresh(wanted = regions().filter((region) => !versionOf(region))) {
  const turn = ++turns;
  await Promise.all([...Map.groupBy(wanted, addressOf)].map(async ([address, group]) => {
    for (const region of group) looks.set(region, { ...looks.get(region), address, version: versionOf(region), at: Date.now() });
    const reply = await read(address).catch(() => null); // the top bar says that the server is lost
    for (const region of reply ? group : []) {
      const look = looks.get(region);
      if (!region.isConnected || addressOf(region) !== address || look.turn > turn) continue;
      look.turn = turn;
      show(region, reply);
    }
  }));
  if (unread().length) await refresh(unread());
}

function isDue(region) {
  const seconds = region.dataset.every ?? USUAL_SECONDS;
  return Date.now() - (looks.get(region)?.at ?? performance.timeOrigin) >= seconds * 1000;
}

let ticking = null;
setInterval(() => document.hidden || (ticking ??= refresh(regions().filter(isDue)).finally(() => (ticking = null))), 1000);
onChange(() => refresh());
document.addEventListener("toggle", ({ target }) => target.open && refresh(regions().filter((region) => target.contains(region))), true);
document.addEventListener("selectionchange", () => {
  if (!behind.size || !getSelection().isCollapsed) return;
  refresh([...behind]);
  behind.clear();
});
