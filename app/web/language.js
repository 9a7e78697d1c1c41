import { $ } from "./dom.js";
import { persistentStorage } from "./storage.js";
import { STRINGS } from "./strings.js";

export let language = (persistentStorage.get("language") ?? navigator.language).startsWith("zh") ? "zh" : "en";

export const getString = (name) => STRINGS[name]?.[language === "en" ? 0 : 1] ?? name;

export function translatePage() {
  document.documentElement.lang = language === "en" ? "en" : "zh-Hans";
  for (const node of document.querySelectorAll("[data-i18n]")) node.textContent = getString(node.dataset.i18n);
  const switchProperties = language === "en" ? { textContent: "中文", lang: "zh" } : { textContent: "English", lang: "en" };
  Object.assign($("language"), switchProperties);
}

export function switchLanguage() {
  language = language === "en" ? "zh" : "en";
  persistentStorage.set("language", language);
  translatePage();
}
