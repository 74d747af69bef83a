// One sentence through every model of a language pair, side by side.

import { call, latestOnly } from "./api.js";
import { byId, element, languageName, showError } from "./dom.js";
import { heatmap, labelsOf } from "./heatmap.js";

const ABOUT = {
  transformer: "Attention alone, in many heads",
  bahdanau: "A GRU that attends, then steps",
  luong: "LSTMs that step, then attend",
  gnmt: "A deep stack of residual LSTMs",
  seq2seq: "No attention: one state holds the sentence",
};
const nextSignal = latestOnly();

export function hideComparison() {
  nextSignal();
  byId("compare").hidden = true;
}

/** Uses the chosen target if several models serve it, and otherwise one that several do. */
export function compare(pickers, { text, source, target }) {
  // A card must not start a download, or push a model out of memory.
  const loaded = (language) => pickers.serving(source, language).filter(({ state }) => state === "loaded");
  const shared = [target, ...pickers.targetsOf(source)].find((each) => loaded(each).length > 1);
  if (!shared) return hideComparison();
  const signal = nextSignal();
  byId("compare").hidden = false;
  byId("compare-note").textContent = `${languageName(source)} to ${languageName(shared)}: ${text}`;
  const fields = { text, source, target: shared, split_sentences: false };
  return byId("cards").replaceChildren(...loaded(shared).map((m) => card(m, fields, signal)));
}

function card(model, fields, signal) {
  const result = element("p", { class: "result", lang: fields.target, dir: "auto" }, "…");
  const about = element("p", { class: "hint" }, ABOUT[model.architecture] ?? model.architecture);
  const problem = element("p", { class: "error", hidden: "" });
  const article = element("article", {}, element("h3", {}, model.name), about, result, problem);
  const attention = model.attention.length > 0;
  call("v1/translate", { ...fields, model: model.name, attention }, signal)
    .then(({ translations: [{ text, sentences: [first] }] }) => {
      result.textContent = text;
      if (!first?.attention) return;
      article.append(heatmap({
        name: `Attention of ${model.name}`,
        rows: labelsOf(first.target_tokens),
        columns: labelsOf(first.source_tokens),
        weights: first.attention,
        room: result.clientWidth,
        largest: 24,
      }));
    })
    .catch((error) => showError(problem, error));
  return article;
}
