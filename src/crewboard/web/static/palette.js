// Ctrl-K: cards by search, and whatever the top bar offers.

import { url } from "./api.js";
import { open } from "./drawer.js";
import { refresh } from "./regions.js";

const palette = document.getElementById("palette");
const field = palette.querySelector("input");
const [views, boards, actions, cards] = ["views", "boards", "actions", "cards"].map((name) => document.getElementById(`palette-${name}`));
const options = () => [...palette.querySelectorAll("[role=option]")];
const active = () => document.getElementById(field.getAttribute("aria-activedescendant"));
let searching = null;

/** Each group's entries, as a label and what to do. The top bar is live, and shows only what the viewer may use. */
function entries() {
  const inBar = (selector) => [...document.querySelectorAll(`.topbar ${selector}`)].filter((node) => !node.closest("[hidden]"));
  const pressing = (node) => [node.textContent.trim(), () => node.click()];
  const { newCard } = actions.dataset;
  const addCard = () => (location.pathname === "/" ? document.querySelector("#column-ready [data-action=new]").click() : location.assign(`${url("/")}#new`));
  return new Map([
    [views, inBar("nav a").map(pressing)],
    [boards, inBar("#board-switcher a").map(pressing)],
    [actions, [...(newCard ? [[newCard, addCard]] : []), ...inBar("button:not([data-palette])").map(pressing)]],
  ]);
}

function activate(option) {
  for (const one of options()) one.ariaSelected = one === option;
  field.setAttribute("aria-activedescendant", option?.id ?? "");
  option?.scrollIntoView({ block: "nearest" });
}

function list() {
  const words = field.value.toLowerCase().split(/\s+/);
  for (const [group, all] of entries()) {
    const fitting = all.filter(([label]) => words.every((word) => label.toLowerCase().includes(word)));
    group.replaceChildren(...fitting.map(([textContent, run], index) => {
      return Object.assign(document.createElement("div"), { id: `${group.id}-${index}`, role: "option", textContent, run });
    }));
  }
  activate(palette.querySelector("[role=option]:not([data-hit])"));
  cards.dataset.live = url("/palette", { q: field.value });
  searching = refresh([cards]);
}

function choose(option) {
  if (!option) return;
  palette.close();
  if (option.dataset.hit) open(option.dataset.hit);
  else option.run();
}

function show() {
  if (palette.open) return palette.close();
  field.value = "";
  cards.replaceChildren();
  palette.showModal();
  list();
}

field.oninput = list;
cards.addEventListener("updated", () => activate(active() ?? options()[0]));
palette.onclick = ({ target }) => (target === palette ? palette.close() : choose(target.closest("[role=option]")));
for (const button of document.querySelectorAll("[data-palette]")) button.onclick = show;

field.onkeydown = async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (step) return activate(options().at((options().indexOf(active()) + step) % options().length));
  if (!active()?.run) await searching; // the cards that are listed may be those of the words before
  if (palette.open) choose(active());
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && palette.open) event.stopPropagation(); // the drawer under it stays
  if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
  event.preventDefault();
  show();
}, true);
