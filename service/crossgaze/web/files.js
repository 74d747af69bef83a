// The Files mode: a row for each dropped file, with its progress, its warnings and its download button.

import { read } from "./api.js";
import { deleteJob, translateFile } from "./documents.js";
import { byId, counted, element, languageName, save, say, showError } from "./dom.js";
import { glossaryAndMemory, searchSettings } from "./settings.js";

const MOST_WARNINGS_OPEN = 5;
const TABLE = /\.(csv|tsv|xlsx)$/i;
const STATES = {
  queued: "Waiting for its turn…",
  sending: "Sending…",
  translating: "Translating…",
  unreachable: "The service does not answer. Trying again…",
};

export class FilesView {
  #pickers;
  #last = [];

  /** `onFiles` is called when files are chosen or dropped. It should show this view and call `translate`. */
  constructor(pickers, onFiles) {
    this.#pickers = pickers;
    const take = (files) => {
      if (!files.length) return;
      this.#last = [...files];
      onFiles();
    };
    byId("file").addEventListener("change", ({ target }) => {
      take(target.files);
      target.value = ""; // so that the same file can be chosen again
    });
    for (const type of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", type === "dragover");
        if (type === "drop") take(event.dataTransfer.files);
      });
    }
  }

  async listTypes() {
    if (byId("file").accept) return;
    // Without the list, the service still names what it takes when it refuses a file.
    const { supportedFilesFormat: suffixes = [] } = await read("frontend/settings").catch(() => ({}));
    byId("file").accept = suffixes.join(",");
    byId("file-types").textContent = suffixes.join(" ");
  }

  /** Translates the files that were given last, with the current settings. */
  translate() {
    const options = { ...this.#pickers.route, ...searchSettings(), ...glossaryAndMemory() };
    const columns = byId("columns").value.split(",").map((each) => each.trim()).filter(Boolean);
    if (!this.#last.length) say(byId("status"), "Choose a file, or drop one.");
    byId("jobs").prepend(...this.#last.map((file) => row(file, TABLE.test(file.name) ? { ...options, columns } : options)));
  }
}

function row(file, fields) {
  const stopping = new AbortController();
  let job;
  const progress = element("progress", { max: 1, "aria-label": `Progress of ${file.name}` });
  const status = element("p", { class: "hint", role: "status" }, STATES.queued);
  const problem = element("p", { class: "error", role: "alert", hidden: "" });
  const remove = element("button", { type: "button", "aria-label": `Cancel ${file.name}`, onclick: discard }, "Cancel");
  const title = element("strong", { class: "grow" }, element("bdi", {}, file.name), ` → ${languageName(fields.target)}`);
  const item = element("li", {}, element("div", { class: "toolbar" }, title, remove), progress, status, problem);

  async function discard() {
    stopping.abort();
    try {
      if (job?.id) await deleteJob(job);
    } catch (error) {
      showError(problem, error);
      return;
    }
    item.remove();
    byId("file").focus();
  }

  function onChange(changed) {
    job = changed;
    if (job.progress === undefined) progress.removeAttribute("value");
    else progress.value = job.progress;
    if (job.status in STATES) say(status, STATES[job.status]);
  }

  function finish({ name, source, warnings, warning_count: count, expires_at: expiry, content }) {
    const onclick = () => content().then((blob) => {
      showError(problem, null);
      save(blob, name);
    }, (error) => showError(problem, error));
    remove.before(element("button", { type: "button", class: "primary", "aria-label": `Download ${name}`, onclick }, "Download"));
    const from = source ? ` from ${languageName(source)}` : "";
    const until = expiry ? ` The service keeps it until ${new Date(expiry).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })}.` : "";
    say(status, `Translated${from}, with ${count ? counted(count, "warning") : "no warnings"}.${until}`);
    if (count) item.append(warningList(warnings, count));
  }

  translateFile(file, fields, stopping.signal, onChange)
    .then(finish, (error) => {
      say(status, "");
      showError(problem, error);
    })
    .finally(() => {
      progress.remove();
      remove.textContent = "Remove";
      remove.setAttribute("aria-label", `Remove ${file.name}`);
    });
  return item;
}

function warningList(warnings, count) {
  const items = warnings.map(({ line, message }) => element("li", {}, `⚠ ${line ? `Line ${line}: ` : ""}${message}.`));
  const title = count > warnings.length ? `The first ${warnings.length} of ${count} warnings` : "Warnings";
  const list = element("ul", { class: "warnings", tabindex: 0, "aria-label": title }, items);
  return element("details", count <= MOST_WARNINGS_OPEN ? { open: "" } : {}, element("summary", {}, title), list);
}
