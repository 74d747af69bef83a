// Saves the page's state in a link, and restores it. It goes in the fragment, which browsers send to no server.

import { byId } from "./dom.js";
import { NUMBERS } from "./settings.js";

// Only these inputs are ever saved or restored. The API key is not among them.
const TYPED = ["text", "glossary", "memory", ...NUMBERS];
const PICKED = ["source", "target", "model", "format"];

export function addressOf(mode, sentences = []) {
  const fields = [...PICKED, ...TYPED].filter((id) => mode !== "file" || id !== "text");
  const state = new URLSearchParams([["mode", mode], ...fields.map((id) => [id, byId(id).value]).filter(([, value]) => value)]);
  for (const { name, shown, versions } of sentences) {
    if (shown === versions[0]) continue;
    state.append("sentence", name);
    state.append("as", shown.text);
  }
  return `${location.origin}${location.pathname}#${state}`;
}

/** Reads the state from the address, and removes it from there, since the next keystroke would outdate it. */
export function takeSharedState() {
  const state = new URLSearchParams(location.hash.slice(1));
  if (![...PICKED, ...TYPED].some((id) => state.has(id))) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  for (const id of TYPED) byId(id).value = state.get(id) ?? "";
  const texts = state.getAll("as");
  return {
    mode: state.get("mode"),
    picked: PICKED.filter((id) => state.has(id)).map((id) => [id, state.get(id)]),
    versions: state.getAll("sentence").slice(0, texts.length).map((name, at) => [name, texts[at]]),
  };
}
