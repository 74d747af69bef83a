// Calls to the service. Spans are always asked for in UTF-16, as JavaScript counts.

import { byId } from "./dom.js";

const key = () => byId("key").value.trim();

/** Gives a function whose every call aborts the last, so a slow reply cannot overwrite a newer. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export async function send(path, body, signal, accept = "application/json") {
  if (/[^ -~]/.test(key())) throw new Error("The API key holds a character that no key has.");
  const headers = { Accept: accept, "Content-Type": "application/json" };
  if (key()) headers.Authorization = `Bearer ${key()}`;
  const post = body && { method: "POST", body: JSON.stringify({ ...body, offsets: "utf16" }) };
  let response;
  try {
    response = await fetch(path, { ...post, headers, signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The service cannot be reached. Is it running?");
  }
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  signal?.throwIfAborted();
  const cause = reply?.error?.message ?? `it answered with status ${response.status}`;
  if (response.status !== 401) throw new Error(`The service refused this: ${cause}.`);
  byId("settings").open = true;
  throw new Error(`Enter an API key above: ${cause}.`);
}

export async function call(path, body, signal) {
  const reply = await (await send(path, body, signal)).json();
  signal?.throwIfAborted();
  return reply;
}

/** Calls `onSentence` for each sentence as it finishes, and gives the whole translation. */
export async function stream(body, signal, onSentence) {
  const response = await send("v1/translate/stream", body, signal, "text/event-stream");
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
}

/** The key stays out of the command, which is likely to be pasted somewhere. */
export function asCurl(body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(new URL("v1/translate", location.href).href)}`,
    "-H 'Content-Type: application/json'",
    ...(key() ? ['-H "Authorization: Bearer $CROSSGAZE_API_KEY"'] : []),
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}
