// Translates one sentence with every loaded model of a language pair, and shows the results side by side.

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

export function outdateComparison() {
  nextSignal();
  byId("compare-note").textContent = "Out of date: waiting for the new translation…";
  byId("cards").inert = true;
}

/** Compares in the chosen target language if several models serve it, and otherwise in one that several do. */
export async function compare(pickers, { glossary, memory, ...request }) {
  const { text, sentence, source, target } = request;
  // Only loaded models are compared, so that this never starts a download or evicts a model.
  const loaded = (language) => pickers.serving(source, language).filter(({ state }) => state === "loaded");
  const shared = [target, ...pickers.targetsOf(source)].find((each) => loaded(each).length > 1);
  if (!shared) return hideComparison();
  const signal = nextSignal();
  const own = [glossary && "glossary", memory && "memory"].filter(Boolean).join(" and ");
  const unused = own && shared !== target ? `, without the ${languageName(target)} ${own}` : "";
  byId("compare").hidden = byId("cards").inert = false;
  byId("compare-note").textContent = `${languageName(source)} to ${languageName(shared)}${unused}: ${text.slice(...sentence)}`;
  const fields = { ...request, target: shared, ...(!unused && { glossary, memory }) };
  const cards = loaded(shared).map((model) => card(model, { ...fields, model: model.name }, signal));
  byId("cards").replaceChildren(...cards.map(({ article }) => article));
  // The cards are filled one by one, so that the user's next request need not wait for them all.
  for (const { fill } of cards) await fill();
  return undefined;
}

function card(model, fields, signal) {
  const result = element("p", { class: "result", lang: fields.target, dir: "auto" }, "…");
  const about = element("p", { class: "hint" }, ABOUT[model.architecture] ?? model.architecture);
  const problem = element("p", { class: "error", hidden: "" });
  const article = element("article", {}, element("h3", {}, model.name), about, result, problem);
  const note = (text) => article.append(element("p", { class: "hint" }, text));

  async function withAttention() {
    const reply = await call("v1/attention", fields, signal);
    result.textContent = reply.translation;
    if (String(reply.source_span) !== String(fields.sentence)) {
      note(`This model cuts the text differently, and read: ${fields.text.slice(...reply.source_span)}`);
    }
    article.append(heatmap({
      name: `Attention of ${model.name}`,
      rows: labelsOf(reply.target_tokens),
      columns: labelsOf(reply.source_tokens),
      weights: reply.aligned,
      room: result.clientWidth,
      largest: 24,
    }));
  }

  async function withoutAttention() {
    const { text, sentence, ...options } = fields;
    const needs = { markup: options.format !== "text", "a glossary": options.glossary, "a coverage penalty": options.coverage_penalty };
    const unmet = Object.keys(needs).filter((name) => needs[name]);
    if (unmet.length) {
      result.textContent = "";
      note(`Without attention it cannot translate with ${unmet.join(" or ")}.`);
      return;
    }
    const reply = await call("v1/translate", { ...options, text: text.slice(...sentence), split_sentences: false }, signal);
    result.textContent = reply.translations[0].text;
  }

  const fill = () => (model.attention.length ? withAttention() : withoutAttention()).catch((error) => showError(problem, error));
  return { article, fill };
}
