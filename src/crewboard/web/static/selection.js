// Choosing cards, and acting on all of them.

import { call, toast } from "./api.js";

const columns = document.getElementById("columns");
const bar = document.getElementById("bulk");
export const selected = new Set();
let anchor = null;

const cardOf = (id) => document.getElementById(`card-${id}`);
const columnOf = (status) => document.getElementById(`column-${status}`);
export const accepts = (column, id) => column.dataset.accepts.split(" ").includes(cardOf(id)?.dataset.status);

export function showSelection() {
  for (const card of columns.querySelectorAll(".card")) card.querySelector("input").checked = selected.has(card.dataset.id);
  bar.hidden = !selected.size;
  bar.querySelector("b").textContent = selected.size;
}

export function select(cards, on) {
  for (const card of cards) selected[on ? "add" : "delete"](card.dataset.id);
  showSelection();
}

export function clearSelection() {
  selected.clear();
  showSelection();
}

/** With `range`, every card of the column from the one last toggled. */
export function toggle(card, range = false) {
  const cards = [...card.parentNode.querySelectorAll(".card")];
  const ends = [cards.indexOf(card), range ? cards.indexOf(anchor) : -1].filter((index) => index >= 0);
  anchor = card;
  select(cards.slice(Math.min(...ends), Math.max(...ends) + 1), !selected.has(card.dataset.id));
}

/** Stops at the first refusal. The cards that were not reached stay selected. */
async function each(ids, change) {
  for (const id of ids) {
    if (!(await change(id))) break;
    selected.delete(id);
  }
  showSelection();
}

/** A card may have running subtasks whatever its column, and one that a filter hides may be in any. */
function mayArchive(ids) {
  const open = ids.filter((id) => !["done", "archived"].includes(cardOf(id)?.dataset.status)).length;
  const which = ids.length === 1 ? "This card" : `${open} of these cards`;
  return !open || confirm(`${which} may be unfinished. Archiving cancels such a card with its subtasks, and stops their runs. Go on?`);
}

export function move(ids, status) {
  if (status === "archived" && !mayArchive(ids)) return;
  const column = columnOf(status);
  const elsewhere = ids.filter((id) => cardOf(id)?.dataset.status !== status);
  const legal = elsewhere.filter((id) => !cardOf(id) || accepts(column, id));
  if (legal.length < elsewhere.length) toast(column.dataset.refusal, "error");
  const shown = new Map(legal.map((id) => [id, cardOf(id)?.dataset.state ?? ""]));
  return each(legal, async (id) => {
    const task = await call("move", { task_id: id, status, state: shown.get(id) });
    if (task && task.status !== status && ids.length === 1) toast(`${id} went to ${task.status} instead.`);
    return task;
  });
}

function pick(name) {
  const dialog = document.getElementById(`pick-${name}`);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export const actions = {
  async move(ids) {
    for (const button of document.querySelectorAll("#pick-move button")) {
      button.disabled = !ids.some((id) => !cardOf(id) || accepts(columnOf(button.value), id));
    }
    const status = await pick("move");
    if (status) await move(ids, status);
  },
  async assign(ids) {
    const name = await pick("assign");
    if (name) await each(ids, (id) => call("assign", { task_id: id, profile_name: name }));
  },
  async priority(ids) {
    const priority = await pick("priority");
    if (priority) await each(ids, (id) => call("edit", { task_id: id, priority: Number(priority) }));
  },
  async archive(ids) {
    if (!mayArchive(ids)) return;
    if (!(await call("archive", { task_ids: ids }))) return;
    toast(`Archived ${ids.length} ${ids.length === 1 ? "card" : "cards"}.`);
    clearSelection();
  },
  clear: clearSelection,
};

bar.onclick = ({ target }) => actions[target.dataset.action]?.([...selected]);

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
