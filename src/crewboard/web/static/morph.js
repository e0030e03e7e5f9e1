// Making part of the page match a newer rendering, around whatever the person is doing in it.

const KEPT_ATTRIBUTES = ["open", "aria-busy", "aria-disabled"];
const keyOf = (node) => node.dataset?.key || node.dataset?.draft || node.nodeName;
const hasDraft = (node) => [...(node.querySelectorAll?.("textarea") ?? [])].some((field) => field.value && !field.form?.dataset.draft);
const isAdded = (node) => node.hasAttribute?.("data-added");
const isSelected = (node) => !getSelection().isCollapsed && getSelection().containsNode(node, true);

/**
 * An element with an id keeps its node, wherever it moves. Other nodes are paired by `data-key`, or else by tag.
 * `data-own` elements belong to scripts and people, and are never rewritten.
 * `data-added` elements were put in by a script, and stay. A region with an address of its own is left to that.
 * `data-state` names what an element's text shows, so it does not change while that text is left as it is.
 * Returns false if something was left as it is because it holds a draft or, with `keepSelected`, is selected.
 */
export function morph(root, fresh, { keepSelected = false } = {}) {
  const known = new Map([...root.querySelectorAll("[id]")].map((node) => [node.id, node]));
  const coming = new Set([...fresh.querySelectorAll("[id]")].map((node) => node.id));
  const focused = document.activeElement;
  const held = new Set();
  const isRead = (node) => keepSelected && isSelected(node);

  function update(node, model) {
    if (node.isEqualNode(model)) return;
    if (!(node instanceof Element)) return void (isRead(node) ? held.add(node) : (node.data = model.data));
    if (node.hasAttribute("data-own")) return;
    if (node !== root && node.dataset.live && node.dataset.live === model.dataset.live) return;
    if (node.dataset.state !== model.dataset.state && isRead(node)) return void held.add(node);
    for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
      const value = model.getAttribute(name);
      if (KEPT_ATTRIBUTES.includes(name) || value === node.getAttribute(name)) continue;
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    updateChildren(node, model);
  }

  function updateChildren(node, model) {
    const spare = Map.groupBy([...node.childNodes].filter((child) => !child.id && !isAdded(child)), keyOf);
    const present = (wanted) => (wanted.id ? known.get(wanted.id) : spare.get(keyOf(wanted))?.shift());
    const pairs = new Map([...model.childNodes].map((wanted) => [present(wanted) ?? wanted, wanted]));
    for (const child of [...node.childNodes].filter((child) => !pairs.has(child) && !isAdded(child))) {
      if (!coming.has(child.id) && (hasDraft(child) || isRead(child))) held.add(child);
      else child.remove();
    }
    // Moving an element ends its selection, scroll and input method's composition. So the text between elements
    // moves rather than they, and everything moves around the element that has the focus.
    let next = node.firstChild;
    for (const [child, wanted] of pairs) {
      const inPlace = child instanceof Element && child.parentNode === node;
      while (next && next !== child && (!pairs.has(next) || (inPlace && (next instanceof Text || child.contains(focused))))) {
        const passed = next;
        next = next.nextSibling;
        if (passed instanceof Element && pairs.has(passed)) passed.remove();
      }
      if (child === next) next = next.nextSibling;
      else node.insertBefore(child, next);
      if (child !== wanted) update(child, wanted);
    }
  }

  update(root, fresh);
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
  return !held.size;
}
