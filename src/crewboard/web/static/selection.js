// Choosing cards, and acting on all of them in one request.

import { ask, call, toast, url } from "./api.js";
import { refresh } from "./regions.js";
import { _, _n } from "./words.js";

const columns = document.getElementById("columns");
const bar = document.getElementById("bulk");
const matching = bar.querySelector("[data-action=matching]");
/** Each selected card as it was last shown, by id. "Select all matching" adds `unseen` ones. */
export const selected = new Map();
let anchor = null;

const cardOf = (id) => document.getElementById(`card-${id}`);
const columnOf = (status) => document.getElementById(`column-${status}`);
const cardsIn = (root) => [...root.querySelectorAll(".card")];
const hasEnded = ({ status }) => status === "done" || status === "archived";
export const accepts = (column, { status }) => column.dataset.accepts.split(" ").includes(status);

export function described(card) {
  const { id, status, shown } = card.dataset;
  return { id, status, shown, assignee: card.querySelector(".assignee")?.textContent };
}

/** The columns whose shown cards are all selected, each with how many more it has. */
function extensible() {
  const counts = Map.groupBy(selected.values(), (card) => card.status);
  return [...columns.children]
    .filter((column) => cardsIn(column).every((card) => selected.has(card.dataset.id)))
    .map(({ dataset: { status, count } }) => ({ status, more: count - (counts.get(status)?.length ?? count) }))
    .filter(({ more }) => more > 0);
}

function showSelection() {
  for (const [id, { unseen }] of selected) {
    if (cardOf(id)) selected.set(id, described(cardOf(id)));
    else if (!unseen) selected.delete(id);
  }
  for (const box of columns.querySelectorAll(".card > header input")) box.checked = selected.has(box.closest(".card").dataset.id);
  const all = extensible().reduce((sum, { more }) => sum + more, selected.size);
  const most = Number(bar.dataset.most);
  bar.hidden = !selected.size;
  bar.firstElementChild.textContent = _n("{count} selected", "{count} selected", selected.size);
  matching.hidden = Math.min(all, most) <= selected.size;
  matching.textContent = all > most ? _("Select the first {most}", { most }) : _("Select all {all} matching", { all });
}
columns.addEventListener("updated", showSelection);

export function dropUnseen() {
  for (const [id, { unseen }] of selected) if (unseen) selected.delete(id);
  showSelection();
}

export function select(cards, on) {
  for (const card of cards) on ? selected.set(card.dataset.id, described(card)) : selected.delete(card.dataset.id);
  if (cards.length > 1 && !on) dropUnseen();
  else showSelection();
}

export function clearSelection() {
  selected.clear();
  showSelection();
}

/** With `range`, every card of the column from the one last toggled. */
export function toggle(card, range = false) {
  if (!card.querySelector("header input")) return;
  const cards = cardsIn(card.parentNode);
  const ends = [cards.indexOf(card), range ? cards.indexOf(anchor) : -1].filter((index) => index >= 0);
  anchor = card;
  select(cards.slice(Math.min(...ends), Math.max(...ends) + 1), !selected.has(card.dataset.id));
}

async function selectMatching() {
  const address = location.search;
  for (const { status } of extensible()) {
    const response = await fetch(url(`/selection${address}`, { status })).catch(() => null);
    if (!response?.ok) return toast(_("The cards could not be read. Try again."), "error");
    const cards = await response.json();
    if (address !== location.search) return;
    for (const card of cards) if (selected.size < bar.dataset.most) selected.set(card.id, { ...card, unseen: true });
  }
  showSelection();
}

/** Change the cards as they were shown: all of them, or none. */
async function change(cards, changes) {
  const [first] = cards;
  const isOneMove = cards.length === 1 && changes.status;
  const result = isOneMove
    ? await call("move", { task_id: first.id, state: first.shown, ...changes })
    : await call("bulk", { task_ids: cards.map((card) => card.id), states: cards.map((card) => card.shown), ...changes });
  if (result && cards.length > 1) toast(_n("Changed {count} card.", "Changed {count} cards.", cards.length));
  if (result && isOneMove && result.status !== changes.status) {
    toast(_("It went to {column} instead.", { column: columnOf(result.status)?.ariaLabel ?? result.status }));
  }
  // After a refusal, what was known of the cards out of sight may be stale.
  if (result || cards.some((card) => card.unseen)) for (const card of cards) selected.delete(card.id);
  showSelection();
  await refresh();
}

/** Ask first if any of the warnings, each a test and its sentence, fits some of the cards. */
function agreed(cards, warnings, yes) {
  const counted = warnings.map(([fits, say]) => [cards.filter(fits).length, say]);
  const sentences = counted.filter(([count]) => count).map(([count, say]) => say(count));
  return !sentences.length || ask(sentences.join(" "), yes);
}

const STOPS = [(card) => card.status === "running", (count) => _n("This stops {count} run.", "This stops {count} runs.", count)];
const starts = (count) => _n("This lets {count} card start, which spends.", "This lets {count} cards start, which spends.", count);

function warningsFor(cards, status) {
  const isAlone = cards.length === 1;
  const isRedone = (card) => hasEnded(card) || card.status === "review";
  const isPlainStart = (card) => isAlone && status === "ready" && card.status !== "blocked";
  const queued = [
    [isRedone, (count) => _n("This runs {count} finished card again, which spends.", "This runs {count} finished cards again, which spends.", count)],
    [(card) => card.assignee && !isRedone(card) && !isPlainStart(card), starts],
  ];
  return {
    todo: queued,
    ready: queued,
    done: [
      [(card) => card.status !== "review", (count) => _n("This marks {count} unfinished card as done, and what waits for it starts.", "This marks {count} unfinished cards as done, and what waits for them starts.", count)],
      [(card) => card.status === "review" && !isAlone, (count) => _n("This approves {count} card.", "This approves {count} cards.", count)],
    ],
    archived: [
      [(card) => !hasEnded(card), (count) => _n("This cancels {count} unfinished card with its subtasks.", "This cancels {count} unfinished cards with their subtasks.", count)],
    ],
  }[status] ?? [];
}

export async function move(chosen, status) {
  const column = columnOf(status);
  const cards = chosen.filter((card) => card.status !== status);
  if (!cards.length) return;
  if (column && !cards.every((card) => accepts(column, card))) return toast(column.dataset.refusal, "error");
  const yes = status === "archived" ? _("Archive") : _("Move");
  if (await agreed(cards, [STOPS, ...warningsFor(cards, status)], yes)) await change(cards, { status });
}

function pick(name) {
  const dialog = document.getElementById(`pick-${name}`);
  dialog.returnValue = "";
  dialog.showModal();
  refresh([...dialog.querySelectorAll("[data-live]")]);
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export const actions = {
  async move(cards) {
    for (const button of document.querySelectorAll("#pick-move button")) {
      button.disabled = !cards.some((card) => accepts(columnOf(button.value), card));
    }
    const status = await pick("move");
    if (status) await move(cards, status);
  },
  async assign(cards) {
    const assignee = await pick("assign");
    const started = [(card) => cards.length > 1 && card.status === "ready" && assignee !== "none", starts];
    const others = cards.filter((card) => card.assignee !== assignee);
    if (assignee && (await agreed(others, [STOPS, started], _("Assign")))) await change(cards, { assignee });
  },
  async priority(cards) {
    const priority = await pick("priority");
    if (priority) await change(cards, { priority: Number(priority) });
  },
  archive: (cards) => move(cards, "archived"),
  matching: selectMatching,
  clear: clearSelection,
};

bar.onclick = ({ target }) => actions[target.dataset.action]?.([...selected.values()]);

for (const dialog of document.querySelectorAll(".picker")) {
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const buttons = [...dialog.querySelectorAll("button:enabled")];
    buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length)?.focus();
  };
}
