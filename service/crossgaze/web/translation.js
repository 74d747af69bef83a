// The Text mode: requests the translation, and passes its sentences to the panes, the heatmap and the comparison.

import { listModels, stream } from "./api.js";
import { clearConfidence, showConfidence } from "./confidence.js";
import { AttentionView } from "./attention.js";
import { compare, hideComparison, outdateComparison } from "./compare.js";
import { byId, counted, element, languageName, say, setOptions, shortened, showWarnings } from "./dom.js";
import { whileLoading } from "./loading.js";
import { Panes } from "./panes.js";
import { Choices, linksOf, sentenceNamer, sentencesOf, showText, whatDiffers } from "./sentences.js";
import { glossaryAndMemory, searchSettings } from "./settings.js";

const MOST_VERSIONS = 4;

export class TranslationView {
  current; // the translation on show, while it still fits the text and the settings
  choices = new Choices();
  #pickers;
  #chosen = { index: 0 };
  #panes = new Panes((index) => index !== this.#chosen.index && this.#choose(index));
  #attention = new AttentionView({
    onEdit: (text) => this.#use(text),
    onReply: (reply) => this.#learnFrom(reply),
  });

  constructor(pickers) {
    this.#pickers = pickers;
    byId("sentence").addEventListener("change", ({ target }) => this.#choose(Number(target.value)));
  }

  /** Returns the request's options: everything but the text that affects the translation. */
  options() {
    return { ...this.#pickers.route, format: byId("format").value, ...searchSettings(), ...glossaryAndMemory() };
  }

  /** Marks what is shown as out of date, while a new translation is on its way. */
  outdate() {
    this.current = undefined;
    this.#panes.reset();
    byId("alternatives").replaceChildren();
    clearConfidence();
    this.#attention.outdate();
    outdateComparison();
  }

  clear() {
    byId("output").replaceChildren();
    this.#attention.hide();
    hideComparison();
  }

  async run(signal) {
    const [text, options, { model }] = [byId("text").value, this.options(), this.#pickers];
    const n_best = Math.min(MOST_VERSIONS, options.beam_size ?? MOST_VERSIONS);
    const alignment = model?.attention.length !== 0;
    byId("output").lang = options.target;
    say(byId("status"), "Translating…");
    const request = stream({ text, ...options, n_best, alignment }, signal, this.#preview(text, options));
    const translation = await whileLoading(this.#pickers.needed(options), "Translating…", signal, request);
    // A model's layers and heads are known only once it has been fetched.
    const used = translation.model.split("+");
    if (this.#pickers.models.some(({ name, state }) => used.includes(name) && state !== "loaded")) {
      this.#pickers.models = await listModels(signal);
    }
    const { sentences, after } = sentencesOf(text, translation);
    for (const sentence of sentences) {
      showText(sentence, this.choices.textFor(options, sentence.name) ?? sentence.shown.text);
    }
    this.current = { text, options, n_best, translation, sentences, after };
    showWarnings(text, translation.warnings);
    setOptions(byId("sentence"), sentences.map(({ span }, at) => [at, `${at + 1}. ${shortened(text.slice(...span), 60)}`]));
    this.#draw();
    if (!sentences.length) {
      this.#attention.hide();
      hideComparison();
      return;
    }
    const kept = sentences.findIndex(({ name }) => name === this.#chosen.name);
    this.#choose(kept < 0 ? Math.min(this.#chosen.index, sentences.length - 1) : kept);
  }

  /** Returns a function that shows each streamed sentence as it arrives. */
  #preview(source, options) {
    const nameOf = sentenceNamer(source);
    let done = Infinity;
    return ({ text, source_span: [start, end] }) => {
      // The first sentence clears the pane. So does one that arrives after the sentences in its own tags' attributes.
      if (start < done) {
        byId("output").replaceChildren();
        done = 0;
      }
      byId("output").append(source.slice(done, start), this.choices.textFor(options, nameOf([start, end])) ?? text);
      done = end;
    };
  }

  #draw() {
    const { text, translation, sentences } = this.current;
    this.#panes.show(text, this.current, translation.warnings);
    this.#panes.markChosen(this.#chosen.index);
    const from = languageName(translation.source);
    const models = translation.model.split("+");
    const by = models.length > 1 ? `through English, by ${models.join(" and ")}` : `by ${translation.model}`;
    const edits = sentences.filter(({ shown }) => shown.isEdit).length;
    const edited = edits ? `, with ${counted(edits, "sentence")} edited` : "";
    const doubts = byId("output").querySelector(".doubtful") ? " It was unsure of the dotted words." : "";
    const unchanged = translation.source === translation.target ? `This is ${from} already.` : "";
    say(byId("status"), sentences.length ? `From ${from}, ${by}${edited}.${doubts}` : unchanged);
  }

  get #sentence() {
    return this.current.sentences[this.#chosen.index];
  }

  /** The request about the chosen sentence. It has the whole text, since markup cut in parts parses differently. */
  get #sentenceRequest() {
    const { text, options, n_best, translation: { source, model } } = this.current;
    return { text, ...options, n_best, source, model, sentence: this.#sentence.span };
  }

  #choose(index) {
    if (!this.current) return;
    this.#chosen = { index, name: this.current.sentences[index].name };
    byId("sentence").value = index;
    this.#panes.markChosen(index);
    this.#showVersion();
    compare(this.#pickers, this.#sentenceRequest);
  }

  #showVersion() {
    const { name, versions, shown } = this.#sentence;
    const { target, model } = this.current.translation;
    const buttons = versions.map((version) => element("button", {
      type: "button",
      dir: "auto",
      title: version.text,
      "aria-pressed": version === shown,
      onclick: () => {
        this.#use(version.text);
        byId("alternatives").querySelector('[aria-pressed="true"]').focus();
      },
    }, element("span", { lang: target }, whatDiffers(version.text, versions[0].text)),
    element("small", {}, version.isEdit ? "edited" : version.score.toFixed(2))));
    byId("alternatives").replaceChildren(...(buttons.length > 1 ? ["Alternatives:", ...buttons] : []));
    const label = this.current.sentences.length > 1 ? `Confidence in sentence ${this.#chosen.index + 1}` : "Confidence";
    showConfidence(shown, this.current.translation, label);
    const served = this.#pickers.models.find((each) => each.name === model);
    this.#attention.show(served, this.#sentenceRequest, name, shown.text);
  }

  #use(text) {
    if (!this.current) return;
    const [sentence, { options }] = [this.#sentence, this.current];
    showText(sentence, text);
    if (sentence.shown === sentence.versions[0]) this.choices.forget(options, sentence.name);
    else this.choices.keep(options, sentence.name, text, sentence.shown.isEdit);
    byId("copyable").hidden = true;
    this.#draw();
    this.#showVersion();
  }

  #learnFrom(reply) {
    const { shown } = this.#sentence;
    if (shown.links || !reply.aligned) return;
    shown.links = linksOf(this.current.text, reply);
    this.#draw();
  }
}
