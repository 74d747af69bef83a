// Copies text to the clipboard, and writes a request as a curl command.

import { hasKey } from "./api.js";
import { byId, say } from "./dom.js";

/** Copies `text`. If the browser refuses, it selects the node that `shown()` returns, which holds the same text. */
export async function copy(what, text, shown) {
  try {
    await navigator.clipboard.writeText(text);
    say(byId("copied"), `The ${what} is on the clipboard.`);
  } catch {
    // Browsers keep the clipboard from pages that are neither local nor on HTTPS.
    getSelection().selectAllChildren(shown());
    say(byId("copied"), `The ${what} is selected: copy it from there.`);
  }
}

export function showCopyable(text, note = "") {
  byId("command").textContent = text;
  byId("command-note").textContent = note;
  byId("copyable").hidden = false;
  return byId("command");
}

/** The key stays out of the command, which is likely to be pasted somewhere. */
export function asCurl(path, body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(new URL(path, location.href).href)}`,
    "-H 'Content-Type: application/json'",
    ...(hasKey() ? ['-H "Authorization: Bearer $CROSSGAZE_API_KEY"'] : []),
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}

/** A request cannot pick an alternative. So this asks for the alternatives, and a note says where each pick is. */
export function aboutChoices({ sentences, translation, n_best }) {
  const fields = {};
  const notes = sentences.flatMap(({ versions, shown }, at) => {
    if (shown === versions[0]) return [];
    if (shown.isEdit) return `Your edit of sentence ${at + 1} is not in the reply.`;
    fields.n_best = n_best;
    const index = translation.sentences.findIndex(({ alternatives }) => alternatives.includes(shown));
    return `Your pick for sentence ${at + 1} is sentences[${index}].alternatives[${versions.indexOf(shown) - 1}].`;
  });
  return { fields, note: notes.length ? `The reply's text is the model's first choice. ${notes.join(" ")}` : "" };
}
