// Says which models a request is waiting for.

import { listModels, wait } from "./api.js";
import { byId, say } from "./dom.js";

const POLL = 500; // ms

/** Awaits `request`. Meanwhile the status line names any of the `needed` models that are still loading. */
export async function whileLoading(needed, usualStatus, signal, request) {
  const ended = new AbortController();
  const watching = AbortSignal.any([signal, ended.signal]);
  const watch = async () => {
    for (;;) {
      await wait(POLL, watching);
      const names = (await listModels(watching))
        .filter(({ name, state }) => state === "loading" && needed.some((each) => each.name === name))
        .map(({ name }) => name);
      const loading = `Loading ${names.join(" and ")}… A model's first use downloads it, which can take minutes.`;
      say(byId("status"), names.length ? loading : usualStatus);
    }
  };
  // If the service fails, the request itself will say so.
  if (needed.some(({ state }) => state !== "loaded")) watch().catch(() => {});
  try {
    return await request;
  } finally {
    ended.abort();
  }
}
