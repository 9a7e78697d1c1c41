export const $ = (id) => document.getElementById(id);

// Strings become text nodes, so markup in a text or a reply is never parsed.
export function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

export const createNote = (...children) => createElement("p", { className: "note" }, ...children);
export const createButton = (properties, ...children) => createElement("button", { type: "button", ...properties }, ...children);

export function formatPercent(probability) {
  if (probability > 0.999) return ">99.9%";
  return probability < 0.001 ? "<0.1%" : `${(100 * probability).toFixed(1)}%`;
}
