// The source and translation panes. Pointing at a word highlights its aligned words; a click selects a sentence.

import { byId, element, rovingTabindex } from "./dom.js";
import { overlap, shifted, WORD } from "./sentences.js";

/** Splits `text` into nodes. Each `linked` span becomes a word, as does each ordinary word between them. */
function wordNodes(text, linked, makeWord) {
  const nodes = [];
  let done = 0;
  const last = [text.length, text.length];
  for (const span of [...linked.toSorted((a, b) => a[0] - b[0]), last]) {
    if (span[0] < done) continue;
    for (const { segment, index, isWordLike } of WORD.segment(text.slice(done, span[0]))) {
      nodes.push(isWordLike ? makeWord(shifted([index, index + segment.length], done)) : segment);
    }
    if (span[0] < span[1]) nodes.push(makeWord(span));
    done = span[1];
  }
  return nodes;
}

export class Panes {
  #partners = new Map();
  #sourceWords = [];
  #spans = []; // the spans of the source's sentences
  #chosen;
  #lit = [];

  constructor(onChoose) {
    this.onChoose = onChoose;
    const [text, output] = [byId("text"), byId("output")];
    text.addEventListener("pointermove", ({ clientX, clientY }) => {
      this.#light(document.elementsFromPoint(clientX, clientY).find((n) => this.#partners.has(n)));
    });
    for (const type of ["keyup", "click"]) {
      text.addEventListener(type, () => {
        const at = text.selectionStart;
        this.#light(this.#sourceWords.find(({ span }) => span[0] <= at && at <= span[1])?.node);
        const index = this.#spans.findLastIndex(([start, end]) => start <= at && at <= end);
        const isShown = (each) => String(this.#spans[each]) === String(this.#spans[this.#chosen]);
        if (index >= 0 && !isShown(index)) this.onChoose(index);
      });
    }
    for (const type of ["pointerover", "focusin"]) {
      output.addEventListener(type, ({ target }) => this.#light(target));
    }
    for (const pane of [text, output]) {
      pane.addEventListener("pointerleave", (e) => e.pointerType === "mouse" && this.#light());
      pane.addEventListener("focusout", () => this.#light());
    }
    rovingTabindex(output, ".word");
  }

  /** Forgets all word links, since the text has changed and they do not fit it. */
  reset() {
    this.#partners.clear();
    this.#sourceWords = [];
    this.#spans = [];
    byId("mirror").textContent = `${byId("text").value}\n`;
  }

  show(source, { sentences, after }, warnings) {
    const focused = [...byId("output").querySelectorAll(".sentence")].findIndex((node) => node.contains(document.activeElement));
    this.reset();
    this.#spans = sentences.map(({ span }) => span);
    const links = sentences.flatMap(({ shown }) => shown.links ?? []);
    const byStart = new Map();
    const sourceNodes = wordNodes(source, links.map((link) => link.source), (span) => {
      const node = this.#word(source.slice(...span));
      node.classList.toggle("warned", warnings.some((each) => overlap(each.source_span, span)));
      this.#sourceWords.push({ span, node });
      byStart.set(span[0], node);
      return node;
    });
    byId("mirror").replaceChildren(element("span", {}, sourceNodes), "\n");
    const nodes = sentences.flatMap((each, index) => [each.before, this.#sentence(each, index, byStart)]);
    byId("output").replaceChildren(element("span", {}, nodes), after);
    byId("output").querySelector(".word")?.setAttribute("tabindex", 0);
    // Redrawing loses the keyboard focus, so put it back in the same sentence.
    byId("output").querySelectorAll(".sentence")[focused]?.querySelector(".word")?.focus({ preventScroll: true });
  }

  markChosen(index) {
    this.#chosen = index;
    const all = byId("output").querySelectorAll(".sentence");
    all.forEach((node, at) => node.classList.toggle("chosen", at === index && all.length > 1));
  }

  #sentence({ shown }, index, sourceByStart) {
    const links = shown.links ?? [];
    const words = wordNodes(shown.text, links.map((link) => link.target), (span) => {
      const node = this.#word(shown.text.slice(...span));
      node.tabIndex = -1;
      node.classList.toggle("doubtful", (shown.doubts ?? []).some((each) => overlap(each, span)));
      for (const link of links.filter(({ target }) => target[0] === span[0])) {
        const partner = sourceByStart.get(link.source[0]);
        if (!partner) continue;
        this.#partners.get(node).push(partner);
        this.#partners.get(partner).push(node);
      }
      return node;
    });
    return element("span", { class: shown.isEdit ? "sentence edited" : "sentence", onfocusin: () => this.onChoose(index) }, words);
  }

  #word(text) {
    const node = element("span", { class: "word" }, text);
    this.#partners.set(node, []);
    return node;
  }

  #light(word) {
    for (const node of this.#lit) node.classList.remove("lit");
    this.#lit = this.#partners.has(word) ? [word, ...this.#partners.get(word)] : [];
    for (const node of this.#lit) node.classList.add("lit");
  }
}
