// The board by keyboard.

import { actions, clearSelection, described, selected, toggle } from "./selection.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ACTIONS = { m: actions.move, a: actions.assign, p: actions.priority };

function walk(card, [across, down]) {
  const grid = [...document.querySelectorAll(".cards:has(.card)")].map((list) => [...list.querySelectorAll(".card")]);
  const index = grid.findIndex((cards) => cards.includes(card));
  const cards = card ? grid[index + across] : grid[0];
  const row = card ? grid[index].indexOf(card) + down : 0;
  cards?.[Math.min(row, cards.length - 1)]?.querySelector(".title").focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (target.closest("input:not([type=checkbox]), textarea, select, dialog, .menu, #drawer")) return;
  const card = target.closest(".card");
  const cards = selected.size ? [...selected.values()] : card?.querySelector("header input") ? [described(card)] : [];
  if (key in STEPS) walk(card, STEPS[key]);
  else if (key in ACTIONS && cards.length) ACTIONS[key](cards);
  else if (key === "x" && card) toggle(card);
  else if (key === "c") document.querySelector("#column-ready [data-action=new]")?.click();
  else if (key === "/") document.querySelector("[name=q]").focus();
  else if (key === "Escape" && !new URLSearchParams(location.search).has("card")) return clearSelection();
  else return;
  event.preventDefault();
}, true);
