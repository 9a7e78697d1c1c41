// The server's models and features, and the model selector.
import { callApi } from "./api.js";
import { $, createElement } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { language } from "./language.js";
import { tabStorage } from "./storage.js";
import { LABEL_TRANSLATIONS } from "./strings.js";

export let serverInfo = null; // the reply of /models

export const findModel = (name) => serverInfo?.models.find((model) => model.name === name);

export async function loadModels(signal) {
  serverInfo = await callApi("models", { signal });
  $("model").replaceChildren(...serverInfo.models.map((model) => new Option(model.name, model.name, false, model.default)));
  selectModel(tabStorage.get("model"));
  $("thorough-option").hidden = !serverInfo.thorough;
  $("unlock").hidden = true;
}

export function selectModel(name) {
  if (!findModel(name)) return;
  $("model").value = name;
  tabStorage.set("model", name);
}

// Selects the example's model, unless the user has selected a custom model.
export function selectExampleModel(example) {
  if (Object.values(EXAMPLES).some(({ model }) => model === $("model").value)) selectModel(example.model);
}

export function drawLabel(label, model) {
  const description = findModel(model)?.descriptions?.[label];
  const translation = (language === "en" && description?.english) || LABEL_TRANSLATIONS[language].get(label);
  return translation ? [label, " ", createElement("small", {}, translation)] : [label];
}
