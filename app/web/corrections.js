// The list of the corrections that the server holds.
import { callApi, drawError } from "./api.js";
import { $, createButton, createElement, createNote } from "./dom.js";
import { deleteFeedback, feedbackEvents } from "./feedback.js";
import { getString, language } from "./language.js";
import { serverInfo } from "./models.js";

const PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 1000;
const PREVIEW_LENGTH = 80;

let listing = { feedback: [], next: null }; // the pages loaded so far, and any `error`
let requestController = new AbortController();

// Loads the newest corrections, or appends the page that follows the id `after`.
export async function loadCorrections({ after = 0, limit = PAGE_SIZE } = {}) {
  $("corrections-card").hidden = !serverInfo?.feedback;
  if (!serverInfo?.feedback) return;
  requestController.abort();
  const { signal } = (requestController = new AbortController());
  const query = new URLSearchParams({ newest_first: true, limit, after, search: $("corrections-search").value.trim() });
  const page = await callApi(`feedback?${query}`, { signal }).catch((error) => ({ error }));
  if (signal.aborted) return;
  if (page.error) listing.error = page.error;
  else listing = { feedback: [...(after ? listing.feedback : []), ...page.feedback], next: page.next };
  drawCorrections();
}

export function drawCorrections() {
  const { feedback, next, error } = listing;
  const node = $("corrections");
  const scrollTop = node.querySelector("ul")?.scrollTop;
  const focusedId = node.contains(document.activeElement) && document.activeElement.id;
  const emptyNote = getString($("corrections-search").value ? "noMatches" : "noCorrections");
  $("corrections-search").placeholder = $("corrections-search").ariaLabel = getString("search");
  node.replaceChildren(...[
    feedback.length ? createElement("ul", { className: "scrollable" }, feedback.map(drawRow)) : !error && createNote(emptyNote),
    next && createButton({ id: "more-corrections", onclick: () => loadCorrections({ after: next }) }, getString("showOlder")),
    error && drawError(error),
  ].filter(Boolean));
  if (scrollTop) node.querySelector("ul")?.scrollTo(0, scrollTop);
  if (focusedId) ($(focusedId) ?? node).focus({ preventScroll: true });
}

function drawRow({ id, time, model, label, title, text }) {
  const characters = [...[title, text].filter(Boolean).join(" ｜ ").slice(0, 2 * PREVIEW_LENGTH + 2)];
  const preview = characters.slice(0, PREVIEW_LENGTH).join("") + (characters.length > PREVIEW_LENGTH ? "…" : "");
  const date = new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  // The second click of a double click would land on the next row.
  const onclick = ({ detail: clickCount }) => clickCount > 1 || deleteRow(id);
  return createElement("li", { className: "row" },
    createElement("div", { className: "finding" },
      createElement("b", {}, [label].flat().join("、") || getString("noLabel")),
      " ",
      createElement("span", { lang: "zh" }, preview),
      createElement("small", {}, `#${id} · ${model} · ${date}`)),
    createButton({ id: `delete-correction-${id}`, ariaLabel: `${getString("delete")} #${id}`, onclick }, getString("delete")));
}

async function deleteRow(id) {
  try {
    await deleteFeedback(id);
  } catch (error) {
    listing.error = error;
    drawCorrections();
    return;
  }
  feedbackEvents.dispatchEvent(new Event("change"));
}

const reloadCorrections = () => loadCorrections({ limit: Math.min(Math.max(listing.feedback.length, PAGE_SIZE), MAX_PAGE_SIZE) });

feedbackEvents.addEventListener("change", reloadCorrections);
document.addEventListener("visibilitychange", () => document.hidden || reloadCorrections());
$("corrections-search").oninput = () => loadCorrections();
