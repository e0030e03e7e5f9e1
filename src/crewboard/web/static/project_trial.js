// Tries the commands in the form of a new project, and shows what they printed.

import { post, url } from "./api.js";
import { _ } from "./words.js";

const form = document.getElementById("new-project");
const shown = document.getElementById("trial");
const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
const text = (name) => form.elements[name].value;
const lines = (name) => text(`${name}[]`).split("\n").map((line) => line.trim()).filter(Boolean);

function report({ passed, base, commit, steps }) {
  const place = { base, commit: commit.slice(0, 12) };
  const verdict = passed ? _("Passed on {base} ({commit}).", place) : _("Failed on {base} ({commit}). Correct the commands, and try again.", place);
  const outputs = steps.map((step) => element("pre", "", `${step.summary}\n${step.output}`.trim()));
  return [element("p", passed ? "good" : "trouble", verdict), ...outputs];
}

document.getElementById("try").addEventListener("click", async () => {
  if (form.ariaBusy || !form.reportValidity()) return;
  form.ariaBusy = "true";
  shown.replaceChildren();
  const args = JSON.parse(form.dataset.args);
  for (const name of ["name", "base", "setup", "check"]) args[name] = text(name);
  for (const name of ["copies", "terminal_hosts"]) args[name] = lines(name);
  const parts = await post(url("/api/projects/try"), args).then(report, (refusal) => [element("p", "trouble", refusal.message)]);
  shown.replaceChildren(...parts);
  shown.scrollIntoView({ block: "nearest" });
  form.ariaBusy = null;
});
