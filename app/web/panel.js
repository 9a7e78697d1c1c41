import { callApi, drawError } from "./api.js";
import { $, createNote } from "./dom.js";
import { getString } from "./language.js";

const AFFIX_LENGTH = 10; // a text that keeps this many characters at either end counts as an edit

const isEditOf = (oldText = "", text = "") =>
  text.startsWith(oldText.slice(0, AFFIX_LENGTH)) || text.endsWith(oldText.slice(-AFFIX_LENGTH));

// A part of the page that shows one reply. `view` turns {request, reply} into nodes.
export class Panel {
  #view;
  #result = {};

  constructor(id, view) {
    this.node = $(id);
    this.#view = view;
    // Ignores clicks on stale results, and the second click of a double click, whose target may have moved.
    const blockStaleClick = (event) => {
      if (!event.target.closest("button") || !(this.busy || event.detail > 1)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    this.node.addEventListener("click", blockStaleClick, { capture: true });
  }

  get busy() {
    return this.node.ariaBusy === "true";
  }

  // Not `disabled`, which would drop the focus.
  set busy(value) {
    this.node.ariaBusy = String(value);
    for (const button of this.node.querySelectorAll("button")) button.ariaDisabled = String(value);
  }

  async load(path, request, signal) {
    const result = await callApi(path, { body: request, signal }).then(
      (reply) => ({ request, reply }),
      (error) => ({ error }),
    );
    if (!signal.aborted) this.show(result);
    return result.reply;
  }

  show(result = {}) {
    const isNew = JSON.stringify(result) !== JSON.stringify(this.#result);
    if (!isEditOf(this.#result.request?.text, result.request?.text)) {
      this.node.querySelector(".scrollable")?.scrollTo(0, 0);
    }
    this.#result = result;
    if (isNew) this.draw();
    this.busy = false;
  }

  // Renders the result, preserving the open <details>, the scroll position and the focus.
  draw() {
    const findElement = (selector) => this.node.querySelector(selector);
    const isOpen = findElement("details")?.open;
    const scrollTop = findElement(".scrollable")?.scrollTop;
    const focusedElement = this.node.contains(document.activeElement) && document.activeElement;
    const focusedId = focusedElement && focusedElement.closest("[id]").id;

    this.node.replaceChildren(...this.#renderNodes().filter(Boolean));
    this.busy = this.busy;

    if (isOpen) findElement("details")?.toggleAttribute("open", true);
    if (scrollTop) findElement(".scrollable")?.scrollTo(0, scrollTop);
    if (focusedElement) ($(focusedId) ?? this.node).focus({ preventScroll: true });
    this.node.dispatchEvent(new CustomEvent("drawn", { detail: this.#result }));
  }

  #renderNodes() {
    const { reply, error } = this.#result;
    if (error) return [error.code === "locked" ? createNote(getString("locked")) : drawError(error)];
    if (reply) return this.#view(this.#result, this);
    return this.node.matches(".optional") ? [] : [createNote(getString("blank"))];
  }
}
