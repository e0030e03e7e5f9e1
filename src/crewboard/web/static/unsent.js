// Words typed on a card that then moves on are offered as a comment, above the columns.

import { _ } from "./words.js";

const columns = document.getElementById("columns");
const list = document.getElementById("unsent");
const filters = () => `${new URLSearchParams(new FormData(document.getElementById("filters")))}`;
let shownWith = filters();
let typedIn = [];

function offer(answer, card) {
  const form = document.getElementById("unsent-form").content.firstElementChild.cloneNode(true);
  form.querySelector("span").textContent = _("“{title}” has moved on, and this was not sent:", card);
  form.elements.task_id.value = card.id;
  form.elements.body.value = answer.elements.note.value;
  list.append(form);
  if (card.hadFocus) form.elements.body.focus();
  // A form that has left the page cannot discard its draft.
  list.append(answer);
  answer.reset();
  answer.remove();
}

columns.addEventListener("updating", () => {
  const answers = [...columns.querySelectorAll(".answer")].filter((form) => form.elements.note.value && !form.ariaBusy);
  typedIn = answers.map((form) => {
    const card = form.closest(".card");
    return [form, { id: card.dataset.id, title: card.querySelector(".title").textContent, hadFocus: form.contains(document.activeElement) }];
  });
});

// A card that a filter hides keeps its draft until it is shown again.
columns.addEventListener("updated", ({ target }) => {
  if (target !== columns) return;
  if (shownWith === filters()) for (const [form, card] of typedIn) if (!document.getElementById(form.id)) offer(form, card);
  shownWith = filters();
});

list.addEventListener("reset", ({ target }) => target.matches(".unsent") && setTimeout(() => target.remove()));
