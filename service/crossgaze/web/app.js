// The page's entry point. It connects the controls to the view of each mode: text, files and summary.

import { latestOnly, listModels } from "./api.js";
import { aboutChoices, asCurl, copy, showCopyable } from "./copying.js";
import { byId, say, showError } from "./dom.js";
import { FilesView } from "./files.js";
import { addLanguageSearch } from "./language_search.js";
import { Pickers } from "./pickers.js";
import { wholeText } from "./sentences.js";
import { summarizePanels } from "./settings.js";
import { addressOf, takeSharedState } from "./sharing.js";
import { SummaryView } from "./summary.js";
import { TranslationView } from "./translation.js";

const TYPING_PAUSE = 450; // ms

const nextSignal = latestOnly();
const modes = byId("form").elements.mode;
const pickers = new Pickers();
const translation = new TranslationView(pickers);
const summary = new SummaryView(pickers);
const files = new FilesView(pickers, () => {
  modes.value = "file";
  run({ sendsFiles: true });
});
let shared = takeSharedState(); // the state from a shared link, kept until the models are known
let timer;

const resultPane = () => byId(modes.value === "summary" ? "summary" : "output");

/** Marks the shown results as out of date, aborts the requests in progress, and returns the next abort signal. */
function outdate() {
  clearTimeout(timer);
  translation.outdate();
  summary.outdate();
  summarizePanels();
  for (const id of ["warnings", "status", "copied"]) byId(id).replaceChildren();
  byId("copyable").hidden = true;
  for (const id of ["output", "summary"]) byId(id).setAttribute("aria-busy", true);
  return nextSignal();
}

async function run({ sendsFiles = false } = {}) {
  const signal = outdate();
  showError(byId("error"), null);
  try {
    if (!pickers.models.length) await loadModels(signal);
    if (shared) restore();
    showMode();
    if (modes.value === "text") await translation.run(signal);
    else if (modes.value === "summary") await summary.run(signal);
    else if (sendsFiles) files.translate();
  } catch (error) {
    if (signal.aborted) return;
    showError(byId("error"), error);
    showMode();
    translation.clear();
    summary.clear();
    say(byId("status"), "");
  }
  for (const id of ["output", "summary"]) byId(id).setAttribute("aria-busy", false);
}

async function loadModels(signal) {
  pickers.models = await listModels(signal);
  pickers.refresh();
  const translates = pickers.models.some(({ sources }) => sources.length);
  const offered = { text: translates, file: translates, summary: pickers.models.some(({ summarizes }) => summarizes) };
  for (const input of modes) input.parentElement.hidden = !offered[input.value];
  if (!offered[modes.value]) modes.value = translates ? "text" : "summary";
  if (!shared) byId("text").value ||= pickers.firstExample;
  translation.outdate();
}

function restore() {
  const { mode, picked, versions } = shared;
  shared = undefined;
  if ([...modes].some((input) => input.value === mode && !input.parentElement.hidden)) modes.value = mode;
  const missing = picked.filter(([id, value]) => !pickers.pick(id, value)).map(([id, value]) => `${id} “${value}”`);
  if (missing.length) {
    showError(byId("error"), new Error(`The link asks for what is not on offer here: ${missing.join(", ")}.`));
  }
  const { target, format } = Object.fromEntries(picked);
  for (const [name, text] of versions) translation.choices.keep({ target, format }, name, text, true);
}

function showMode() {
  const mode = modes.value;
  for (const node of document.querySelectorAll("[data-modes]")) {
    node.classList.toggle("elsewhere", !node.dataset.modes.split(" ").includes(mode));
  }
  byId("run").textContent = mode === "summary" ? "Summarise" : "Translate";
  byId("text").setAttribute("aria-label", mode === "summary" ? "Text to summarise" : "Text to translate");
  if (mode === "file") files.listTypes();
}

function onTyping() {
  if (modes.value === "file") return summarizePanels();
  outdate();
  // A summary takes too long to be made again at every pause.
  if (modes.value === "summary") return say(byId("status"), "The text has changed: press Summarise.");
  timer = setTimeout(run, TYPING_PAUSE);
  return undefined;
}

function swap() {
  const { current } = translation;
  pickers.swap(current?.translation.source);
  if (current?.sentences.length) byId("text").value = wholeText(current);
  run();
}

function copyResult() {
  const text = translation.current ? wholeText(translation.current) : summary.current?.summary.text;
  if (text) copy(translation.current ? "translation" : "summary", text, resultPane);
  else say(byId("copied"), "There is nothing finished to copy yet.");
}

function copyAsCurl() {
  const [path, view] = modes.value === "summary" ? ["v1/summarize", summary] : ["v1/translate", translation];
  const { fields, note } = translation.current ? aboutChoices(translation.current) : {};
  const command = asCurl(path, { text: byId("text").value, ...view.options(), ...fields });
  const node = showCopyable(command, note);
  copy("command", command, () => node);
}

function copyLink() {
  const address = addressOf(modes.value, translation.current?.sentences);
  byId("copyable").hidden = true;
  copy("link", address, () => showCopyable(address));
}

for (const [id, act] of Object.entries({ swap, copy: copyResult, curl: copyAsCurl, share: copyLink })) {
  byId(id).addEventListener("click", () => {
    try {
      act();
    } catch (error) {
      showError(byId("error"), error);
    }
  });
}
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  run({ sendsFiles: true });
});
byId("form").addEventListener("change", ({ target }) => {
  if (["glossary", "memory"].includes(target.id)) return; // the input event has handled these already
  if (target instanceof HTMLSelectElement) pickers.refresh();
  run();
});
for (const id of ["text", "glossary", "memory"]) {
  byId(id).addEventListener("input", onTyping);
  byId(id).addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) run();
  });
}
for (const id of ["output", "summary"]) {
  byId(id).addEventListener("keydown", (event) => {
    if (event.key !== "a" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    getSelection().selectAllChildren(byId(id));
  });
}
addEventListener("hashchange", () => {
  shared = takeSharedState();
  if (shared) run();
});
addLanguageSearch();
showMode();
run();
