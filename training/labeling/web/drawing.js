import { language } from "../language.js";
import { view } from "./session.js";

export const BACKGROUND_NAME = "其他";
const COLOR_COUNT = 8;
const drawnKeys = new WeakMap();

// Replaces the children of `node` only if `data` changed, which preserves focus and selection.
export function drawIfChanged(node, data, createChildren) {
  const key = JSON.stringify([language, data]);
  if (drawnKeys.get(node) === key) return;
  drawnKeys.set(node, key);
  node.replaceChildren(...createChildren().filter(Boolean));
  node.scrollTop = 0;
}

export const isBackground = (item) => !item.words.length;

// The background class comes last.
export const listClasses = () => [...view.classes].sort((a, b) => isBackground(a) - isBackground(b));

// Returns the CSS class that sets --color for the class called `name`.
export function getColorClass(name) {
  const index = view.classes.filter((item) => !isBackground(item)).findIndex((item) => item.name === name);
  return index < 0 ? "color-none" : `color-${index % COLOR_COUNT}`;
}
