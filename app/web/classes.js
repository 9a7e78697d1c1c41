// The category panel and the topics panel.
import { $, createButton, createElement, createNote, formatPercent } from "./dom.js";
import { drawEvidence, scrollToEvidence } from "./evidence.js";
import { submitCorrection, drawCorrectionMatch, drawFeedback, getLabels } from "./feedback.js";
import { getString } from "./language.js";
import { drawLabel, serverInfo } from "./models.js";
import { Panel } from "./panel.js";

const VISIBLE_BAR_COUNT = 5;

// By panel: the labels in the order in which they were first shown for the current text.
const layouts = new Map();

export const categoryPanel = new Panel("classes", (result, panel) => {
  const { request, reply } = result;
  const { visibleCount } = updateLayout(result, panel);
  return [
    drawNoLabelReason(reply),
    reply.labels && createNote(getString("multiLabel")),
    ...drawBars(result, panel, visibleCount, visibleCount ? "otherClasses" : "allClasses"),
    drawCorrectionMatch(result, panel),
    drawFeedback(result, panel),
    ...drawEvidence(reply, request.text),
  ];
});

export const topicsPanel = new Panel("topics", (result, panel) => {
  const { reply } = result;
  const chips = updateLayout(result, panel).chipLabels.map((label) => createElement("li", {},
    drawLabelControl(result, panel, label, "chip",
      createElement("small", { className: "probability" }, formatPercent(reply.probabilities[label])))));
  const [, allTopics] = drawBars(result, panel, 0, "allTopics");
  if (serverInfo.feedback) allTopics.append(drawFeedback(result, panel));
  return [
    chips.length && createElement("ol", { className: "row chips" }, chips),
    allTopics,
    drawNoLabelReason(reply),
    drawCorrectionMatch(result, panel),
  ];
});

// The prediction is outside the panel, because a live region must persist to be announced.
categoryPanel.node.addEventListener("drawn", ({ detail: { reply } }) => {
  $("prediction").replaceChildren(...(reply ? drawPrediction(reply) : []));
  scrollToEvidence();
});

function drawPrediction(reply) {
  const names = getLabels(reply).map((label) => createElement("strong", {}, drawLabel(label, reply.model)));
  if (!names.length) return [createElement("strong", { className: "none" }, getString("noLabel"))];
  if (reply.labels) return [createElement("span", { className: "row labels" }, names)];
  return [...names, " ", createElement("span", { className: "confidence" }, formatPercent(reply.confidence))];
}

function drawNoLabelReason(reply) {
  return !getLabels(reply).length && createNote(getString(reply.reason ?? "noneLikely"));
}

// While the text stays the same, a multi-label list keeps its order and a chip stays after it is
// deselected, so that a click moves nothing.
function updateLayout({ request, reply }, panel) {
  const key = JSON.stringify(request);
  const selectedLabels = getLabels(reply);
  // Sorted again, because JavaScript orders integer-like keys such as "1" first.
  const rankedLabels = Object.keys(reply.probabilities).sort((a, b) => reply.probabilities[b] - reply.probabilities[a]);
  const previous = reply.labels && layouts.get(panel)?.key === key ? layouts.get(panel) : {};
  const mergeLabels = (oldLabels = [], labels) =>
    [...new Set([...oldLabels, ...labels])].filter((label) => Object.hasOwn(reply.probabilities, label));
  layouts.set(panel, {
    key,
    barLabels: mergeLabels(previous.barLabels, rankedLabels),
    chipLabels: mergeLabels(previous.chipLabels, selectedLabels),
    visibleCount: previous.visibleCount ?? (reply.label === null ? 0 : Math.max(VISIBLE_BAR_COUNT, selectedLabels.length)),
  });
  return layouts.get(panel);
}

// Returns the name of `label`, as a button that submits a correction if the server accepts them.
function drawLabelControl(result, panel, label, kind, suffix) {
  const name = drawLabel(label, result.reply.model);
  if (!serverInfo.feedback) return createElement("span", {}, name, suffix);
  return createButton({
    id: `${panel.node.id}:${kind}:${label}`,
    ariaPressed: String(getLabels(result.reply).includes(label)),
    onclick: () => submitCorrection(result, panel, label),
  }, name, suffix);
}

function drawBars(result, panel, visibleCount, summaryKey) {
  const { reply } = result;
  const selectedLabels = getLabels(reply);
  const bars = layouts.get(panel).barLabels.map((label) => createElement("li", { className: selectedLabels.includes(label) ? "selected" : "" },
    drawLabelControl(result, panel, label, "bar"),
    createElement("progress", { value: reply.probabilities[label], ariaHidden: "true" }),
    createElement("span", {}, formatPercent(reply.probabilities[label]))));
  const collapsedBars = bars.splice(visibleCount);
  return [
    bars.length && createElement("ol", { className: "bars" }, bars),
    collapsedBars.length && createElement("details", {},
      createElement("summary", {}, `${getString(summaryKey)} (${collapsedBars.length})`),
      createElement("ol", { className: "bars scrollable" }, collapsedBars)),
  ];
}
