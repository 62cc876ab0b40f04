// Making and updating elements. Text is always set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// Leaves unchanged text alone, so that a screen reader does not say it again.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Gives `parent` a child for each key, in order, and keeps those that it has. A browser drops a
// click whose element is replaced while the button is down, so whatever is clicked is drawn by this.
export function keyedChildren(parent, keys, create) {
  const wanted = new Set(keys);
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  return keys.map((key, index) => {
    const child = kept.get(key) ?? create(index);
    child.dataset.key = key;
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    return child;
  });
}

export const movesText = (count) => `${count} ${count === 1 ? "move" : "moves"}`;

export function fillSelect(select, entries, preferred) {
  select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
  if (entries.some(([value]) => value === preferred)) select.value = preferred;
}
