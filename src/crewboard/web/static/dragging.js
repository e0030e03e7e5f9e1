// Dragging cards between columns. The server says which column accepts what.

import { accepts, move, selected } from "./selection.js";

const columns = document.getElementById("columns");
let drag = null;

/** Resolves when no card is being dragged. */
export const dropped = () => drag?.ended;

function finish() {
  for (const name of ["legal", "illegal", "over", "dragged"]) {
    for (const node of columns.querySelectorAll(`.${name}`)) node.classList.remove(name);
  }
  drag?.end();
  drag = null;
}

// Inside a draggable element, the mouse could not select a field's text.
columns.addEventListener("pointerdown", ({ target }) => {
  const card = target.closest(".card");
  if (card) card.draggable = !target.closest("form");
});

columns.addEventListener("dragstart", ({ target: card, dataTransfer }) => {
  if (!card.matches?.(".card")) return;
  drag = { ids: selected.has(card.dataset.id) ? [...selected] : [card.dataset.id] };
  drag.ended = new Promise((resolve) => (drag.end = resolve));
  dataTransfer.setData("text/plain", drag.ids.join(" "));
  dataTransfer.effectAllowed = "move";
  for (const id of drag.ids) document.getElementById(`card-${id}`)?.classList.add("dragged");
  for (const column of columns.children) {
    if (!column.contains(card)) column.classList.add(drag.ids.some((id) => accepts(column, id)) ? "legal" : "illegal");
  }
});

// Every column takes the drop, so that one which refuses it can say why.
function hover(event) {
  if (!drag) return;
  event.preventDefault();
  for (const column of columns.children) column.classList.toggle("over", column.contains(event.target));
}
columns.addEventListener("dragenter", hover);
columns.addEventListener("dragover", hover);

columns.addEventListener("drop", (event) => {
  const column = event.target.closest(".column");
  if (!drag || !column) return;
  event.preventDefault();
  move(drag.ids, column.dataset.status);
  finish();
});

columns.addEventListener("dragend", finish);
