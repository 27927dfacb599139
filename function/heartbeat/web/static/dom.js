// Builds the page's elements. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

/** `place` holds fractions, which the style sheet reads as --x, --y and so on. */
export function element(tag, { place = {}, ...attributes } = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const [name, value] of Object.entries(place)) made.style.setProperty(`--${name}`, value);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** Replaces only the children that differ, so that a poll disturbs no selection and no focus. */
export function fill(parent, children) {
  const focused = document.activeElement;
  const wanted = children.filter(Boolean);
  for (const extra of [...parent.children].slice(wanted.length)) extra.remove();
  wanted.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  if (!focused.isConnected) byId(focused.id)?.focus();
}

/** Leaves equal text alone, or a screen reader would announce it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
