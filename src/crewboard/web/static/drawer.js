// The card drawer. The address holds the open card, as ?card=ID.

import { toast } from "./api.js";
import "./panes.js";
import { refresh } from "./regions.js";
import "./review.js";
import { _ } from "./words.js";

const drawer = document.getElementById("drawer");
let card = null;
let chosen = {}; // where each paged list begins, and which changes are shown
let opener = null;

const inAddress = () => new URLSearchParams(location.search).get("card");
const focusContent = () => drawer.querySelector(".sheet-content")?.focus({ preventScroll: true });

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
  [card, chosen] = [id, {}];
  if (!id) {
    drawer.replaceChildren();
    return opener?.focus({ preventScroll: true });
  }
  const region = document.createElement("div");
  region.addEventListener("updated", focusContent, { once: true });
  drawer.replaceChildren(region);
  await load();
}

function load() {
  const region = drawer.firstElementChild;
  region.dataset.live = `/cards/${encodeURIComponent(card)}/drawer?${new URLSearchParams(chosen)}`;
  return refresh([region]);
}

drawer.addEventListener("unreadable", ({ target, detail }) => {
  const message = detail.message ?? _("This could not be loaded.");
  if (target.parentElement !== drawer) return void (target.textContent = message);
  if (target.firstElementChild && detail.code !== "not_found") return;
  toast(message, "error");
  history.replaceState(null, "", address(null));
  show(null);
});

/** Selected text is left as it was, so parts of the drawer can show different states. Then none of them counts. */
function showsOneState() {
  return new Set([...drawer.querySelectorAll("[data-state]")].map((part) => part.dataset.state)).size === 1;
}

function closeEditor(form) {
  const editor = form.closest?.(".editor");
  if (!editor) return;
  editor.open = false;
  editor.querySelector("summary").focus();
}

drawer.addEventListener("sending", (event) => {
  const { target, detail: { args, files } } = event;
  if (target.closest(".editor")) {
    if ("title" in args || "body" in args) return;
    event.preventDefault();
    return closeEditor(target);
  }
  if (args.state && !showsOneState()) args.state = "mixed";
  getSelection().removeAllRanges(); // a selection would keep the outcome from showing
  if (args.text) args[target.dataset.text] = args.text;
  delete args.text;
  const limit = Number(drawer.querySelector(".sheet").dataset.fileBytes);
  const large = files.find((file) => file.size > limit);
  if (!large) return;
  event.preventDefault();
  toast(_("{name} is over the limit of {limit} bytes (setting file_bytes).", { name: large.name, limit: limit.toLocaleString("en") }), "error");
});

drawer.addEventListener("reset", ({ target }) => closeEditor(target));
drawer.addEventListener("sent", async ({ target }) => {
  if (target.dataset.text !== "body") return;
  delete chosen.comments;
  await load();
  drawer.querySelector(".comment:last-of-type")?.scrollIntoView({ block: "nearest" });
});

const COMMANDS = {
  close,
  attach: () => drawer.querySelector("[type=file]").click(),
  choose({ name, value }) {
    if (value) chosen[name] = value;
    else delete chosen[name];
    load();
  },
};

drawer.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (button) COMMANDS[button.dataset.do](button);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-opens]");
  if (link && !(event.metaKey || event.ctrlKey || event.shiftKey)) {
    event.preventDefault();
    open(link.dataset.opens);
  }
});

drawer.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
drawer.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const field = drawer.querySelector("[type=file]");
  if (!field) return;
  field.files = event.dataTransfer.files;
  field.dispatchEvent(new Event("change", { bubbles: true }));
});

// Captured, so that the Escape which closes the drawer does nothing to the page behind it.
addEventListener("keydown", (event) => {
  if (!card || event.key !== "Escape" || event.isComposing || document.querySelector("dialog[open]")) return;
  const { target } = event;
  const typing = target.matches("input:not([type=checkbox]), textarea");
  if (typing && !drawer.contains(target)) return;
  event.stopPropagation();
  if (typing && (target.value || target.closest(".remark"))) focusContent();
  else close();
}, true);

addEventListener("popstate", () => show(inAddress()));
show(inAddress());
