// Picking a new card's parents by search. Their ids are the lines of a hidden field, so the draft keeps them.

import { isChanged } from "./drafts.js";
import { refresh } from "./regions.js";

const form = document.getElementById("card-form");
const search = document.getElementById("new-parents");
const choices = document.getElementById("parent-choices");
const field = form.elements["parents[]"];
const chosen = () => field.value.split("\n").filter(Boolean);

function look() {
  const query = new URLSearchParams([["q", search.value], ...chosen().map((id) => ["chosen", id])]);
  choices.dataset.live = `/new/parents?${query}`;
  refresh([choices]);
}

choices.addEventListener("change", ({ target }) => {
  const others = chosen().filter((id) => id !== target.value);
  field.value = (target.checked ? [...others, target.value] : others).join("\n");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  look();
});
search.addEventListener("input", look);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  choices.querySelector("input:not(:checked)")?.focus();
});
form.addEventListener("reset", () => setTimeout(look));

const more = form.querySelector("details");
more.open = [...more.querySelectorAll("[name]")].some(isChanged);
look();
