// Keeps the views beside the board current, and opens the cards in them.

import { open } from "./drawer.js";
import { onChange } from "./live.js";
import { morph } from "./morph.js";

const view = document.getElementById("insight");
const aimed = new WeakSet();

/** Bring the chosen card, or else the first unfinished one, into sight. */
function aim(scroller) {
  const focus = scroller.querySelector(".node.focus");
  const place = (focus ?? scroller.querySelector(".node:not(.ended)"))?.parentElement;
  if (place) {
    const { x, y, width } = place;
    scroller.scrollLeft = x.baseVal.value - (scroller.clientWidth - width.baseVal.value) / 2;
    if (focus) scroller.scrollTop = y.baseVal.value - scroller.clientHeight / 2;
  } else if (scroller.matches(".timeline")) {
    scroller.scrollLeft = scroller.scrollWidth;
  }
}

function aimNew() {
  for (const scroller of view.querySelectorAll(".flow-canvas, .timeline")) {
    if (!aimed.has(scroller)) aim(scroller);
    aimed.add(scroller);
  }
}

const refresh = onChange(async () => {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("insight");
  if (fresh) morph(view, fresh);
  aimNew();
});

view.addEventListener("click", (event) => {
  const card = event.target.closest("[data-open]");
  if (!card || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  open(card.dataset.open);
});

aimNew();
// Running bars grow, and money is spent, with no event to say so.
setInterval(refresh, 5000);
