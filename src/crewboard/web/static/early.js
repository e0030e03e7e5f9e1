// A page can be used before its modules have run. What is typed or pressed until then is passed on once they have.

{
  const typed = new Map(); // each field with its value, the latest last, since a change to one may empty others
  const changed = new Set();
  let pressed = null;
  const waiting = new AbortController();

  const hold = (name, note) => addEventListener(name, (event) => {
    if (!note(event.target)) return;
    event.preventDefault(); // left to the browser, a form would put its fields in the address, keys too
    event.stopImmediatePropagation();
  }, { capture: true, signal: waiting.signal });

  hold("input", (field) => {
    typed.delete(field);
    return typed.set(field, field.value);
  });
  hold("change", (field) => changed.add(field));
  hold("submit", (form) => (pressed = () => form.requestSubmit()));
  hold("click", (target) => target.closest("button") && (pressed = () => target.closest("button").click()));

  addEventListener("DOMContentLoaded", () => {
    waiting.abort();
    for (const [field, value] of typed) {
      if (field.value !== value) field.value = value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
      if (changed.has(field)) field.dispatchEvent(new Event("change", { bubbles: true }));
    }
    pressed?.();
  });
}
