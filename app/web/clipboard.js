import { createElement } from "./dom.js";
import { getString } from "./language.js";

const STATUS_DURATION_MS = 2000;

// Copies `text`. `button` shows the outcome, and then the string `captionKey` again.
export async function copyText(text, button, captionKey) {
  const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false) || copyBySelection(text);
  button.textContent = getString(isCopied ? "copied" : "notCopied");
  setTimeout(() => button.replaceChildren(getString(captionKey)), STATUS_DURATION_MS);
}

// navigator.clipboard is undefined on plain HTTP, except on localhost.
function copyBySelection(text) {
  const focusedElement = document.activeElement;
  const textarea = createElement("textarea", { className: "visually-hidden", value: text, readOnly: true });
  document.body.append(textarea);
  textarea.select();
  const isCopied = document.execCommand("copy");
  textarea.remove();
  focusedElement.focus({ preventScroll: true });
  return isCopied;
}
