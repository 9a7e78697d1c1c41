import { copyText } from "./clipboard.js";
import { createButton, createElement, createNote, formatPercent } from "./dom.js";
import { writeDraft } from "./editor.js";
import { getString } from "./language.js";
import { Panel } from "./panel.js";

const MAX_CONTEXT_LENGTH = 24;
const MIN_SUGGESTION_PROBABILITY = 0.03;

export const spellingPanel = new Panel("spelling", ({ request, reply }) => {
  const draft = { title: request.title ?? "", text: request.text };
  const corrected = { title: reply.title?.corrected ?? "", text: reply.corrected };
  const rows = [
    ...drawRows(draft, "title", reply.title?.corrections ?? []),
    ...drawRows(draft, "text", reply.corrections),
  ];
  // Ids are positional, so the focus passes from an accepted row to the next one.
  rows.forEach((row, index) => Object.assign(row, { id: `correction-${index}`, tabIndex: -1 }));
  const hasLikely = corrected.title !== draft.title || corrected.text !== draft.text;
  const createCopyButton = (captionKey, { title, text }) => createButton({
    ariaLive: "polite",
    onclick: (event) => copyText(text || title, event.currentTarget, captionKey),
  }, getString(captionKey));
  return [
    rows.length && createElement("ul", { className: "scrollable" }, rows),
    rows.length
      ? createNote(getString("accept"), hasLikely && getString("likelyMarked"))
      : createNote(getString("noTypos")),
    createElement("div", { className: "row" },
      hasLikely && createButton({ className: "likely", onclick: () => acceptDraft(corrected) },
        getString("acceptLikely")),
      createCopyButton("copyCorrected", corrected),
      hasLikely && createCopyButton("copyOriginal", draft)),
  ];
});

// Debounced, so that the second tap of a double tap cannot hit another row.
const acceptDraft = (draft) => writeDraft(draft, "debounced");

function drawRows(draft, field, corrections) {
  const characters = [...draft[field]]; // the API counts code points
  const sliceText = (start, end) => characters.slice(Math.max(start, 0), end).join("");
  // Eight characters of context, and the rest of an English word. No line starts with a comma.
  const getLeftContext = (offset) =>
    sliceText(offset - MAX_CONTEXT_LENGTH, offset).match(/[a-z]*.{0,8}$/iu)[0].replace(/^[，。、；：！？]/u, "");
  const getRightContext = (offset) => sliceText(offset, offset + MAX_CONTEXT_LENGTH).match(/^.{0,8}[a-z]*/iu)[0];

  return corrections.map(({ start, end, original, kind, applied, suggestions }) => {
    const suggestionButtons = suggestions
      .filter(({ probability }, rank) => rank === 0 || probability >= MIN_SUGGESTION_PROBABILITY)
      .map(({ text, probability }, rank) => {
        const isLikely = applied && rank === 0;
        const onclick = () => acceptDraft({ ...draft, [field]: sliceText(0, start) + text + sliceText(end) });
        return createButton({ className: isLikely ? "likely" : "", onclick },
          createElement("b", { lang: "zh" }, text || getString("remove")), " ",
          createElement("small", {}, kind !== "rule" && formatPercent(probability), isLikely && " ✓"));
      });
    const captionKeys = [field === "title" && "titleRow", kind, applied && "likely"];
    const errorNode = original
      ? createElement("del", {}, original)
      : createElement("span", { className: "insertion-point" });
    return createElement("li", { className: "row" },
      createElement("div", { className: "finding" },
        createElement("span", { className: "context", lang: "zh" },
          getLeftContext(start), errorNode, getRightContext(end)),
        createElement("small", {}, captionKeys.filter(Boolean).map(getString).join(" · "))),
      suggestionButtons);
  });
}
