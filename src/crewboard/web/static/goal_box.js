// The goal box: files by drop or paste, a line that shows the folded options, and the notes of a first goal.

import { toast } from "./api.js";
import "./drafts.js";

const form = document.getElementById("goal-box");
const options = form.querySelector("details");
const picker = form.elements.attach;

function showOptions() {
  const typed = [...options.querySelectorAll("input:not([type=file])")].filter((field) => field.value);
  const settings = typed.map((field) => `${field.labels[0].textContent} ${field.value}`);
  form.querySelector("output").value = [...[...picker.files].map((file) => file.name), ...settings].join(" · ");
}

function addFiles(event) {
  const { files } = event.dataTransfer ?? event.clipboardData;
  if (!files.length || event.clipboardData?.getData("text/plain")) return; // copied cells come with a picture of them
  event.preventDefault();
  const all = new DataTransfer();
  for (const file of [...picker.files, ...files]) all.items.add(file);
  picker.files = all.files;
  showOptions();
}

form.addEventListener("input", showOptions);
form.addEventListener("drop", addFiles);
form.addEventListener("paste", addFiles);
form.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
form.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !options.open) return;
  options.open = false;
  options.firstElementChild.focus();
});
options.addEventListener("toggle", () => options.open && options.lastElementChild.scrollIntoView({ block: "nearest" }));
document.addEventListener("click", ({ target }) => options.contains(target) || (options.open = false));
showOptions();

// Sending leaves the page, so the next one says what had to be set up.
form.addEventListener("sent", ({ detail }) => sessionStorage.setItem("goal notes", JSON.stringify(detail.result.notes)));
for (const note of JSON.parse(sessionStorage.getItem("goal notes")) ?? []) toast(note);
sessionStorage.removeItem("goal notes");
