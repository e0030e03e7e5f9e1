// The board's page: keeping it current, its filters, and its forms.

import { board, call, toast } from "./api.js";
import { dropped } from "./dragging.js";
import { open } from "./drawer.js";
import "./keys.js";
import { onChange, onHealth } from "./live.js";
import { morph } from "./morph.js";
import { select, selected, showSelection, toggle } from "./selection.js";

const columns = document.getElementById("columns");
const filters = document.getElementById("filters");
const extended = [];
const chosen = () => `${new URLSearchParams(new FormData(filters))}`;

const refresh = onChange(async () => {
  const asked = chosen();
  const query = new URLSearchParams(location.search);
  query.set("board", board);
  for (const status of extended) query.append("more", status);
  const response = await fetch(`/?${query}`);
  if (!response.ok) return toast(`The board could not be read (${response.status}). Reload the page.`, "error");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  await dropped();
  if (asked !== chosen()) return; // the change of filter has asked for another
  for (const node of document.querySelectorAll("#columns, #glance, #crew, main select")) {
    morph(node, fresh.getElementById(node.id));
  }
  showSelection();
});

// Ages, and the reasons that depend on the dispatcher, change with no event.
let dispatching;
onHealth((health) => {
  if (health && dispatching !== undefined && dispatching !== health.dispatcher) refresh();
  dispatching = health?.dispatcher;
});
setInterval(() => dispatching === undefined || refresh(), 15000);

filters.onsubmit = (event) => event.preventDefault();
filters.oninput = () => {
  const query = new URLSearchParams(location.search);
  const values = new FormData(filters);
  for (const { name } of filters.elements) values.get(name) ? query.set(name, values.get(name)) : query.delete(name);
  history.replaceState(history.state, "", `/?${query}`);
  refresh();
};

addEventListener("popstate", () => {
  const [query, before] = [new URLSearchParams(location.search), chosen()];
  for (const field of filters.elements) {
    if (field.type === "checkbox") field.checked = query.has(field.name);
    else field.value = query.get(field.name) ?? "";
  }
  if (chosen() !== before) refresh();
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
  more(column) {
    extended.push(column.dataset.status);
    refresh();
  },
  "select-all"(column) {
    const cards = [...column.querySelectorAll(".card")];
    select(cards, !cards.every((card) => selected.has(card.dataset.id)));
  },
};

columns.addEventListener("click", (event) => {
  const { target } = event;
  if (target.dataset.action) return columnActions[target.dataset.action](target.closest(".column"));
  const card = target.closest(".card");
  if (!card || target.closest("form")) return;
  if (target.matches("input")) return toggle(card, event.shiftKey);
  event.preventDefault();
  if (event.shiftKey || event.metaKey || event.ctrlKey) toggle(card, event.shiftKey);
  else open(card.dataset.id);
});

function send(form, text, button) {
  const { id, status } = form.closest("[data-status]").dataset;
  if (form.matches(".create")) {
    const [assignee, tenant] = [form.elements.assignee.value || null, filters.elements.tenant.value || null];
    return call("create", { title: text, assignee, tenant, triage: status === "triage" });
  }
  const said = Object.fromEntries(new FormData(form, button));
  return call("respond", { task_id: id, state: form.closest("[data-state]").dataset.state, ...said });
}

const sending = new WeakSet();
columns.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (sending.has(form)) return;
  const field = form.querySelector("textarea");
  const text = field?.value;
  sending.add(form);
  const sent = await send(form, text, event.submitter);
  sending.delete(form);
  if (sent && field?.value.startsWith(text)) field.value = field.value.slice(text.length);
  refresh();
});

columns.addEventListener("keydown", (event) => {
  const { form } = event.target;
  if (!form || event.isComposing) return;
  if (event.key === "Escape") form.matches(".create") ? (form.hidden = true) : event.target.blur();
  // Sending work back is a choice, so it takes its button: Enter could send "Looks good" as a request for changes.
  if (event.key === "Enter" && !event.shiftKey && event.target.matches("textarea") && !form.matches(".review")) {
    event.preventDefault();
    form.requestSubmit();
  }
});
