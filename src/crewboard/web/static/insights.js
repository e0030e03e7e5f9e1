// Opens the cards that the views beside the board show.

import { open } from "./drawer.js";

document.getElementById("insight").addEventListener("click", (event) => {
  const card = event.target.closest("[data-open]");
  if (!card || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  open(card.dataset.open);
});
