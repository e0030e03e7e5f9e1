// Making part of the page match a newer rendering, while touching only the nodes that differ.
// An element with an id keeps its node, wherever it moves. A form is the person's: it is never rewritten,
// and neither it nor the card around it is removed while it holds text.

const holdsText = (node) => [...(node.querySelectorAll?.("textarea") ?? [])].some((field) => field.value);

export function morph(root, fresh) {
  const known = new Map([...root.querySelectorAll("[id]")].map((node) => [node.id, node]));
  const coming = new Set([...fresh.querySelectorAll("[id]")].map((node) => node.id));
  const focused = document.activeElement;

  function patch(node, model) {
    if (node.nodeName === "FORM" || node.isEqualNode(model)) return;
    if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = model.nodeValue);
    for (const { name } of [...node.attributes]) if (!model.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    patchChildren(node, model);
  }

  function patchChildren(node, model) {
    const spare = [...node.childNodes].filter((child) => !child.id);
    const pairs = [...model.childNodes].map((wanted) => {
      if (wanted.id) return [known.get(wanted.id) ?? wanted, wanted];
      const index = spare.findIndex((child) => child.nodeName === wanted.nodeName);
      return [index < 0 ? wanted : spare.splice(index, 1)[0], wanted];
    });
    const staying = new Set(pairs.map(([child]) => child));
    for (const child of [...node.childNodes]) {
      if (!staying.has(child) && (coming.has(child.id) || !holdsText(child))) child.remove();
    }
    let next = node.firstChild;
    for (const [child, wanted] of pairs) {
      // Moving a node ends its selection and its input method's composition, so the others move around it.
      if (child === next || (child.parentNode === node && child.contains(focused))) {
        while (next !== child) {
          const passed = next;
          next = next.nextSibling;
          if (staying.has(passed)) passed.remove();
        }
        next = child.nextSibling;
      } else node.insertBefore(child, next);
      if (child !== wanted) patch(child, wanted);
    }
  }

  patch(root, fresh);
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}
