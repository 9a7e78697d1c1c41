// Requests to the server, the API key, and the messages for failed requests.
import { $, createElement } from "./dom.js";
import { language, getString } from "./language.js";
import { CHINESE_ERRORS, STRINGS } from "./strings.js";

const SLOW_NOTICE_MS = 3000;
const TIMEOUT_MS = 30_000;
const THOROUGH_TIMEOUT_MS = 120_000;

let apiKey = ""; // never stored or displayed
let slowRequestCount = 0;

export const hasApiKey = () => Boolean(apiKey);

export function setApiKey(value) {
  apiKey = value;
}

// Rejects with {code, message}, the format of the server's errors.
export async function callApi(path, { body, signal, method = body ? "POST" : "GET" } = {}) {
  const controller = new AbortController();
  signal?.addEventListener("abort", () => controller.abort());
  let isSlow = false;
  const timers = [
    setTimeout(() => {
      isSlow = true;
      updateSlowCount(1);
    }, SLOW_NOTICE_MS),
    setTimeout(() => controller.abort(), body?.thorough ? THOROUGH_TIMEOUT_MS : TIMEOUT_MS),
  ];
  const headers = { "Content-Type": "application/json", ...(apiKey && { Authorization: `Bearer ${apiKey}` }) };
  let response, content;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: controller.signal });
    const isJson = response.headers.get("Content-Type")?.includes("json") && response.status !== 204;
    content = await (isJson ? response.json() : response.blob());
  } catch {
    throw { code: controller.signal.aborted ? "timedOut" : "unreachable" };
  } finally {
    timers.forEach(clearTimeout);
    if (isSlow) updateSlowCount(-1);
  }
  if (response.ok) return content;
  if (response.status === 401) {
    showKeyForm();
    throw { code: apiKey ? "keyRefused" : "locked" };
  }
  // A proxy's error page does not have the API's error format.
  throw content?.error?.message ? content.error : { message: `HTTP ${response.status} ${response.statusText}` };
}

export function describeError({ code, message }) {
  if (code in STRINGS) return getString(code);
  if (language === "en") return message;
  const placeholders = { message, limit: message.match(/\d+(,\d+)*/g)?.at(-1) };
  return (CHINESE_ERRORS[code] ?? CHINESE_ERRORS.other).replace(/{(\w+)}/, (_, name) => placeholders[name]);
}

export const drawError = (error) => createElement("p", { className: "error", role: "alert" }, describeError(error));

function updateSlowCount(delta) {
  slowRequestCount += delta;
  $("notice").hidden = !slowRequestCount;
}

function showKeyForm() {
  const isNew = $("unlock").hidden;
  $("unlock").hidden = false;
  if (isNew && document.activeElement === document.body) $("key").focus();
}
