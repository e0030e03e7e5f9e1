// Keeps the graph, timeline, spend and profiles views current, and opens the cards in them.

import { open } from "./drawer.js";
import { onChange } from "./live.js";

const view = document.getElementById("insight");
const SCROLLERS = ".flow-canvas, .timeline";
let drawn = view.innerHTML;
let released = Promise.resolve();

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

const refresh = onChange(async () => {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("insight");
  if (!fresh || fresh.innerHTML === drawn) return;
  await released;
  drawn = fresh.innerHTML;
  const places = new Map([...view.querySelectorAll(SCROLLERS)].map((one) => [one.id, [one.scrollLeft, one.scrollTop]]));
  const focused = view.contains(document.activeElement) && document.activeElement.id;
  view.replaceChildren(...fresh.childNodes);
  for (const one of view.querySelectorAll(SCROLLERS)) {
    if (places.has(one.id)) one.scrollTo(...places.get(one.id));
    else aim(one);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
});

// Replacing an element between the press and the release would lose the click.
view.addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 2000);
  });
});

view.addEventListener("click", (event) => {
  const card = event.target.closest("[data-open]");
  if (!card || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  open(card.dataset.open);
});

view.querySelectorAll(SCROLLERS).forEach(aim);
// Running bars grow, and money is spent, with no event to say so.
setInterval(refresh, 5000);
