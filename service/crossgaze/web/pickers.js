// The language and model pickers, and the examples that suit them.

import { byId, element, languageName, setOptions } from "./dom.js";

const EXAMPLES = {
  en: [
    ["Word order", "I think that Tom will buy a new car tomorrow. He has read the red book."],
    ["Everyday", "My sister likes to read books in the library."],
    ["Placeholders", "{name} sent you %d new messages from Łódź. See https://example.org/inbox 🎉"],
    ["HTML", 'Press the <b>green</b> button to start the <a href="/m">machine</a>.', "html"],
    ["Markdown", "# The garden\n\n- Read the [manual](docs.md) **before** you start.", "markdown"],
  ],
  de: [["Example", "Ich glaube, dass er morgen ein neues Buch kaufen wird."]],
  es: [["Example", "Creo que mañana comprará un libro nuevo."]],
  fr: [["Example", "Je pense qu'il achètera un nouveau livre demain."]],
  it: [["Example", "Penso che domani comprerà un libro nuovo."]],
  ja: [["Example", "彼は明日新しい本を買うと思います。"]],
  ru: [["Example", "Я думаю, что завтра он купит новую книгу."]],
  zh: [["Example", "我想他明天会买一本新书。"]],
};

// Past this many pairs, a many-to-many model lists only those with English.
const MOST_PAIRS_LISTED = 1000;

// A shorter list is quicker to read than to search.
const MOST_LANGUAGES_UNSEARCHED = 8;

const unique = (items) => [...new Set(items)];
const named = (codes) => codes.map((code) => [code, languageName(code)]);
const byName = (a, b) => a[1].localeCompare(b[1]);

function directTargets({ pairs, sources, targets }, source) {
  if (!sources.includes(source)) return [];
  if (sources.length * targets.length > MOST_PAIRS_LISTED) return targets.filter((code) => code !== source);
  return pairs.filter(([from]) => from === source).map(([, to]) => to);
}

/** Lists the languages by name. It keeps the selection if it can, and otherwise selects the first of `codes`. */
function offer(select, codes, ...more) {
  const chosen = [...codes, ...more.map(([value]) => value)].includes(select.value) ? select.value : codes[0];
  setOptions(select, [...named(codes).sort(byName), ...more]);
  if (chosen) select.value = chosen;
}

export class Pickers {
  models = [];
  firstExample = "";

  /** The models that translate between two languages directly, without a pivot through English. */
  serving(source, target) {
    return this.models.filter((model) => directTargets(model, source).includes(target));
  }

  /** The models that a request may use. If the source language is to be detected, that is all of them. */
  needed({ model, source, target }) {
    if (model) return this.models.filter(({ name }) => name === model);
    if (source === "auto") return this.models;
    return [...this.serving(source, "en"), ...this.serving("en", target)];
  }

  targetsOf(source) {
    const direct = (from) => this.models.flatMap((model) => directTargets(model, from));
    const throughEnglish = direct(source).includes("en") ? direct("en") : [];
    return unique([...direct(source), ...throughEnglish]).filter((code) => code !== source);
  }

  /** The selected model. It is undefined where the service chooses: with detection, or with a pivot through English. */
  get model() {
    return this.models.find(({ name }) => name === byId("model").value);
  }

  /** The fields of a request that choose its languages and its model. */
  get route() {
    return { source: byId("source").value, target: byId("target").value, ...(this.model && { model: this.model.name }) };
  }

  /** Selects `value` in the picker `id`. Returns false if it is not among the options. */
  pick(id, value) {
    if (![...byId(id).options].some((option) => option.value === value)) return false;
    byId(id).value = value;
    this.refresh();
    return true;
  }

  /** `detected` is the language that the text turned out to be in. */
  swap(detected) {
    const { source, target } = this.route;
    const back = source === "auto" ? detected : source;
    if (!back) throw new Error("Choose the language to translate from, and then swap.");
    if (!this.targetsOf(target).includes(back)) {
      throw new Error(`No model here translates from ${languageName(target)} to ${languageName(back)}.`);
    }
    this.pick("source", target);
    this.pick("target", back);
  }

  refresh() {
    const sources = unique(this.models.flatMap((model) => model.sources));
    offer(byId("source"), sources, ["auto", "Detect"]);
    const source = byId("source").value;
    const possible = source === "auto" ? sources : [source];
    offer(byId("target"), unique(possible.flatMap((each) => this.targetsOf(each))));
    const models = possible.length === 1 ? this.serving(possible[0], byId("target").value) : [];
    const automatic = ["", source === "auto" ? "Automatic" : "Through English"];
    setOptions(byId("model"), models.length ? models.map(({ name }) => [name, name]) : [automatic]);
    for (const id of ["source", "target"]) byId(`find-${id}`).hidden = byId(id).length <= MOST_LANGUAGES_UNSEARCHED;
    const examples = possible.flatMap((code) => EXAMPLES[code.split("-")[0]] ?? []);
    this.firstExample = examples[0]?.[1] ?? "";
    const buttons = examples.map(([label, text, format = "text"]) => {
      const fits = format === "text" || this.model?.attention.length !== 0;
      const onclick = () => {
        byId("format").value = format;
        byId("text").value = text;
        byId("form").requestSubmit();
      };
      return fits ? [element("button", { type: "button", onclick }, label)] : [];
    });
    byId("examples").replaceChildren(...(buttons.length ? ["Try:"] : []), ...buttons.flat());
  }
}
