import { createElement, createNote } from "./dom.js";
import { getString } from "./language.js";
import { Panel } from "./panel.js";

export const keywordsPanel = new Panel("keywords", ({ reply }) => {
  if (!reply.keywords.length) return [createNote(getString("noKeywords"))];
  const chips = reply.keywords.map(({ word, score }) => createElement("li", { title: score.toFixed(2) }, word));
  return [createElement("ol", { className: "row chips", lang: "zh" }, chips)];
});

export const cloudPanel = new Panel("cloud", ({ request: { width, height }, reply }) => {
  const src = URL.createObjectURL(reply);
  return [createElement("img", { width, height, src, alt: getString("cloud"), onload: () => URL.revokeObjectURL(src) })];
});
