// Comments on the lines of a diff. Until a decision sends them, they are part of the reply form's draft.

import { _ } from "./words.js";

const drawer = document.getElementById("drawer");
const field = () => drawer.querySelector("#reply [name=remarks]");
const placeOf = (number) => `${number.closest("[data-path]").dataset.path}:${number.value}`;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** The unsent comments, by "FILE:LINE". */
const unsent = () => JSON.parse(field()?.value || "{}");

function keep(remarks) {
  const written = Object.entries(remarks).filter(([, text]) => text.trim());
  field().value = written.length ? JSON.stringify(Object.fromEntries(written)) : "";
  field().dispatchEvent(new Event("input", { bubbles: true }));
  list();
}

/** Return the box under a line, which is added if need be. */
function boxFor(number) {
  const place = placeOf(number);
  const present = number.parentElement.querySelector("textarea");
  if (present) return present;
  const box = make("textarea", { className: "remark", rows: 2, value: unsent()[place] ?? "", ariaLabel: _("Comment on {place}", { place }) });
  box.placeholder = _("It is sent with your decision");
  Object.assign(box.dataset, { added: "", place });
  box.oninput = () => {
    keep({ ...unsent(), [place]: box.value });
    box.scrollIntoView({ block: "nearest" }); // the list beside the buttons may have grown over it
  };
  number.parentElement.append(box);
  return box;
}

/** Name each unsent comment beside the buttons, since its line may be out of sight. */
function list() {
  const holder = drawer.querySelector(".unsent");
  if (!holder || holder.shown === field().value) return;
  holder.shown = field().value;
  holder.replaceChildren(...Object.entries(unsent()).map(([place, text]) => {
    const remove = make("button", { type: "button", className: "quiet", textContent: "×", ariaLabel: _("Discard the comment on {place}", { place }) });
    remove.onclick = () => {
      keep({ ...unsent(), [place]: "" });
      draw();
    };
    const item = make("li", { className: "line" });
    item.append(make("span", { className: "name", textContent: `${place}: ${text}` }), remove);
    return item;
  }));
}

/** Give each unsent comment its box, and take away any other. An update may have renumbered a box's line. */
function draw() {
  const remarks = unsent();
  for (const box of drawer.querySelectorAll("textarea.remark")) {
    const number = box.parentElement.querySelector("button.number");
    const isWanted = box.dataset.place in remarks || box === document.activeElement;
    if (!isWanted || !number || placeOf(number) !== box.dataset.place) box.remove();
  }
  for (const number of drawer.querySelectorAll("button.number")) if (placeOf(number) in remarks) boxFor(number);
  list();
}

drawer.addEventListener("updated", draw);

let staying = {}; // the comments that the request under way does not take

drawer.addEventListener("sending", ({ target, detail: { args } }) => {
  if (!target.dataset.text) return;
  delete args.remarks;
  const takesThem = "takesRemarks" in target.dataset;
  staying = takesThem ? {} : unsent();
  if (!takesThem) return;
  args.on = Object.entries(unsent()).map(([place, text]) => `${place}: ${text}`);
  if (target.dataset.text === "feedback" && !args.text) args.feedback = args.on.length ? _("See the comments on lines.") : "";
});

drawer.addEventListener("sent", ({ target }) => target.dataset.text && keep({ ...staying, ...unsent() }));

drawer.addEventListener("click", ({ target }) => {
  if (target.matches("button.number")) boxFor(target).focus();
  const index = target.closest("[data-jumps]")?.dataset.jumps;
  if (!index) return;
  const file = drawer.querySelectorAll(".diff")[index];
  file.open = true;
  file.scrollIntoView();
  file.querySelector("summary").focus({ preventScroll: true });
});

// Tab stops once in each file, and the arrows go from line to line.
drawer.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches("button.number")) return;
  event.preventDefault();
  const numbers = [...event.target.closest(".rows").querySelectorAll("button.number")];
  numbers[numbers.indexOf(event.target) + step]?.focus();
});
