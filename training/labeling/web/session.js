// Sends requests one at a time, so that an older view never replaces a newer one.
import { callApi, describeError } from "../api.js";
import { $ } from "../dom.js";

const POLL_INTERVAL_MS = 700;

export const sessionEvents = new EventTarget();
export let view = null; // the server's latest description of the page

let requestChain = Promise.resolve();
let pendingActionCount = 0;
let pollTimer;
let lastError = null;

// Resolves to whether the server accepted the action.
export async function sendAction(name, body = {}) {
  pendingActionCount++;
  const isAccepted = await enqueueRequest(name, { session: view.session, ...body });
  pendingActionCount--;
  return isAccepted;
}

// Ignored while another action is pending, because the user has not seen the next text yet.
export function sendTextAction(name, body = {}) {
  if (view.current && !pendingActionCount) sendAction(name, { id: view.current.id, ...body });
}

export const refreshView = () => enqueueRequest("view");

export function drawError() {
  $("error").hidden = !lastError || lastError.code === "locked";
  if (lastError) $("error").textContent = describeError(lastError);
}

function enqueueRequest(name, body) {
  requestChain = requestChain.then(async () => {
    try {
      view = await callApi(`feedback/${name}`, { body });
      if (body || !lastError?.isFromAction) lastError = null;
    } catch (error) {
      lastError = { ...error, isFromAction: Boolean(body) };
    }
    drawError();
    if (view) sessionEvents.dispatchEvent(new Event("change"));
    clearTimeout(pollTimer);
    if (view?.is_training || view?.is_saving) pollTimer = setTimeout(refreshView, POLL_INTERVAL_MS);
    return !lastError;
  });
  return requestChain;
}
