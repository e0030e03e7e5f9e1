// Calling verbs, and telling the person what came of it.

import { _ } from "./words.js";

export const board = document.body.dataset.board;

const attempts = new Map(); // the key of each attempt that may have acted, by what it asked
const toasts = document.getElementById("toasts");

// On a phone the page makes room for the toasts, so that they cover nothing.
new ResizeObserver(() => document.documentElement.style.setProperty("--toasts", `${toasts.offsetHeight}px`)).observe(toasts);
toasts.showPopover();

/** A path of this server, on this board unless the path or the parameters name another. */
export function url(path, parameters = {}) {
  const address = new URL(path, location.href);
  for (const [name, value] of new URLSearchParams(parameters)) address.searchParams.append(name, value);
  if (!address.searchParams.has("board")) address.searchParams.set("board", board);
  return address.pathname + address.search;
}

/** Show a note for a few seconds. `kind` may be "error". Returns its element. */
export function toast(text, kind = "") {
  const note = Object.assign(document.createElement("p"), { className: `toast ${kind}`, textContent: text });
  if (document.querySelector(":modal")) {
    toasts.hidePopover(); // what was shown last is on top
    toasts.showPopover();
  }
  toasts.append(note);
  setTimeout(() => note.remove(), kind === "error" ? 8000 : 3000);
  return note;
}

/** Ask before something is spent or discarded. Resolves to whether the person agreed. */
export function ask(question, yes = _("Continue")) {
  const dialog = document.getElementById("question");
  if (dialog.open) return Promise.resolve(false);
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Why a request did not succeed. `code` is the API's, or "lost" if no answer came. */
export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * POST arguments, or a body in their place. Resolves to the result, or rejects with a `Refusal`.
 * Until an answer comes, asking the same again is the same attempt, and the server acts on an attempt once.
 * `unanswered` is where such attempts are remembered.
 */
export async function post(address, args, body, unanswered = attempts) {
  const asked = JSON.stringify([address, args]);
  const key = unanswered.get(asked) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(asked, key);
  const headers = { "Idempotency-Key": key };
  if (!body) headers["Content-Type"] = "application/json";
  let response, answer;
  try {
    response = await fetch(address, { method: "POST", headers, body: body ?? JSON.stringify(args) });
    answer = await response.json();
  } catch {
    if (response && !response.ok) throw new Refusal("lost", _("The server answered {status}.", response));
    throw new Refusal("lost", _("The server did not answer. Send it again: it will not be done twice."));
  }
  if (response.status < 500) unanswered.delete(asked);
  const masked = response.headers.get("Crewboard-Remark");
  if (masked) toast(decodeURIComponent(masked), "error");
  if (!response.ok) throw new Refusal(answer?.error?.code, answer?.error?.message ?? _("The server answered {status}.", response));
  if (answer?.remark) toast(answer.remark, answer.effect === "refused" ? "error" : "");
  return answer ?? {};
}

/** POST a verb, such as "cron add". Resolves to its result; on a refusal, shows why and resolves to undefined. */
export function call(verb, args = {}) {
  return post(url(`/api/${verb.replaceAll(" ", "/")}`), args).catch((refusal) => void toast(refusal.message, "error"));
}
