// The title and text fields, with an undo history. The browser's history omits changes by scripts.
import { $ } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { tabStorage } from "./storage.js";

const MAX_HISTORY_LENGTH = 200;
const TYPING_PAUSE_MS = 1000; // typing with shorter pauses is one undo step
const TYPING_INPUT_TYPE = /^(insert(Composition)?Text|deleteContent)/;
const FIELDS = ["title", "text"];

const undoStack = [];
const redoStack = [];
let currentDraft = tabStorage.get("draft") ?? EXAMPLES.news;
let lastInputTime = -Infinity;
let replacesSelection = false;

// Emits "change". Its `detail` is the schedule of the analysis: "immediate", "debounced" or "none".
export const editorEvents = new EventTarget();

export const readDraft = () => ({ title: $("title").value, text: $("text").value });

export function writeDraft(draft, schedule = "immediate") {
  if (FIELDS.some((name) => draft[name] !== currentDraft[name])) pushHistory();
  applyDraft(draft, schedule);
}

function pushHistory() {
  undoStack.push(currentDraft);
  if (undoStack.length > MAX_HISTORY_LENGTH) undoStack.shift();
  redoStack.length = 0;
}

function applyDraft(draft, schedule) {
  for (const name of FIELDS) if ($(name).value !== draft[name]) replaceValue($(name), draft[name]);
  lastInputTime = -Infinity;
  emitChange(schedule);
}

// Sets the value, puts the caret after the changed range, and keeps the scroll position.
function replaceValue(field, value) {
  const { value: oldValue, scrollTop } = field;
  let suffixLength = 0;
  const maxLength = Math.min(oldValue.length, value.length);
  while (suffixLength < maxLength && oldValue.at(-1 - suffixLength) === value.at(-1 - suffixLength)) suffixLength++;
  field.value = value;
  const caretOffset = value.length - suffixLength;
  if (field === document.activeElement) field.setSelectionRange(caretOffset, caretOffset);
  field.scrollTop = scrollTop;
}

function emitChange(schedule) {
  currentDraft = readDraft();
  tabStorage.set("draft", currentDraft);
  $("undo").disabled = !undoStack.length;
  editorEvents.dispatchEvent(new CustomEvent("change", { detail: schedule }));
}

function moveInHistory(sourceStack, targetStack) {
  if (!sourceStack.length) return;
  targetStack.push(currentDraft);
  applyDraft(sourceStack.pop(), "immediate");
}

const undo = () => moveInHistory(undoStack, redoStack);
const redo = () => moveInHistory(redoStack, undoStack);

const isMostlySelected = ({ selectionStart, selectionEnd, value }) => selectionEnd - selectionStart > value.length / 2;

function handleCompositionStart({ target }) {
  replacesSelection = isMostlySelected(target);
  pushHistory();
}

function handleBeforeInput(event) {
  // An input method selects its composition text on every keystroke.
  if (!event.isComposing) replacesSelection = isMostlySelected(event.target);
  const action = { historyUndo: undo, historyRedo: redo }[event.inputType]; // from the context menu
  if (!action) return;
  event.preventDefault();
  action();
}

function handleInput({ target, inputType, isComposing, timeStamp }) {
  const isTyping = TYPING_INPUT_TYPE.test(inputType);
  const continuesStep = isTyping && !replacesSelection && timeStamp - lastInputTime < TYPING_PAUSE_MS;
  if (!continuesStep && !isComposing) pushHistory();
  lastInputTime = isTyping ? timeStamp : -Infinity;
  // When one field of an example is replaced, its other field would skew the result.
  const otherField = target.id === "text" ? "title" : "text";
  const isReplaced = target.value ? replacesSelection : target.id === "text";
  if (isReplaced && Object.values(EXAMPLES).some((example) => example[otherField] === $(otherField).value)) {
    $(otherField).value = "";
  }
  // An unfinished pinyin composition is not analyzed.
  emitChange(isComposing ? "none" : "debounced");
}

for (const name of FIELDS) {
  $(name).value = currentDraft[name];
  $(name).addEventListener("beforeinput", handleBeforeInput);
  $(name).addEventListener("input", handleInput);
  $(name).addEventListener("compositionstart", handleCompositionStart);
  $(name).addEventListener("compositionend", () => emitChange("debounced"));
}

document.addEventListener("keydown", (event) => {
  const isOtherField = event.target.matches("#key, #corrections-search, .feedback input");
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing || isOtherField) return;
  const action = { z: event.shiftKey ? redo : undo, y: event.ctrlKey && redo }[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

$("undo").onclick = undo;
$("clear").onclick = () => {
  writeDraft({ title: "", text: "" });
  $("text").focus();
};
