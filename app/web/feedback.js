// Submits and removes the correction of the text in the editor.
import { callApi, drawError } from "./api.js";
import { $, createButton, createElement, createNote } from "./dom.js";
import { getString } from "./language.js";
import { serverInfo } from "./models.js";

export const FEEDBACK_SYNC_MS = 2000; // how long a correction may take to reach every worker
const MAX_LABEL_LENGTH = 64;
const MAX_SUGGESTIONS = 3;
const MIN_NAME_SIMILARITY = 0.5;

let latestCorrection = null; // {key, id, labels, time}, which replies may not reflect yet
let pendingClass = null; // {key, label}: a new class that awaits confirmation

// Emits "change" after a correction was stored or deleted.
export const feedbackEvents = new EventTarget();

export const getLabels = ({ label, labels }) => labels ?? (label === null ? [] : [label]);

const buildRequestKey = ({ model, title, text }) => JSON.stringify([model, title, text]);

// Returns the {id, labels} of the correction of exactly this text, if it has one.
function findCorrection({ request, reply }) {
  const isRecent = performance.now() - latestCorrection?.time < FEEDBACK_SYNC_MS;
  if (isRecent && latestCorrection.key === buildRequestKey(request)) return latestCorrection;
  return reply.correction?.match === "same_text" ? { id: reply.correction.id, labels: getLabels(reply) } : null;
}

// Sets `label` for a single-label model, and toggles it for a multi-label model.
export function submitCorrection(result, panel, label, { forceSelected = false, createClass = false } = {}) {
  const { request, reply } = result;
  const { model, title, text } = request;
  const previous = findCorrection(result);
  const currentLabels = previous?.labels ?? getLabels(reply);
  const labels = reply.labels ? currentLabels.filter((other) => other !== label) : [];
  if (forceSelected || !reply.labels || !currentLabels.includes(label)) labels.push(label);
  pendingClass = null;
  return updateFeedback(panel, async () => {
    const key = buildRequestKey(request);
    try {
      const { id } = await callApi("feedback", { body: { model, title, text, labels, create_classes: createClass } });
      if (previous) await deleteFeedback(previous.id);
      latestCorrection = { key, id, labels, time: performance.now() };
    } catch (error) {
      if (error.code !== "unknown_class") throw error;
      pendingClass = { key, label };
    }
  });
}

export async function deleteFeedback(id) {
  await callApi(`feedback/${id}`, { method: "DELETE" }).catch((error) => {
    if (error.code !== "unknown_feedback") throw error;
  });
  if (latestCorrection?.id === id) latestCorrection = null;
}

async function updateFeedback(panel, sendRequests) {
  panel.busy = true;
  try {
    await sendRequests();
    panel.draw();
  } catch (error) {
    panel.node.querySelector(".error")?.remove();
    const form = panel.node.querySelector(".feedback:not(details:not([open]) *)");
    (form ?? panel.node).append(drawError(error));
  }
  if (pendingClass) panel.busy = false;
  else feedbackEvents.dispatchEvent(new Event("change"));
}

// Says that a correction decided the reply, and offers to remove it.
export function drawCorrectionMatch({ reply: { correction } }, panel) {
  if (!correction) return null;
  const onclick = () => updateFeedback(panel, () => deleteFeedback(correction.id));
  return createElement("div", { className: "row space-between callout" },
    createElement("span", { role: "status" }, getString(correction.match).replace("{id}", correction.id)),
    correction.id !== null && createButton({ onclick }, getString("removeCorrection")));
}

export function drawFeedback(result, panel) {
  if (!serverInfo.feedback) return createNote(getString("feedbackOff"), createElement("code", {}, "--feedback FILE"));
  const nameInput = createElement("input", {
    id: `${panel.node.id}-new-class`,
    placeholder: getString("newClass"),
    ariaLabel: getString("newClass"),
    autocomplete: "off",
    required: true,
    pattern: ".*\\S.*",
    maxLength: MAX_LABEL_LENGTH,
  });
  const onsubmit = async (event) => {
    event.preventDefault();
    await submitCorrection(result, panel, nameInput.value.trim(), { forceSelected: true });
    panel.node.querySelector(".confirmation")?.focus();
  };
  return createElement("div", { className: "feedback" },
    createNote(getString(result.reply.labels ? "toggleLabels" : "pickClass")),
    createElement("form", { className: "row", onsubmit }, nameInput, createElement("button", {}, getString("addClass"))),
    pendingClass?.key === buildRequestKey(result.request) && drawConfirmation(result, panel, pendingClass.label));
}

// Asks whether to create the class `label`, and offers the classes with similar names.
function drawConfirmation(result, panel, label) {
  const drawChoice = (caption, name, createClass) => createButton(
    { onclick: () => submitCorrection(result, panel, name, { forceSelected: true, createClass }) },
    caption.replace("{name}", () => name));
  const cancel = () => {
    pendingClass = null;
    panel.draw();
    $(`${panel.node.id}-new-class`).value = label;
    $(`${panel.node.id}-new-class`).focus();
  };
  const question = getString("confirmClass").replace("{name}", () => label);
  const properties = { id: `${panel.node.id}-confirmation`, className: "callout confirmation", role: "group", ariaLabel: question, tabIndex: -1 };
  return createElement("div", properties,
    createElement("p", {}, question),
    createElement("div", { className: "row" },
      findSimilarNames(label, Object.keys(result.reply.probabilities)).map((name) => drawChoice(getString("useClass"), name, false)),
      drawChoice(getString("createClass"), label, true),
      createButton({ onclick: cancel }, getString("cancel"))));
}

// Ranks `names` by the Dice coefficient of their characters and those of `label`.
function findSimilarNames(label, names) {
  const characters = new Set(label.toLowerCase());
  return names
    .map((name) => {
      const others = new Set(name.toLowerCase());
      const sharedCount = [...others].filter((character) => characters.has(character)).length;
      return { name, similarity: 2 * sharedCount / (characters.size + others.size) };
    })
    .filter(({ similarity }) => similarity >= MIN_NAME_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
}
