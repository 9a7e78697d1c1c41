// The displayed text, its class buttons, and the list of labelled texts.
import { $, createButton, createElement } from "../dom.js";
import { getString } from "../language.js";
import { drawIfChanged, getColorClass, isBackground, listClasses } from "./drawing.js";
import { sendAction, sendTextAction, view } from "./session.js";
import { formatString } from "./strings.js";

const CLASS_KEYS = "123456789abcdefghijklmnopqrtvwxyz"; // without S and U
const BACKGROUND_KEY = "0";

let selectedNames = new Set(); // in multi-label mode
let selectionKey;

export function drawTexts() {
  const { current, query } = view;
  const hasClasses = view.classes.length > 1;
  const key = JSON.stringify([current?.id, current?.labels]);
  if (key !== selectionKey) selectedNames = new Set(current?.labels);
  selectionKey = key;

  const words = view.classes.map((item) => [item.name, item.words]);
  drawIfChanged($("document"), [current, words, query], () => {
    if (hasClasses && current) {
      const title = current.title && createElement("h3", {}, highlightWords(current.title));
      return [title, createElement("p", {}, highlightWords(current.text))];
    }
    const message = !hasClasses ? "addFirstClass" : query ? "noMatchesLeft" : "noTextsLeft";
    return [createElement("p", { className: "empty" }, getString(message))];
  });
  drawIfChanged($("choices"), words, () => (hasClasses ? listClasses().map(createChoice) : []));
  drawSelection();
  $("undo").disabled = !view.can_undo;
  $("skip").disabled = $("confirm").disabled = !(current && hasClasses);
  $("confirm").hidden = !view.multi_label;
  $("matches").textContent = query && formatString("matchCount", view.match_count);
  $("end-search").hidden = !query;

  $("history-card").hidden = !view.labeled.length;
  $("history-heading").textContent = getString(query ? "matchingLabels" : "recentLabels");
  $("labels-file").textContent = formatString("storedIn", view.labels_file);
  drawIfChanged($("history"), [view.labeled, words], () => view.labeled.map(createHistoryItem));
}

export function confirmLabels() {
  const labels = view.classes.map((item) => item.name).filter((name) => selectedNames.has(name));
  sendTextAction("label", { labels });
}

function createChoice(item, index) {
  const key = isBackground(item) ? BACKGROUND_KEY : CLASS_KEYS[index];
  const button = createButton(
    { className: getColorClass(item.name), value: item.name, onclick: () => chooseClass(item) },
    key && createElement("kbd", {}, key.toUpperCase()),
    createElement("span", {}, item.name),
  );
  if (key) button.dataset.key = key;
  return button;
}

function chooseClass(item) {
  if (!view.multi_label) sendTextAction("label", { labels: [item.name] });
  else if (isBackground(item)) sendTextAction("label", { labels: [] });
  else if (!selectedNames.delete(item.name)) selectedNames.add(item.name);
  drawSelection();
}

function drawSelection() {
  for (const button of $("choices").children) {
    button.disabled = !view.current;
    button.ariaPressed = selectedNames.has(button.value);
  }
  $("confirm").lastChild.textContent = getString(selectedNames.size ? "confirmLabels" : "confirmNone");
}

// Returns the parts of `text`, with seed words and search terms in <mark> elements.
function highlightWords(text) {
  const colors = new Map([
    ...view.classes.flatMap(({ name, words }) => words.map((word) => [word.toLowerCase(), getColorClass(name)])),
    ...(view.query.toLowerCase().match(/\S+/g) ?? []).map((word) => [word, "match"]),
  ]);
  const patterns = [...colors.keys()]
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!patterns.length) return [text];
  return text
    .split(new RegExp(`(${patterns.join("|")})`, "i"))
    .map((part, index) => (index % 2 ? createElement("mark", { className: colors.get(part.toLowerCase()) }, part) : part));
}

function createHistoryItem({ id, title, text, labels }) {
  const tags = (labels.length ? labels : [getString("noLabel")]).map((name) =>
    createElement("span", { className: `tag ${getColorClass(name)}` }, name),
  );
  async function openText() {
    await sendAction("open", { id });
    $("document").focus();
  }
  const preview = createElement("span", { className: "preview", lang: "zh" }, title || text);
  return createElement("li", {}, createButton({ onclick: openText }, tags, preview));
}
