// Sends a file to the service: as a job that is polled or, if the store is unavailable, in a single request.

import { oneAtATime, read, send, wait } from "./api.js";

const FIRST_POLL = 100; // ms; the pause doubles up to SLOWEST_POLL
const SLOWEST_POLL = 1000;

const inTurn = oneAtATime();

function formOf(file, fields) {
  const form = new FormData();
  form.append("file", file);
  for (const [name, value] of Object.entries(fields)) {
    // A list of names is sent as several fields, and a memory as one.
    for (const each of name === "memory" ? [value] : [value].flat()) form.append(name, typeof each === "object" ? JSON.stringify(each) : each);
  }
  return form;
}

const addressOf = ({ id }) => `v1/documents/${encodeURIComponent(id)}`;

export async function deleteJob(job) {
  await send(addressOf(job), { method: "DELETE" }).catch((error) => {
    if (error.status !== 404) throw error; // it has expired
  });
}

/** Returns the finished job, whose `content()` fetches its file. `onChange` is called with each state before that. */
export async function translateFile(file, fields, signal, onChange) {
  const body = formOf(file, fields);
  let job = await inTurn(async () => {
    signal.throwIfAborted();
    onChange({ status: "sending" });
    try {
      // The upload is never aborted, since only its reply names the job that a cancellation must delete.
      return await read("v1/documents", { body });
    } catch (error) {
      if (error.code !== "store_unavailable") throw error;
      onChange({ status: "translating" });
      return translateAtOnce(body, signal);
    }
  });
  if (!job.id) return job;
  if (signal.aborted) await deleteJob(job);
  signal.throwIfAborted();
  onChange(job);
  for (let pause = FIRST_POLL; !["done", "error"].includes(job.status); pause = Math.min(2 * pause, SLOWEST_POLL)) {
    await wait(pause, signal);
    try {
      job = await read(addressOf(job), { signal });
      onChange(job);
    } catch (error) {
      if (signal.aborted || (error.status < 500 && error.status !== 429)) throw error;
      onChange({ ...job, status: "unreachable" }); // a job outlives a restart of the service
    }
  }
  if (job.status === "error") throw new Error(`The translation failed: ${job.error.message}.`);
  return { ...job, content: async () => (await send(`${addressOf(job)}/file`)).blob() };
}

async function translateAtOnce(body, signal) {
  const response = await send("v1/translate/file", { body, signal });
  const content = await response.blob();
  const { count, warnings } = JSON.parse(response.headers.get("X-Crossgaze-Warnings"));
  const [, plain, exact] = /filename="([^"]*)"(?:; filename\*=UTF-8''(.*))?/.exec(response.headers.get("Content-Disposition"));
  return { name: exact ? decodeURIComponent(exact) : plain, warnings, warning_count: count, content: async () => content };
}
