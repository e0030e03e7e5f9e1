// The board's page: its filters, and its forms.

import "./dragging.js";
import { open } from "./drawer.js";
import "./keys.js";
import { onHealth } from "./live.js";
import { refresh } from "./regions.js";
import { dropUnseen, select, selected, toggle } from "./selection.js";
import "./unsent.js";
import { _ } from "./words.js";

const columns = document.getElementById("columns");
const filters = document.getElementById("filters");
const MOST_ADDED = 20;

/** Change the address, which says all that the board shows, and show that. */
function show(change) {
  const query = new URLSearchParams(location.search);
  change(query);
  history.replaceState(history.state, "", `/?${query}`);
  return refresh();
}

// The reasons that depend on the dispatcher change with no event.
let dispatching;
onHealth((health) => {
  if (health && dispatching !== undefined && dispatching !== health.dispatcher) refresh();
  dispatching = health?.dispatcher;
});

function filter() {
  dropUnseen();
  show((query) => {
    const values = new FormData(filters);
    for (const { name } of filters.elements) values.get(name) ? query.set(name, values.get(name)) : query.delete(name);
    query.delete("added");
  });
}

filters.onsubmit = (event) => event.preventDefault();
filters.oninput = (event) => event.isComposing || filter();
filters.addEventListener("compositionend", filter);

addEventListener("popstate", () => {
  const query = new URLSearchParams(location.search);
  for (const field of filters.elements) {
    if (field.type === "checkbox") field.checked = query.has(field.name);
    else field.value = query.get(field.name) ?? "";
  }
  dropUnseen();
  refresh();
});

document.getElementById("glance").onclick = ({ target }) => {
  const status = target.closest("[data-jump]")?.dataset.jump;
  document.getElementById(`column-${status}`)?.scrollIntoView({ inline: "start", block: "nearest", behavior: "smooth" });
};

const columnActions = {
  new(column) {
    const form = column.querySelector(".create");
    form.hidden = false;
    if (!form.elements.assignee.value) form.elements.assignee.value = filters.elements.assignee.value;
    form.elements.title.focus();
  },
  more: (column) => show((query) => query.append("more", column.dataset.status)),
  "select-all"(column) {
    const cards = [...column.querySelectorAll(".card")];
    select(cards, !cards.every((card) => selected.has(card.dataset.id)));
  },
};

columns.addEventListener("click", (event) => {
  const { target } = event;
  if (target.dataset.action) return columnActions[target.dataset.action](target.closest(".column"));
  if (target.matches(".create [type=reset]")) return close(target.form);
  const card = target.closest(".card");
  if (!card || target.closest("form, button, .note a")) return;
  if (target.matches("input")) return toggle(card, event.shiftKey);
  event.preventDefault();
  if (event.shiftKey || event.metaKey || event.ctrlKey) toggle(card, event.shiftKey);
  else open(card.dataset.id);
});

function close(form) {
  form.hidden = true;
  form.closest(".column").querySelector("[data-action=new]").focus();
}

columns.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || !target.form) return;
  if (target.form.matches(".create")) close(target.form);
  else target.closest(".card").querySelector(".title").focus();
});

columns.addEventListener("sending", ({ target: form, detail }) => {
  const { args } = detail;
  if (form.matches(".answer") && !args.words) [args.words, args.note] = [args.note, null];
  if (!form.matches(".create")) return;
  args.assignee ||= null;
  args.tenant = filters.elements.tenant.value || null;
  if (form.id === "create-todo" && args.assignee) {
    detail.confirm = _("This card has nothing to wait for, so {assignee} starts it now. To keep it for later, add it to Triage.", args);
  }
});

// A new card's place may be far down its column, so the address asks for it by name.
columns.addEventListener("sent", async ({ target: form, detail: { args, result } }) => {
  if (!form.matches(".create")) return;
  form.elements.assignee.value = args.assignee ?? "";
  await show((query) => {
    const added = [...query.getAll("added"), result.id].slice(-MOST_ADDED);
    query.delete("added");
    for (const id of added) query.append("added", id);
  });
  const card = document.getElementById(`card-${result.id}`);
  card?.closest(".cards").scrollTo({ top: card.offsetTop });
});

if (location.hash === "#new") document.querySelector("#column-ready [data-action=new]")?.click();
