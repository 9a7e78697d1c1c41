// Builds the request body of each endpoint, and the equivalent curl command.
import { hasApiKey } from "./api.js";
import { $ } from "./dom.js";
import { readDraft } from "./editor.js";
import { findModel } from "./models.js";

export const darkMode = matchMedia("(prefers-color-scheme: dark)");

export const shouldShowTopics = () => Boolean(findModel("topics")) && $("model").value !== "topics";

export function buildRequestBody(path) {
  const { title, text } = readDraft();
  const item = { title: title || undefined, text };
  const model = $("model").value || undefined;
  return {
    classify: { ...item, model, explain: true },
    keywords: item,
    spellcheck: { ...item, thorough: $("thorough").checked || undefined },
    wordcloud: { ...item, width: 1000, height: 500, dark: darkMode.matches || undefined },
    analyze: { items: [item], models: model && (shouldShowTopics() ? [model, "topics"] : [model]), spellcheck: true },
  }[path];
}

// The body goes on standard input, because an argument holds only some 40,000 Chinese characters.
export function buildCurlCommand(path) {
  const url = new URL(path, location.href).href.replaceAll("'", "%27");
  const command = [
    // Print the body of an error reply, but never save it as cloud.png.
    `curl -sS ${path === "wordcloud" ? "--fail -o cloud.png" : "--fail-with-body"} '${url}'`,
    hasApiKey() && '-H "Authorization: Bearer $NEWSBAYES_API_KEY"',
    "-H 'Content-Type: application/json' -d @- <<'JSON'",
  ];
  return [command.filter(Boolean).join(" \\\n  "), JSON.stringify(buildRequestBody(path)), "JSON\n"].join("\n");
}
