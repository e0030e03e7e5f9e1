// Scrolls each new drawing to the card that matters most.

const view = document.getElementById("insight");
const aimed = new WeakSet();
const BY_IMPORTANCE = [".node.focus", ".node.status-blocked", ".node:not(.ended)"];

function aim(canvas) {
  const node = BY_IMPORTANCE.map((selector) => canvas.querySelector(selector)).find(Boolean);
  if (!node) return;
  const { x, y, width } = node.parentElement;
  canvas.scrollLeft = x.baseVal.value - (canvas.clientWidth - width.baseVal.value) / 2;
  canvas.scrollTop = y.baseVal.value - canvas.clientHeight / 2;
}

function aimNew() {
  for (const canvas of view.querySelectorAll(".flow-canvas")) {
    if (!aimed.has(canvas)) aim(canvas);
    aimed.add(canvas);
  }
}

view.addEventListener("updated", aimNew);
aimNew();
