// The viewer's language and time zone.

const catalogue = new Map(Object.entries(JSON.parse(document.getElementById("words").textContent)));

/** Translate a text, and fill its {placeholders}. Write the text in double quotes, for `make translations` to find. */
export function _(english, values = {}) {
  return (catalogue.get(english) ?? english).replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

/** Say `one` or `many`, with the number as {count}. */
export function _n(one, many, count, values = {}) {
  return _(count === 1 ? one : many, { count: count.toLocaleString("en"), ...values });
}

/** Have every request tell the server the viewer's "language" or "zone". */
export function prefer(name, value) {
  document.cookie = `kanban-${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

prefer("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
