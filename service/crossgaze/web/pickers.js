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

const unique = (items) => [...new Set(items)];
const named = (codes) => codes.map((code) => [code, languageName(code)]);

export class Pickers {
  models = [];
  firstExample = "";

  /** The loaded models that translate between two languages by themselves. */
  serving(source, target) {
    return this.models.filter(({ pairs }) => pairs.some(([a, b]) => a === source && b === target));
  }

  targetsOf(source) {
    const direct = (from) => this.#pairs.filter(([a]) => a === from).map(([, b]) => b);
    const throughEnglish = direct(source).includes("en") ? direct("en") : [];
    return unique([...direct(source), ...throughEnglish]).filter((code) => code !== source);
  }

  /** Undefined where the service chooses: with detection, or by way of English. */
  get model() {
    return this.models.find(({ name }) => name === byId("model").value);
  }

  refresh() {
    const sources = unique(this.#pairs.map(([source]) => source));
    setOptions(byId("source"), [...named(sources), ["auto", "Detect"]]);
    const source = byId("source").value;
    const possible = source === "auto" ? sources : [source];
    setOptions(byId("target"), named(unique(possible.flatMap((each) => this.targetsOf(each)))));
    const models = possible.length === 1 ? this.serving(possible[0], byId("target").value) : [];
    const automatic = ["", source === "auto" ? "Automatic" : "Through English"];
    setOptions(byId("model"), models.length ? models.map(({ name }) => [name, name]) : [automatic]);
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

  get #pairs() {
    return this.models.flatMap(({ pairs }) => pairs);
  }
}
