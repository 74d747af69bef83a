// The Summary mode. Pointing at a sentence of the summary highlights the source sentences that it rests on.

import { call } from "./api.js";
import { byId, element, rovingTabindex, say, shortened, showWarnings } from "./dom.js";
import { whileLoading } from "./loading.js";
import { searchSettings } from "./settings.js";

export class SummaryView {
  current; // the summary on show, while it still fits the text
  #pickers;

  constructor(pickers) {
    this.#pickers = pickers;
    rovingTabindex(byId("summary"), ".sentence");
  }

  options() {
    return searchSettings(["beam_size", "max_tokens"]);
  }

  outdate() {
    this.current = undefined;
    byId("sources").textContent = "";
  }

  clear() {
    byId("summary").replaceChildren();
  }

  async run(signal) {
    const [text, options] = [byId("text").value, this.options()];
    if (!text.trim()) {
      this.clear();
      say(byId("status"), "Type or paste an English text.");
      return;
    }
    say(byId("status"), "Summarising…");
    const needed = this.#pickers.models.filter(({ summarizes }) => summarizes);
    const request = call("v1/summarize", { text, ...options }, signal);
    const [summary] = (await whileLoading(needed, "Summarising…", signal, request)).summaries;
    this.current = { text, summary };
    showWarnings(text, summary.warnings);
    say(byId("status"), `Summarised by ${summary.model}, which may say what the text does not. Point at a sentence for its sources.`);
    let done = 0;
    const nodes = summary.sentences.flatMap(({ target_span: [start, end], sources }, at) => {
      const light = ({ target }) => this.#light(target, sources);
      const before = summary.text.slice(done, start);
      done = end;
      const attributes = { class: "sentence", tabindex: at ? -1 : 0, onpointerover: light, onfocus: light };
      return [before, element("span", attributes, summary.text.slice(start, end))];
    });
    byId("summary").replaceChildren(...nodes, summary.text.slice(done));
    this.#light(byId("summary").querySelector(".sentence"), summary.sentences[0]?.sources ?? []);
  }

  #light(sentence, sources) {
    if (!this.current) return;
    const { text } = this.current;
    for (const node of byId("summary").children) node.classList.toggle("lit", node === sentence);
    let done = 0;
    const nodes = sources.toSorted((a, b) => a.span[0] - b.span[0]).flatMap(({ span: [start, end], weight }) => {
      const before = text.slice(done, start);
      done = end;
      const node = element("span", { class: "source lit" }, text.slice(start, end));
      node.style.setProperty("--share", weight / sources[0].weight);
      return [before, node];
    });
    byId("mirror").replaceChildren(...nodes, `${text.slice(done)}\n`);
    const shares = sources.map(({ span, weight }) => `“${shortened(text.slice(...span), 40)}” (${Math.round(100 * weight)}%)`);
    say(byId("sources"), shares.length ? `Rests on ${shares.join(", ")}.` : "");
  }
}
