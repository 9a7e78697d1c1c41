// Connects the controls to the panels, and repeats the requests whenever the input changes.
import { describeError, setApiKey } from "./api.js";
import { categoryPanel, topicsPanel } from "./classes.js";
import { copyText } from "./clipboard.js";
import { drawCorrections, loadCorrections } from "./corrections.js";
import { $, createButton } from "./dom.js";
import { editorEvents, readDraft, writeDraft } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { FEEDBACK_SYNC_MS, feedbackEvents } from "./feedback.js";
import { cloudPanel, keywordsPanel } from "./keywords.js";
import { switchLanguage, translatePage } from "./language.js";
import { selectModel, selectExampleModel, loadModels, serverInfo } from "./models.js";
import { buildRequestBody, buildCurlCommand, darkMode, shouldShowTopics } from "./requests.js";
import { spellingPanel } from "./spelling.js";

const DEBOUNCE_MS = 400;
const PANELS = [categoryPanel, topicsPanel, keywordsPanel, cloudPanel, spellingPanel];

let requestController = new AbortController();
let debounceTimer;

async function analyzeDraft() {
  const signal = invalidateResults();
  if (!serverInfo) {
    try {
      await loadModels(signal);
    } catch (error) {
      if (!signal.aborted) for (const panel of PANELS) panel.show(panel === cloudPanel ? {} : { error });
      return;
    }
    drawCurl();
    loadCorrections();
  }
  $("topics-card").hidden = !shouldShowTopics();
  const { title, text } = readDraft();
  if (!(title + text).trim()) {
    for (const panel of PANELS) panel.show();
    return;
  }
  classifyDraft(signal);
  spellingPanel.load("spellcheck", buildRequestBody("spellcheck"), signal);
  const keywordsReply = await keywordsPanel.load("keywords", buildRequestBody("keywords"), signal);
  if (signal.aborted) return;
  if (keywordsReply?.keywords.length) cloudPanel.load("wordcloud", buildRequestBody("wordcloud"), signal);
  else cloudPanel.show();
}

function classifyDraft(signal) {
  const body = buildRequestBody("classify");
  categoryPanel.load("classify", body, signal);
  if (shouldShowTopics()) topicsPanel.load("classify", { ...body, model: "topics", explain: false }, signal);
  else topicsPanel.show();
}

// Marks the displayed results as stale, and aborts the pending requests.
function invalidateResults() {
  clearTimeout(debounceTimer);
  requestController.abort();
  requestController = new AbortController();
  for (const panel of PANELS) panel.busy = true;
  drawCurl();
  return requestController.signal;
}

function drawCurl() {
  $("curl").textContent = buildCurlCommand($("endpoint").value);
}

function drawPanels() {
  for (const panel of PANELS) panel.draw();
  drawCorrections();
}

editorEvents.addEventListener("change", ({ detail: schedule }) => {
  if (schedule === "immediate") return analyzeDraft();
  invalidateResults();
  if (schedule === "debounced") debounceTimer = setTimeout(analyzeDraft, DEBOUNCE_MS);
});

feedbackEvents.addEventListener("change", () => {
  const { signal } = requestController;
  classifyDraft(signal);
  setTimeout(() => signal.aborted || classifyDraft(signal), FEEDBACK_SYNC_MS);
});

for (const [name, example] of Object.entries(EXAMPLES)) {
  const onclick = () => {
    selectExampleModel(example);
    writeDraft(example);
  };
  $("examples").appendChild(createButton({ onclick })).dataset.i18n = name;
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  analyzeDraft();
  const result = $("unlock").hidden ? $("classes-card") : $("unlock");
  const isBeside = result.offsetLeft > $("form").offsetLeft;
  if (!isBeside) result.scrollIntoView();
};
$("unlock").onsubmit = async (event) => {
  event.preventDefault();
  setApiKey($("key").value.trim());
  $("key").value = "";
  const error = await loadModels().catch((failure) => failure);
  Object.assign($("error"), { hidden: !error, textContent: error ? describeError(error) : "" });
  if (error) return;
  $("examples").querySelector("button").focus();
  loadCorrections();
  analyzeDraft();
};
$("language").onclick = () => {
  switchLanguage();
  drawPanels();
};
$("model").onchange = () => {
  selectModel($("model").value);
  analyzeDraft();
};
$("thorough").onchange = analyzeDraft;
darkMode.onchange = analyzeDraft;
$("endpoint").onchange = drawCurl;
$("copy").onclick = () => copyText($("curl").textContent, $("copy"), "copy");

translatePage();
drawPanels();
analyzeDraft();
