// Puts the inbox's count in the tab's title.

import { refresh } from "./regions.js";

const region = () => document.getElementById("inbox-count");
let prefix = "";

document.addEventListener("updated", () => {
  const title = document.title.startsWith(prefix) ? document.title.slice(prefix.length) : document.title;
  const count = region().textContent.trim();
  prefix = count ? `(${count}) ` : "";
  document.title = prefix + title;
});

// Live regions rest in a hidden tab, and that is where the title is read.
setInterval(() => document.hidden && refresh([region()]), 10_000);
refresh([region()]);
