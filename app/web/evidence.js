// Highlights the terms that contributed most to the label.
import { $, createElement } from "./dom.js";
import { getString } from "./language.js";

export function drawEvidence({ label, labels, evidence }, text) {
  if (!evidence?.length || labels?.length === 0) return [];
  const createMark = ({ weight }, content) => createElement("mark", {
    lang: "zh",
    className: weight > evidence[0].weight / 2 ? "strong" : "",
    title: `+${weight.toFixed(2)}`,
  }, content);
  // A term that occurs only in the title has no spans.
  const titleTerms = evidence.filter((word) => !word.spans.length);
  return [
    createElement("h2", {}, getString("evidence"), labels && createElement("small", {}, ` · ${label}`)),
    titleTerms.length && createElement("p", { className: "row" },
      createElement("small", {}, getString("inTitle")), titleTerms.map((word) => createMark(word, word.term))),
    // The API counts code points, and JavaScript counts UTF-16 units.
    text && createElement("p", { id: "evidence", lang: "zh", tabIndex: 0 }, highlightSpans([...text], evidence, createMark)),
  ];
}

export function scrollToEvidence() {
  const firstMark = $("evidence")?.querySelector("mark");
  if (firstMark) $("evidence").scrollTop = firstMark.offsetTop - $("evidence").clientHeight / 3;
}

function highlightSpans(characters, evidence, createMark) {
  const spans = evidence.flatMap((word) => word.spans.map(([start, end]) => ({ start, end, word })));
  const nodes = [];
  let offset = 0;
  for (const { start, end, word } of spans.sort((a, b) => a.start - b.start)) {
    if (start < offset) continue;
    nodes.push(characters.slice(offset, start).join(""));
    nodes.push(createMark(word, characters.slice(start, end).join("")));
    offset = end;
  }
  return [...nodes, characters.slice(offset).join("")];
}
