// Starts the timeline at its latest runs, and zooms it around what is in sight.

import { refresh } from "./regions.js";

const view = document.getElementById("insight");
const timeline = () => document.getElementById("timeline");

view.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-zooms]");
  if (!link || !timeline() || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  const { scrollLeft, scrollWidth, clientWidth } = timeline();
  const isAtEnd = scrollLeft + clientWidth >= scrollWidth - 1;
  const middle = isAtEnd ? 1 : (scrollLeft + clientWidth / 2) / scrollWidth;
  history.replaceState(history.state, "", link.href);
  await refresh([view]);
  timeline()?.scrollTo({ left: middle * timeline().scrollWidth - clientWidth / 2 });
});

timeline()?.scrollTo({ left: timeline().scrollWidth });
