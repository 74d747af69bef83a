// Calls to the service. Spans are always requested in UTF-16 units, which is how JavaScript indexes strings.

import { byId } from "./dom.js";

const RETRIES_WHEN_BUSY = 3;

const key = () => byId("key").value.trim();
export const hasKey = () => key() !== "";

/** Returns a source of abort signals. Each call aborts the previous one, so a slow reply cannot overwrite a newer. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** Returns a queue: a function that starts each task only after the previous one has ended. */
export function oneAtATime() {
  let last = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

export function wait(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => reject(signal.reason);
    signal?.addEventListener("abort", stop, { once: true });
    setTimeout(() => {
      signal?.removeEventListener("abort", stop);
      resolve();
    }, milliseconds);
  });
}

/** Sends `body`, an object or a form, and retries if the service is busy. An error has `status` and `code`. */
export async function send(path, { body, signal, method = body ? "POST" : "GET", accept = "*/*" } = {}) {
  if (/[^ -~]/.test(key())) throw new Error("The API key holds a character that no key has.");
  const request = { method, signal, body, headers: { Accept: accept } };
  if (hasKey()) request.headers.Authorization = `Bearer ${key()}`;
  if (body && !(body instanceof FormData)) {
    request.headers["Content-Type"] = "application/json";
    request.body = JSON.stringify({ ...body, offsets: "utf16" });
  }
  for (let retries = 0; ; retries += 1) {
    const response = await fetch(path, request).catch((error) => {
      throw signal?.aborted ? error : new Error("The service cannot be reached. Is it running?");
    });
    if (response.ok) return response;
    const error = await refusal(response);
    signal?.throwIfAborted();
    const isBusy = response.status === 429 && !["quota_exceeded", "store_full"].includes(error.code);
    if (!isBusy || retries === RETRIES_WHEN_BUSY) throw error;
    await wait(1000 * Number(response.headers.get("Retry-After") ?? 1), signal);
  }
}

async function refusal(response) {
  const { status } = response;
  const { code, message = `it answered with status ${status}` } = (await response.json().catch(() => null))?.error ?? {};
  if (status === 401) byId("settings").open = true;
  const lead = status === 401 ? "Enter an API key above" : "The service refused this";
  return Object.assign(new Error(`${lead}: ${message}.`), { status, code });
}

export async function read(path, options = {}) {
  const reply = await (await send(path, options)).json();
  options.signal?.throwIfAborted();
  return reply;
}

export const listModels = async (signal) => (await read("v1/models", { signal })).models;

// The models get one request at a time, so that a page cannot overload a small server by itself.
const inTurn = oneAtATime();

export const call = (path, body, signal) => inTurn(() => read(path, { body, signal }));

export const picture = (path, body) => inTurn(async () => (await send(path, { body, accept: "image/svg+xml" })).blob());

/** Calls `onSentence` for each sentence as it finishes, and returns the whole translation. */
export const stream = (body, signal, onSentence) => inTurn(async () => {
  const response = await send("v1/translate/stream", { body, signal, accept: "text/event-stream" });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  let whole;
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    signal.throwIfAborted();
    if (done && whole) return whole;
    if (done) throw new Error("The connection ended before the translation did. Try again.");
    const events = (pending + value).split("\n\n");
    pending = events.pop();
    for (const event of events) {
      const [, name, json] = /^event: (\w+)\ndata: (.*)$/s.exec(event);
      const data = JSON.parse(json);
      if (name === "error") throw new Error(`The translation failed: ${data.error.message}.`);
      if (name === "done") [whole] = data.translations;
      else onSentence(data);
    }
  }
});
