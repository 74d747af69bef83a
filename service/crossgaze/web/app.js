// Joins the parts of the page: a request goes out, and its sentences feed the other views.

import { asCurl, call, latestOnly, stream } from "./api.js";
import { AttentionView } from "./attention.js";
import { compare, hideComparison } from "./compare.js";
import { byId, element, languageName, setOptions, showError } from "./dom.js";
import { Panes, sentencesOf, whatDiffers } from "./panes.js";
import { Pickers } from "./pickers.js";

const TYPING_PAUSE = 450; // ms
const LOADING_POLL = 500; // ms
// Beyond this, every token's attention would be a heavy reply for the sake of dotted lines.
const MOST_CHARACTERS_WITH_TOKENS = 4000;

const nextSignal = latestOnly();
const pickers = new Pickers();
const attentionView = new AttentionView();
const panes = new Panes((index) => index !== current?.chosen && choose(index));
let current; // the translation on show, while it still fits the text
let timer;

function request() {
  const { model } = pickers;
  const body = {};
  for (const name of ["text", "source", "target", "format"]) body[name] = byId(name).value;
  for (const name of ["beam_size", "length_penalty", "coverage_penalty", "max_tokens"]) {
    if (byId(name).value !== "") body[name] = byId(name).valueAsNumber;
  }
  body.n_best = Math.min(4, body.beam_size ?? model?.search_defaults.beam_size ?? 4);
  body.alignment = model?.attention.length !== 0;
  if (model) body.model = model.name;
  if (model && body.alignment) body.attention = body.text.length <= MOST_CHARACTERS_WITH_TOKENS;
  return body;
}

/** Whatever is on show or on its way no longer counts. */
function invalidate() {
  clearTimeout(timer);
  current = undefined;
  panes.reset();
  for (const id of ["warnings", "alternatives"]) byId(id).replaceChildren();
  byId("command").hidden = true;
  byId("output").setAttribute("aria-busy", true);
  return nextSignal();
}

async function translate() {
  const signal = invalidate();
  const output = byId("output");
  showError(byId("error"), null);
  byId("status").textContent = "Translating…";
  let stopWatching;
  try {
    if (!pickers.models.length) await loadModels(signal);
    const body = request();
    let done;
    output.lang = body.target;
    stopWatching = watchLoading(body, signal);
    const translation = await stream(body, signal, ({ text, source_span: [start, end] }) => {
      if (done === undefined) output.replaceChildren();
      output.append(body.text.slice(done ?? 0, start), text);
      done = end;
    });
    stopWatching();
    // A model's layers and heads are known only once it has been fetched.
    const used = translation.model.split("+");
    if (pickers.models.some(({ name, state }) => used.includes(name) && state !== "loaded")) {
      pickers.models = await listModels(signal);
    }
    current = { text: body.text, translation, signal, ...sentencesOf(translation) };
    showTranslation();
  } catch (error) {
    stopWatching?.();
    if (signal.aborted) return;
    showError(byId("error"), error);
    output.replaceChildren();
    byId("status").textContent = "";
    choose(0);
  }
  output.setAttribute("aria-busy", false);
}

const listModels = async (signal) => (await call("v1/models", null, signal)).models;

/** Names the models that a request waits for, until the function that it gives is called. */
function watchLoading(body, signal) {
  const needed = pickers.needed(body).map(({ name }) => name);
  let isWatching = pickers.models.some(({ state }) => state !== "loaded");
  const look = async () => {
    const models = isWatching && !signal.aborted ? await listModels(signal).catch(() => null) : null;
    if (!models || !isWatching) return;
    const names = models.filter(({ name, state }) => state === "loading" && needed.includes(name)).map(({ name }) => name);
    const loading = `Loading ${names.join(" and ")}… A model's first use downloads it, which can take minutes.`;
    const status = names.length ? loading : "Translating…";
    if (byId("status").textContent !== status) byId("status").textContent = status;
    setTimeout(look, LOADING_POLL);
  };
  setTimeout(look, LOADING_POLL);
  return () => (isWatching = false);
}

async function loadModels(signal) {
  pickers.models = await listModels(signal);
  if (!pickers.models.some(({ sources }) => sources.length)) {
    pickers.models = [];
    throw new Error("No model here translates. For summaries, see the API reference.");
  }
  pickers.refresh();
  if (byId("text").value) return;
  byId("text").value = pickers.firstExample;
  panes.reset();
}

function showTranslation() {
  const { text, translation, sentences } = current;
  panes.show(text, current, translation.warnings);
  const warnings = translation.warnings.map(({ message, source_span: [start, end] }) => {
    const part = text.slice(start, Math.min(end, start + 60)) + (end > start + 60 ? "…" : "");
    return element("li", {}, `⚠ “${part}”: ${message}.`);
  });
  byId("warnings").replaceChildren(...warnings);
  const from = languageName(translation.source);
  const doubts = byId("output").querySelector(".doubtful") ? " It was unsure of the dotted words." : "";
  const unchanged = translation.source === translation.target ? `This is ${from} already.` : "";
  byId("status").textContent = sentences.length ? `From ${from}, by ${translation.model}.${doubts}` : unchanged;
  const options = sentences.map(({ span }, at) => [at, `${at + 1}. ${text.slice(...span).slice(0, 60)}`]);
  setOptions(byId("sentence"), options);
  choose(0);
}

function choose(index) {
  const sentence = current?.sentences[index];
  if (!sentence) {
    attentionView.hide();
    hideComparison();
    return;
  }
  current.chosen = index;
  byId("sentence").value = index;
  panes.markChosen(index);
  const { source, target, model } = current.translation;
  const fields = { text: current.text.slice(...sentence.span), source, target };
  const served = pickers.models.find(({ name }) => name === model);
  const buttons = sentence.versions.map((version) => element("button", {
    type: "button",
    dir: "auto",
    title: version.text,
    "aria-pressed": version === sentence.shown,
    onclick: () => useVersion(index, version, served, fields),
  }, element("span", { lang: target }, whatDiffers(version.text, sentence.versions[0].text)), element("small", {}, version.score.toFixed(2))));
  byId("alternatives").replaceChildren(...(buttons.length > 1 ? ["Alternatives:", ...buttons] : []));
  attentionView.show(served, { ...fields, model }, sentence.shown.text, sentence.shown === sentence.versions[0]);
  compare(pickers, fields);
}

async function useVersion(index, version, model, { text, ...languages }) {
  const { signal, sentences } = current;
  const redraw = () => {
    panes.show(current.text, current, current.translation.warnings);
    panes.markChosen(current.chosen);
  };
  sentences[index].shown = version;
  redraw();
  choose(index);
  byId("alternatives").querySelector('[aria-pressed="true"]').focus();
  if (version.links || !model?.attention.length) return;
  try {
    const body = { ...languages, model: model.name, pairs: [{ text, translation: version.text }] };
    const [{ alignment }] = (await call("v1/align", body, signal)).results;
    const [start] = sentences[index].span;
    version.links = alignment.map(({ source, target }) => ({ source: source.map((at) => at + start), target }));
    redraw();
  } catch (error) {
    showError(byId("error"), error);
  }
}

async function copyAsCurl() {
  const command = asCurl(request());
  byId("command").textContent = command;
  byId("command").hidden = false;
  try {
    await navigator.clipboard.writeText(command);
    byId("status").textContent = "The command is on the clipboard.";
  } catch {
    // Browsers keep the clipboard from pages that are neither local nor on HTTPS.
    getSelection().selectAllChildren(byId("command"));
    byId("status").textContent = "The command is selected above: copy it from there.";
  }
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  translate();
});
byId("form").addEventListener("change", () => {
  if (pickers.models.length) pickers.refresh();
  byId("form").requestSubmit();
});
byId("text").addEventListener("input", () => {
  invalidate();
  timer = setTimeout(translate, TYPING_PAUSE);
});
byId("text").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) translate();
});
byId("sentence").addEventListener("change", ({ target }) => choose(Number(target.value)));
byId("curl").addEventListener("click", copyAsCurl);
translate();
