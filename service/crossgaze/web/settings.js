// The search settings, the glossary and the memory, as fields of a request.

import { byId, counted, shortened } from "./dom.js";

export const NUMBERS = ["beam_size", "length_penalty", "coverage_penalty", "max_tokens"];

/** A mistake may lie in a closed panel, which is therefore opened. */
function refuse(input, message) {
  input.setAttribute("aria-invalid", true);
  input.closest("details").open = true;
  throw new Error(message);
}

export function searchSettings(names = NUMBERS) {
  const fields = {};
  for (const name of names) {
    const input = byId(name);
    input.removeAttribute("aria-invalid");
    if (!input.validity.valid) refuse(input, `${input.labels[0].textContent.trim()}: ${input.validationMessage}`);
    if (input.value !== "") fields[name] = input.valueAsNumber;
  }
  return fields;
}

const filledLines = (id) => byId(id).value.split("\n").filter((line) => line.trim()).length;

/** A panel's sources and their targets. A tab separates too, so that two columns can be pasted. */
function pairsIn(id, title, kind) {
  const input = byId(id);
  const pairs = new Map();
  input.removeAttribute("aria-invalid");
  input.value.split("\n").forEach((line, at) => {
    if (!line.trim()) return;
    const [source, target] = (line.includes("\t") ? line.split("\t") : line.split(/=(.*)/)).map((part) => part.trim());
    const where = `${title}, line ${at + 1}`;
    if (!source || !target) refuse(input, `${where}: write “${shortened(line.trim(), 40)}” as ${kind} = translation.`);
    if ((pairs.get(source) ?? target) !== target) refuse(input, `${where}: “${source}” has a translation already.`);
    pairs.set(source, target);
  });
  return [...pairs];
}

/** The fields `glossary` and `memory`, where they hold something. */
export function glossaryAndMemory() {
  const [terms, sentences] = [pairsIn("glossary", "Glossary", "term"), pairsIn("memory", "Translation memory", "sentence")];
  return {
    ...(terms.length && { glossary: Object.fromEntries(terms) }),
    ...(sentences.length && { memory: sentences.map(([source, target]) => ({ source, target })) }),
  };
}

/** A closed panel says what it holds, so that nothing acts out of sight. */
export function summarizePanels() {
  const changed = NUMBERS.filter((name) => byId(name).value !== "" || !byId(name).validity.valid).length;
  const [terms, sentences] = ["glossary", "memory"].map(filledLines);
  byId("settings-count").textContent = changed ? ` (${changed} changed)` : "";
  byId("glossary-count").textContent = terms ? ` (${counted(terms, "term")})` : "";
  byId("memory-count").textContent = sentences ? ` (${counted(sentences, "sentence")})` : "";
}
