// Calling verbs, and telling the person what came of it.

export const board = document.body.dataset.board;

/** A path of this server, on this board. */
export function url(path, parameters = {}) {
  const query = new URLSearchParams(parameters);
  query.set("board", board);
  return `${path}?${query}`;
}

export function toast(text, kind = "") {
  const note = Object.assign(document.createElement("p"), { className: `toast ${kind}`, textContent: text });
  note.onclick = () => note.remove();
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), kind === "error" ? 8000 : 3000);
}

/** POST a verb, such as "comment". Resolves to its result; on a refusal, shows why and resolves to undefined. */
export async function call(verb, args = {}) {
  let response;
  try {
    response = await fetch(url(`/api/${verb}`), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(args),
    });
  } catch {
    return toast("The dashboard's server does not answer. Is `kanban dashboard` still running?", "error");
  }
  const answer = await response.json().catch(() => null);
  const masked = response.headers.get("Crewboard-Remark");
  if (masked) toast(decodeURIComponent(masked), "error");
  if (answer?.remark) toast(answer.remark);
  if (response.ok) return answer ?? {};
  toast(answer?.error?.message ?? `The server answered ${response.status}.`, "error");
}
