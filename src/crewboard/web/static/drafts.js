// What is typed into a form[data-draft] stays, for as long as the tab is open, until it is sent or the form is reset.

import { board } from "./api.js";

const UNKEPT = ["password", "file", "hidden", "submit", "button", "reset"];
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && !UNKEPT.includes(field.type));
const nameOf = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);
const isDraft = (form) => form?.matches?.("form[data-draft]");
const hasSecret = (form) => [...form.elements].some((field) => field.type === "password" && field.value);

function keyOf(form) {
  const subject = [...form.querySelectorAll("[type=hidden][name$=_id]")].map((field) => field.value);
  return ["draft", form.dataset.board ?? board, form.dataset.draft, ...subject].join(" ");
}

const load = (form) => JSON.parse(sessionStorage.getItem(keyOf(form))) ?? { values: {} };

function store(form, draft) {
  const isWanted = Object.keys(draft.values).length || hasSecret(form); // of a secret, only its state is kept
  if (isWanted) sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
  else sessionStorage.removeItem(keyOf(form));
}

function read(field) {
  if (isTicked(field)) return field.checked;
  return field.options ? [...field.selectedOptions].map((option) => option.value) : field.value;
}

function write(field, value) {
  if (isTicked(field)) field.checked = value;
  else if (field.options) for (const option of field.options) option.selected = value.includes(option.value);
  else if (field.value !== value) field.value = value;
}

/** Whether a field differs from what the server rendered. */
export function isChanged(field) {
  if (isTicked(field)) return field.checked !== field.defaultChecked;
  if (!field.options) return field.value !== field.defaultValue;
  const options = [...field.options];
  if (field.multiple) return options.some((option) => option.selected !== option.defaultSelected);
  return field.selectedIndex !== Math.max(options.findIndex((option) => option.defaultSelected), 0);
}

/** Whether the person has changed a field. One that only the server has changed since does not count. */
export const isTyped = (field) => (isDraft(field.form) && field.type !== "password" ? nameOf(field) in load(field.form).values : isChanged(field));

/** The token of the state that an element shows. */
export function shownState(element) {
  const own = JSON.parse(element.dataset.args ?? "{}").state ?? element.elements?.state?.value;
  return own ?? element.closest("[data-state]")?.dataset.state;
}

/** The state that was shown when the form's draft began, if it has one. */
export const draftState = (form) => (isDraft(form) ? load(form).state : undefined);

/** Where a draft's unanswered attempts are kept, so that they outlast a reload as it does. They quote the form, so not with a secret. */
export function draftAttempts(form) {
  if (!isDraft(form) || hasSecret(form) || !Object.keys(load(form).values).length) return undefined;
  const set = (asked, key) => store(form, { ...load(form), attempts: { ...load(form).attempts, [asked]: key } });
  return { get: (asked) => load(form).attempts?.[asked], set, delete: (asked) => set(asked, undefined) };
}

/** The person has been told that things changed, so from here the draft goes with what is shown. */
export function forgetState(form) {
  if (isDraft(form)) store(form, { values: load(form).values });
}

/** Fill the forms in `root` with their drafts. Live regions do this by themselves. */
export function restoreDrafts(root) {
  for (const form of [root, ...root.querySelectorAll("form")].filter(isDraft)) {
    const { values } = load(form);
    for (const field of fieldsOf(form)) if (nameOf(field) in values) write(field, values[nameOf(field)]);
  }
}

/** Note what a form holds as it is sent. Returns a function that clears that, and keeps what was typed since. */
export function clearer(form) {
  const sent = new Map(fieldsOf(form).map((field) => [field, field.value]));
  return () => {
    const since = [...sent].filter(([field, value]) => field.value !== value).map(([field, value]) => {
      const isAdded = !field.defaultValue && field.value.startsWith(value);
      return [field, isAdded ? field.value.slice(value.length) : field.value];
    });
    const sharing = [...document.forms].filter((other) => isDraft(form) && isDraft(other) && keyOf(other) === keyOf(form));
    for (const one of new Set([form, ...sharing])) HTMLFormElement.prototype.reset.call(one);
    if (isDraft(form)) store(form, { values: {} }); // a form that has left the page tells nobody of its reset
    for (const [field, value] of since) {
      field.value = value;
      keep(field);
    }
  };
}

function keep({ form, name }) {
  if (!isDraft(form)) return;
  const draft = load(form);
  draft.state ??= shownState(form);
  for (const field of fieldsOf(form).filter((field) => field.name === name)) {
    if (isChanged(field)) draft.values[nameOf(field)] = read(field);
    else delete draft.values[nameOf(field)];
  }
  store(form, draft);
}

document.addEventListener("input", ({ target }) => keep(target));
document.addEventListener("reset", ({ target }) => isDraft(target) && store(target, { values: {} }));
restoreDrafts(document);
