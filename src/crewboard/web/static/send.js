// Sends the verb that a form, button or field names with `sends()`. docs/architecture.md has the markup.

import { ask, post, toast, url } from "./api.js";
import { clearer, draftAttempts, draftState, forgetState, isChanged, isTyped, shownState } from "./drafts.js";
import { refresh } from "./regions.js";

const LONE_FIELD = ":is(input, select, textarea)[data-send]";
const busy = new WeakMap(); // each form, button or field that is being sent, with its press
const attempts = new WeakMap();
const isButton = (element) => element.matches("button, [type=submit]");
const announce = (element, name, detail) => element.dispatchEvent(new CustomEvent(name, { bubbles: true, cancelable: true, detail }));

/** Add a field's value to the arguments. An empty field is left out, unless it was emptied. */
function add(args, field) {
  const { name, type, value } = field;
  if (name.endsWith("[]") || type === "select-multiple") {
    const isOff = type === "checkbox" && !field.checked;
    const values = field.options ? [...field.selectedOptions].map((option) => option.value) : isOff ? [] : value.split("\n");
    const items = values.map((item) => item.trim()).filter(Boolean);
    if (items.length || isChanged(field)) (args[name.replace("[]", "")] ??= []).push(...items);
  } else if (type === "checkbox") {
    if (field.checked || isChanged(field)) args[name] = field.checked;
  } else if (type === "number") {
    if (value) args[name] = Number(value);
  } else if (type === "radio" ? field.checked : value || isChanged(field)) {
    args[name] = value;
  }
}

function gather(source, form, button) {
  const args = {};
  let fields = [...(form?.elements ?? [source])].filter((field) => field.name && !field.matches(":disabled") && !isButton(field));
  if (form?.hasAttribute("data-only-changed")) {
    const typed = new Set(fields.filter((field) => field.type === "hidden" || isTyped(field) || field.files).map((field) => field.name));
    fields = fields.filter((field) => typed.has(field.name));
  }
  for (const field of fields) if (!field.files) add(args, field);
  Object.assign(args, JSON.parse(source.dataset.args ?? "{}"));
  if (button?.name) args[button.name] = button.value;
  const state = source.dataset.takesState && (draftState(form) ?? args.state ?? shownState(source));
  if (state) args.state = state;
  return { args, files: fields.flatMap((field) => [...(field.files ?? [])]) };
}

/** A button's unanswered attempts. Once it has named something else, as Pause names Resume, a press is a new one. */
function attemptsOf(button) {
  if (!attempts.has(button)) {
    attempts.set(button, new Map());
    new MutationObserver(() => attempts.set(button, new Map())).observe(button, { attributeFilter: ["data-send", "data-args"] });
  }
  return attempts.get(button);
}

async function deliver({ send: path, board }, { args, files }, unanswered) {
  const address = (route, more) => url(route, { ...(board && { board }), ...more });
  const described = (file) => [file.name, file.size, file.lastModified];
  if (!files.length) return post(address(path), args, null, unanswered);
  if (path === "/api/attach") {
    const added = [];
    for (const file of files) added.push(await post(address("/api/upload", { task_id: args.task_id, name: file.name }), described(file), file));
    return added;
  }
  const body = new FormData();
  body.append("arguments", JSON.stringify(args));
  for (const file of files) body.append("attach", file);
  return post(address(path.replace("/api/", "/api/upload/")), [args, files.map(described)], body, unanswered);
}

/** Say why a form was refused, in the form. Anything else, or a form that has gone, gets a toast. */
function showRefusal(form, message) {
  if (!form?.checkVisibility()) return toast(message, "error");
  const note = Object.assign(document.createElement("p"), { className: "refusal", role: "alert", textContent: message });
  note.dataset.added = "";
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
}

/** Show a lone field as the server has it again. */
function revert(field) {
  if (field.options) for (const option of field.options) option.selected = option.defaultSelected;
  else if (field.type === "checkbox") field.checked = field.defaultChecked;
  else field.value = field.defaultValue;
}

async function attempt(source, form, button, press) {
  const settings = { ...source.dataset }; // an update may change the element meanwhile
  const detail = { ...gather(source, form, button), confirm: button?.dataset.confirm ?? settings.confirm };
  if (!announce(source, "sending", detail)) return;
  if (detail.confirm && !(await ask(detail.confirm, button?.innerText.match(/\p{L}.*/u)?.[0]))) return;
  const clear = form && clearer(form);
  const dialog = source.closest("dialog:not([data-stays])");
  const reporter = () => (source.isConnected ? source : document);
  form?.querySelector(".refusal[data-added]")?.remove();
  let result;
  try {
    result = await deliver(settings, detail, form ? draftAttempts(form) : attemptsOf(source));
  } catch (refusal) {
    if (refusal.code === "conflict") {
      await refresh();
      forgetState(form);
    }
    if (announce(reporter(), "refused", { ...detail, refusal })) showRefusal(form, refusal.message);
    return;
  }
  clear?.();
  press.answered();
  dialog?.close();
  // `respond` keeps words that did not act as a comment, and its remark says so.
  const hasActed = !["refused", "commented"].includes(result.effect);
  if (settings.done && hasActed) toast(settings.done);
  announce(reporter(), "sent", { ...detail, result, source });
  if (settings.then && hasActed) location.assign(url(settings.then.replace(/\{(\w+)\}/g, (whole, key) => encodeURIComponent(result[key]))));
  else await refresh();
}

/**
 * Hold a form, button or field while it is sent, and mark the buttons that do nothing meanwhile.
 * Once it is answered, only the same press waits for the page to show it. Typing, or another button, is something new.
 */
function hold(whole, button) {
  const buttons = [...(whole.elements ?? [whole])].filter((one) => (one === whole ? isButton(one) : one.type === "submit"));
  let isAnswered = false;
  const press = {
    blocks: (next) => !isAnswered || next === button,
    answered() {
      isAnswered = true;
      for (const other of buttons) if (other !== button) other.ariaDisabled = null;
      if (whole.elements) whole.addEventListener("input", press.free, { once: true });
    },
    free() {
      if (busy.get(whole) !== press) return;
      busy.delete(whole);
      whole.ariaBusy = null;
      for (const one of buttons) one.ariaDisabled = null;
      if (whole.matches(LONE_FIELD)) revert(whole);
    },
  };
  busy.get(whole)?.free();
  busy.set(whole, press);
  whole.ariaBusy = "true";
  for (const one of buttons) one.ariaDisabled = "true";
  return press;
}

/** Send what `source` names, with the fields of `form` if there is one. Pressing it again meanwhile does nothing. */
export async function send(source, form, button) {
  const whole = form ?? source;
  if (busy.get(whole)?.blocks(button)) return;
  const press = hold(whole, button);
  await attempt(source, form, button, press).finally(press.free);
}

// A field that was once set by hand no longer follows its markup by itself.
let untouched = [];
document.addEventListener("updating", ({ target }) => (untouched = [...target.querySelectorAll(LONE_FIELD)].filter((field) => !isChanged(field))));
document.addEventListener("updated", () => untouched.splice(0).forEach(revert));

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const source = submitter?.dataset.send ? submitter : form;
  if (!source.dataset.send) return;
  event.preventDefault();
  send(source, form, submitter);
});

// The second click of two may land on a button that has taken the first one's place.
addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail < 2 || !(button?.dataset.send || (button?.form && button.type === "submit"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-send]");
  if (button && !(button.form && button.type === "submit")) send(button, null, button);
  const shown = target.closest("[data-shows]")?.dataset.shows;
  if (shown) document.getElementById(shown).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});

// A phone has no Escape key, so a touch beside a dialog closes it. Its draft stays.
document.addEventListener("mousedown", ({ target, clientX: x, clientY: y }) => {
  if (!target.matches("dialog:modal")) return;
  const { left, right, top, bottom } = target.getBoundingClientRect();
  if (x < left || x > right || y < top || y > bottom) target.close();
});

// A key changes a closed select at once. That is only looking: Enter sends it, and leaving puts it back.
let isStepping = false;

document.addEventListener("change", ({ target }) => target.dataset.send && !isStepping && send(target));
document.addEventListener("focusout", ({ target }) => target.matches("select[data-send]") && !busy.has(target) && revert(target));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("select[data-send]")) {
    isStepping = true;
    setTimeout(() => (isStepping = false));
    if (key !== "Enter" || !isChanged(target)) return;
    event.preventDefault();
    send(target);
  } else if (key === "Enter" && target.matches("form[data-draft] textarea") && !event.defaultPrevented) {
    if (!(event.ctrlKey || event.metaKey || (target.hasAttribute("data-enter") && !event.shiftKey))) return;
    event.preventDefault();
    target.form.requestSubmit();
  }
});

// An input method's Enter and Escape are its own. Safari ends the composition first, and marks the key with 229.
addEventListener("keydown", (event) => {
  const isComposing = event.isComposing || event.keyCode === 229;
  const isHeld = event.repeat && event.key === "Enter" && !event.target.matches("textarea:not([data-enter])");
  if (!isHeld && !(isComposing && ["Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);
