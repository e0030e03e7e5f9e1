// Dragging cards between columns. The server says which column accepts what.

import { refresh } from "./regions.js";
import { accepts, described, move, selected } from "./selection.js";

const columns = document.getElementById("columns");
let drag = null;

// The columns hold still during a drag, so a card that changes meanwhile is sent as it was shown, and refused.
columns.addEventListener("updating", (event) => drag && event.preventDefault());

function finish() {
  for (const name of ["legal", "illegal", "over", "dragged"]) {
    for (const node of columns.querySelectorAll(`.${name}`)) node.classList.remove(name);
  }
  if (drag) refresh();
  drag = null;
}

// Inside a draggable element, the mouse could not select a field's text.
columns.addEventListener("pointerdown", ({ target }) => {
  const card = target.closest(".card[draggable]");
  if (card) card.draggable = !target.closest("form");
});

columns.addEventListener("dragstart", ({ target: card, dataTransfer }) => {
  if (!card.matches?.(".card[draggable]")) return;
  drag = selected.has(card.dataset.id) ? [...selected.values()] : [described(card)];
  dataTransfer.setData("text/plain", drag.map(({ id }) => id).join(" "));
  dataTransfer.effectAllowed = "move";
  for (const { id } of drag) document.getElementById(`card-${id}`)?.classList.add("dragged");
  for (const column of columns.children) {
    if (!column.contains(card)) column.classList.add(drag.some((one) => accepts(column, one)) ? "legal" : "illegal");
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
  move(drag, column.dataset.status);
  finish();
});

columns.addEventListener("dragend", finish);
