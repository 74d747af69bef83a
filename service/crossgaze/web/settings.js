// The search settings and the glossary, as fields of a request.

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

/** As `{glossary}`, or nothing. A tab separates too, so that two columns can be pasted. */
export function glossary() {
  const input = byId("glossary");
  const terms = new Map();
  input.removeAttribute("aria-invalid");
  input.value.split("\n").forEach((line, at) => {
    if (!line.trim()) return;
    const [source, target] = (line.includes("\t") ? line.split("\t") : line.split(/=(.*)/)).map((part) => part.trim());
    const where = `Glossary, line ${at + 1}`;
    if (!source || !target) refuse(input, `${where}: write “${shortened(line.trim(), 40)}” as term = translation.`);
    if ((terms.get(source) ?? target) !== target) refuse(input, `${where}: “${source}” has a translation already.`);
    terms.set(source, target);
  });
  return terms.size ? { glossary: Object.fromEntries(terms) } : {};
}

/** A closed panel says what it holds, so that nothing acts out of sight. */
export function summarizePanels() {
  const changed = NUMBERS.filter((name) => byId(name).value !== "" || !byId(name).validity.valid).length;
  const terms = byId("glossary").value.split("\n").filter((line) => line.trim()).length;
  byId("settings-count").textContent = changed ? ` (${changed} changed)` : "";
  byId("glossary-count").textContent = terms ? ` (${counted(terms, "term")})` : "";
}
