// The chosen sentence's confidence, and the memory match that it was made from.

import { byId, element } from "./dom.js";

/** Rounded down, so that only an exact match has 100%. */
const percent = (similarity) => `${Math.floor(similarity * 100 + 1e-6)}%`;

export function clearConfidence() {
  byId("confidence").replaceChildren();
}

/** Only the model's first choice has a confidence, so nothing is shown for an alternative or an edit. */
export function showConfidence({ confidence, match }, { source, target }, label) {
  if (confidence === undefined) return clearConfidence();
  const meter = element("meter", { value: confidence, low: 0.7, high: 0.8, optimum: 1, "aria-hidden": true });
  const lines = [element("p", {}, `${label}: `, element("b", {}, confidence.toFixed(2)), " ", meter)];
  if (match) {
    const pair = [element("bdi", { lang: source }, match.source), " → ", element("bdi", { lang: target }, match.target)];
    lines.push(element("p", {}, "Memory match, ", element("b", {}, percent(match.similarity)), " alike: ", pair));
  }
  byId("confidence").replaceChildren(...lines);
}
