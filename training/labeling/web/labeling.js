// Connects the controls and the keys to the session.
import { setApiKey } from "../api.js";
import { $, createElement } from "../dom.js";
import { getString, switchLanguage, translatePage } from "../language.js";
import { drawClasses } from "./classes.js";
import { BACKGROUND_NAME, drawIfChanged } from "./drawing.js";
import { drawError, refreshView, sendAction, sendTextAction, sessionEvents, view } from "./session.js";
import { formatString } from "./strings.js";
import { confirmLabels, drawTexts } from "./texts.js";

function drawPage() {
  for (const input of document.querySelectorAll("[data-placeholder]")) {
    input.placeholder = input.ariaLabel = getString(input.dataset.placeholder);
  }
  $("save").textContent = getString(view?.is_saving ? "savingModel" : "saveModel");
  if (!view) return;
  if ($("workspace").hidden) {
    $("workspace").hidden = false;
    $("unlock").hidden = true;
    $("query").value = view.query;
    if (view.classes.length < 2) $("class-names").focus();
  }
  $("workspace").classList.toggle("needs-classes", view.classes.length < 2);
  $("progress").textContent = formatString("progress", view.label_count, view.text_count);
  $("save").disabled = view.is_saving || view.classes.length < 2;
  const error = view.save_error ?? view.training_error;
  $("training-error").hidden = !error;
  $("training-error").textContent = error;
  drawSavedModel();
  drawTexts();
  drawClasses();
}

function drawSavedModel() {
  const { saved_label_count: labelCount, is_saved: isSaved } = view;
  $("saved").hidden = labelCount === null;
  if (labelCount === null) return;
  drawIfChanged($("saved"), [labelCount, isSaved], () => [
    formatString(isSaved ? "modelSaved" : "modelOutdated", labelCount),
    isSaved && createElement("code", {}, view.serve_command),
  ]);
}

function handleKey(event) {
  if (!view || event.isComposing || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "escape") {
    if (view.query && !event.target.closest("#class-card")) searchTexts("");
    event.target.blur();
    return;
  }
  // A held key would label texts that nobody has read.
  if (event.repeat || event.target.matches("input")) return;
  const hasModifier = event.ctrlKey || event.metaKey;
  const target = hasModifier ? key === "z" && !event.shiftKey && $("undo") : findKeyTarget(key, event.target);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.select();
  else target.click();
}

function findKeyTarget(key, focused) {
  if (key === "enter") return view.multi_label && !focused.matches("button") && $("confirm");
  const control = new Map([["u", "undo"], ["s", "skip"], ["/", "query"]]).get(key);
  return control ? $(control) : [...$("choices").children].find((button) => button.dataset.key === key);
}

function searchTexts(query) {
  $("query").value = query;
  $("query").blur();
  return sendAction("search", { query });
}

async function addClasses() {
  const names = $("class-names").value.split(/[,，、;；]|(?<=\p{sc=Han})\s+(?=\p{sc=Han})/u);
  const remaining = names.map((name) => name.trim()).filter(Boolean);
  while (remaining.length && (await sendAction("add-class", { name: remaining[0] }))) remaining.shift();
  $("class-names").value = remaining.join(", ");
  if (!remaining.length) $("class-names").blur();
}

function handleSubmit(formId, listener) {
  $(formId).addEventListener("submit", (event) => {
    event.preventDefault();
    listener();
  });
}

handleSubmit("search", () => searchTexts($("query").value));
handleSubmit("add-class", addClasses);
handleSubmit("unlock", async () => {
  setApiKey($("key").value.trim());
  $("key").value = "";
  $("unlock").hidden = await refreshView();
});
$("end-search").addEventListener("click", () => searchTexts(""));
$("undo").addEventListener("click", () => sendAction("undo"));
$("skip").addEventListener("click", () => sendTextAction("skip"));
$("confirm").addEventListener("click", confirmLabels);
$("add-background").addEventListener("click", () => sendAction("add-class", { name: BACKGROUND_NAME }));
$("save").addEventListener("click", async () => {
  if (await sendAction("save")) $("status").scrollIntoView({ block: "nearest" });
});
$("language").addEventListener("click", () => {
  switchLanguage();
  drawError();
  drawPage();
});
// A clicked button gives up the focus, so that Enter confirms instead of repeating the click.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
document.addEventListener("keydown", handleKey);
sessionEvents.addEventListener("change", drawPage);

// The command prints a link with the key that it generated. A fragment is never sent to a server.
setApiKey(new URLSearchParams(location.hash.slice(1)).get("key") ?? "");
translatePage();
drawPage();
refreshView();
