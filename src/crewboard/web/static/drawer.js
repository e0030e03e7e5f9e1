// The card drawer. The address holds the open card, as ?card=ID.

import { call, toast, url } from "./api.js";
import { onChange } from "./live.js";
import { morph } from "./morph.js";
import { get, unfold } from "./panes.js";

const drawer = document.getElementById("drawer");
const drafts = new Map(); // by card and field, so that closing the drawer loses nothing
let card = null;
let starts = {}; // where each paged list begins
let opener = null;
let asked = 0;
let behind = false;

const inAddress = () => new URLSearchParams(location.search).get("card");
const draftKey = (field) => `${drawer.firstElementChild.dataset.key} ${field.dataset.draft}`;

export function open(id) {
  if (id !== card) history.pushState(null, "", address(id));
  return show(id);
}

export function close() {
  if (card) history.pushState(null, "", address(null));
  show(null);
}

function address(id) {
  const wanted = new URL(location);
  if (id) wanted.searchParams.set("card", id);
  else wanted.searchParams.delete("card");
  return wanted;
}

async function show(id) {
  if (id === card) return;
  if (!drawer.contains(document.activeElement)) opener = document.activeElement;
  [card, starts] = [id, {}];
  if (!id) {
    asked++;
    drawer.replaceChildren();
    return opener?.focus({ preventScroll: true });
  }
  try {
    await refresh();
  } catch (error) {
    toast(error.message, "error");
    history.replaceState(null, "", address(null));
    show(null);
  }
}

async function refresh() {
  if (!card) return;
  const turn = ++asked;
  const fresh = document.createElement("template");
  fresh.innerHTML = await (await get(`/cards/${encodeURIComponent(card)}/drawer`, starts)).text();
  if (turn !== asked) return;
  const [old, sheet] = [drawer.firstElementChild, fresh.content.firstElementChild];
  if (old?.dataset.key === sheet.dataset.key) {
    behind = !morph(old, sheet, { keepSelected: true });
  } else {
    drawer.replaceChildren(sheet);
    keepAsComment(sheet.dataset.key, sheet.querySelector("[data-draft^=answer]"));
    for (const field of drawer.querySelectorAll("[data-draft]")) field.value = drafts.get(draftKey(field)) ?? "";
    if (drafts.has(`${sheet.dataset.key} title`)) drawer.querySelector("#editor").hidden = false;
    drawer.querySelector(".sheet-content").focus();
  }
}

/** Unsent answers to any question but the one that `box` is for. */
function keepAsComment(id, box) {
  for (const [key, text] of drafts) {
    if (!key.startsWith(`${id} answer `) || (box && key === draftKey(box))) continue;
    drafts.set(`${id} comment`, [drafts.get(`${id} comment`), text].filter(Boolean).join("\n\n")).delete(key);
  }
}

const catchUp = onChange(refresh);
const settle = () => refresh().catch(console.warn);

async function startEditing() {
  const form = drawer.querySelector("#editor");
  if (form.hidden) {
    const { key: id } = drawer.firstElementChild.dataset;
    const before = { title: drawer.querySelector("h1").textContent, body: await (await get(`/cards/${id}/text/body`)).text() };
    for (const name of ["title", "body"]) {
      form.elements[name].value = before[name];
      drafts.set(`${id} ${name}`, form.elements[name].value).set(`${id} ${name} before`, form.elements[name].value);
    }
    form.hidden = false;
  }
  form.elements.title.focus();
}

/** Empty the form's fields, except any that were typed in again after `sent` was read from it. */
function clear(form, sent) {
  for (const field of form.querySelectorAll("[data-draft]")) {
    if (sent && field.value !== sent[field.name]) continue;
    field.value = "";
    if (field.isConnected) drafts.delete(draftKey(field));
  }
  if (form.id === "editor") form.hidden = ![...form.querySelectorAll("[data-draft]")].some((field) => field.value);
}

async function submit(form) {
  const fields = [...form.elements].filter((field) => field.name);
  const typed = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const args = { ...typed };
  if (form.id === "editor") {
    // Only what was changed here is sent, so that another's edit of the other field stays.
    for (const name of ["title", "body"]) if (args[name] === drafts.get(`${args.task_id} ${name} before`)) delete args[name];
    if (Object.keys(args).length === 1) return clear(form);
  }
  if (form.sending) return;
  form.sending = true;
  const keys = fields.filter((field) => field.dataset.draft).map(draftKey);
  const done = await call(form.dataset.verb, args);
  form.sending = false;
  if (!done) return;
  for (const key of keys) drafts.delete(key);
  clear(form, form.id === "editor" ? null : typed);
  if (form.dataset.verb === "comment") delete starts.comments;
  await settle();
  if (form.dataset.verb === "comment") drawer.querySelector(".comment:last-of-type")?.scrollIntoView({ block: "nearest" });
}

async function upload(files) {
  const { key: id, fileBytes } = drawer.firstElementChild.dataset;
  for (const file of files) {
    if (file.size > fileBytes) {
      toast(`"${file.name}" is over the limit of ${Number(fileBytes).toLocaleString("en")} bytes (setting file_bytes).`, "error");
      continue;
    }
    if (file.size > 1e7) toast(`Uploading ${file.name}…`);
    const sent = fetch(url("/api/upload", { task_id: id, name: file.name }), { method: "POST", body: file });
    const answer = await sent.then((response) => response.json()).catch(() => null);
    if (answer?.id) toast(`Attached ${answer.name}.`);
    else toast(answer?.error?.message ?? `"${file.name}" could not be sent. Try again.`, "error");
  }
}

async function press(button, verb, args) {
  button.disabled = true;
  await call(verb, args);
  button.disabled = false;
  settle();
}

const COMMANDS = {
  close,
  edit: () => startEditing().catch((error) => toast(error.message, "error")),
  discard: (button) => clear(button.form),
  attach: () => drawer.querySelector("[type=file]").click(),
  page({ dataset: { list, start } }) {
    if (start) starts[list] = start;
    else delete starts[list];
    settle();
  },
  call(button) {
    const { verb, args, confirm: question } = button.dataset;
    if (!question || confirm(question)) press(button, verb, JSON.parse(args));
  },
  choose(button) {
    // Selected text is left as it was, so parts of the drawer can show different states. Then none of them counts.
    const shown = new Set([...drawer.querySelectorAll("[data-state]")].map((part) => part.dataset.state));
    const state = shown.size === 1 ? [...shown][0] : "";
    getSelection().removeAllRanges(); // a selection would keep a newer result from showing
    press(button, "respond", { task_id: drawer.firstElementChild.dataset.key, words: button.value, state });
  },
};

drawer.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (button) COMMANDS[button.dataset.do](button);
  const link = event.target.closest("a[data-opens]");
  if (link && !(event.metaKey || event.ctrlKey || event.shiftKey)) {
    event.preventDefault();
    open(link.dataset.opens);
  }
});

drawer.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.verb) submit(event.target);
});

drawer.addEventListener("input", ({ target }) => target.dataset.draft && drafts.set(draftKey(target), target.value));

drawer.addEventListener("change", async ({ target }) => {
  if (target.type === "file") {
    upload([...target.files]);
    target.value = "";
  } else if (target.dataset.sets) {
    const [form, value] = [target.form, target.type === "number" ? Number(target.value) : target.value];
    await call(target.dataset.sets, { task_id: drawer.firstElementChild.dataset.key, [target.name]: value });
    await settle();
    form.reset(); // from here the fields follow the card again
  }
});

drawer.addEventListener("toggle", ({ target }) => unfold(target), true);
drawer.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
drawer.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload([...event.dataTransfer.files]);
});

// Captured, so that the Escape which closes the drawer does nothing to the page behind it.
addEventListener(
  "keydown",
  (event) => {
    if (!card || event.isComposing) return;
    const { target } = event;
    const typing = target.matches("input:not([type=checkbox]), textarea");
    if (typing && !drawer.contains(target)) return;
    if (event.key === "Escape") {
      event.stopPropagation();
      if (typing && target.value) drawer.querySelector(".sheet-content").focus();
      else close();
    } else if (event.key === "Enter" && typing && (event.metaKey || event.ctrlKey || target.name === "title")) {
      event.preventDefault();
      target.form.requestSubmit();
    }
  },
  true,
);

document.addEventListener("selectionchange", () => behind && getSelection().isCollapsed && catchUp());
setInterval(() => card && catchUp(), 30_000); // ages, and a running card's cost
addEventListener("popstate", () => show(inAddress()));
show(inAddress());
