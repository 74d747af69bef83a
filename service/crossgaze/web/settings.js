// The search settings, the glossary and the memory, as fields of a request.

import { byId, counted, shortened } from "./dom.js";

export const NUMBERS = ["beam_size", "length_penalty", "coverage_penalty", "max_tokens"];

/** Marks an input as invalid and throws. Its panel is opened, since a mistake could not be seen in a closed one. */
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

/** Parses a panel's lines of "source = target". A tab separates too, so that two columns can be pasted. */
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

/** Returns the request fields `glossary` and `memory`, leaving out one that is empty. */
export function glossaryAndMemory() {
  const [terms, sentences] = [pairsIn("glossary", "Glossary", "term"), pairsIn("memory", "Translation memory", "sentence")];
  return {
    ...(terms.length && { glossary: Object.fromEntries(terms) }),
    ...(sentences.length && { memory: sentences.map(([source, target]) => ({ source, target })) }),
  };
}

/** Puts a count in each panel's heading, so that a closed panel cannot affect the translation unnoticed. */
export function summarizePanels() {
  const changed = NUMBERS.filter((name) => byId(name).value !== "" || !byId(name).validity.valid).length;
  const [terms, sentences] = ["glossary", "memory"].map(filledLines);
  byId("settings-count").textContent = changed ? ` (${changed} changed)` : "";
  byId("glossary-count").textContent = terms ? ` (${counted(terms, "term")})` : "";
  byId("memory-count").textContent = sentences ? ` (${counted(sentences, "sentence")})` : "";
}
