// Making part of the page match fresh HTML, around whatever the person is doing in it.

const keyOf = (node) => (node.nodeType === Node.ELEMENT_NODE && node.dataset.key) || node.nodeName;
const isSelected = (node) => !getSelection().isCollapsed && getSelection().containsNode(node, true);
const hasDraft = (node) => [...(node.querySelectorAll?.("textarea") ?? [])].some((field) => field.value);

/**
 * Children are paired by `data-key`, or else by tag. The content of `data-own` elements belongs to scripts and people.
 * Returns false if something was left as it is because it is selected or holds a draft.
 */
export function patch(old, fresh) {
  let whole = true;
  const unpaired = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [unpaired.get(keyOf(node))?.shift(), node]);
  const held = new Set();
  for (const node of [...unpaired.values()].flat()) {
    if (isSelected(node) || hasDraft(node)) held.add(node);
    else node.remove();
  }
  let next = old.firstChild;
  for (const [present, wanted] of pairs) {
    // Moving an element ends its selection, focus and scroll, so the text between elements moves instead.
    while (held.has(next) || (present instanceof Element && next instanceof Text)) next = next.nextSibling;
    if (present && !update(present, wanted)) whole = false;
    if (present && present === next) next = next.nextSibling;
    else old.insertBefore(present ?? wanted, next);
  }
  return whole && !held.size;
}

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return true;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (isSelected(old)) return false;
    old.data = fresh.data;
    return true;
  }
  if (old.hasAttribute("data-own")) return true;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  return patch(old, fresh);
}
