// Splits a translation into sentences, each with its versions: the best, the alternatives and the user's edit.

const SHORT_SENTENCE = 70; // characters
const CONTEXT = 6; // segments (words and spaces) that are shown on each side of a difference
const LEAST_LINK = 0.4; // the share of a token's attention that one source token must get for the two to be linked

export const WORD = new Intl.Segmenter(undefined, { granularity: "word" });
export const overlap = (a, b) => a[0] < b[1] && b[0] < a[1];
export const shifted = (span, by) => span && [span[0] + by, span[1] + by];

/** Returns a function that names each sentence by its text, so that the name survives edits to other sentences. */
export function sentenceNamer(source) {
  const seen = new Map();
  return (span) => {
    const text = source.slice(...span);
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return `${seen.get(text)} ${text}`;
  };
}

/** Returns a reply's sentences. Target spans count from the sentence's own start, so its version can be swapped. */
export function sentencesOf(source, translation) {
  const nameOf = sentenceNamer(source);
  const sentences = [];
  let done = 0;
  for (const sentence of translation.sentences) {
    const [start, end] = sentence.target_span;
    if (start < done) continue; // this sentence is in a tag's attribute, inside the previous one
    const links = (translation.alignment ?? [])
      .filter((link) => overlap(link.target, sentence.target_span))
      .map((link) => ({ source: link.source, target: shifted(link.target, -start) }));
    const text = translation.text.slice(start, end);
    const { score, confidence, match } = sentence;
    const doubts = sentence.doubts.map((span) => shifted(span, -start));
    const best = { text, score, confidence, match, doubts, links };
    const before = translation.text.slice(done, start);
    const versions = [best, ...sentence.alternatives];
    const span = sentence.source_span;
    sentences.push({ name: nameOf(span), span, before, versions, shown: best });
    done = end;
  }
  return { sentences, after: translation.text.slice(done) };
}

export const wholeText = ({ sentences, after }) => sentences.map(({ before, shown }) => before + shown.text).join("") + after;

/** Shows the version that has this text. If there is none, the text replaces the user's previous edit. */
export function showText(sentence, text) {
  if (!sentence.versions.some((each) => each.text === text)) {
    sentence.versions = [...sentence.versions.filter(({ isEdit }) => !isEdit), { text, isEdit: true }];
  }
  sentence.shown = sentence.versions.find((each) => each.text === text);
}

/** The versions that the user chose. A picked alternative is kept while the settings stay, and an edit always. */
export class Choices {
  #all = new Map();

  #key = ({ target, format }, name) => JSON.stringify([target, format, name]);

  keep(options, name, text, isEdit) {
    this.#all.set(this.#key(options, name), { text, settings: isEdit ? null : JSON.stringify(options) });
  }

  forget(options, name) {
    this.#all.delete(this.#key(options, name));
  }

  textFor(options, name) {
    const choice = this.#all.get(this.#key(options, name));
    return [null, JSON.stringify(options)].includes(choice?.settings) ? choice.text : undefined;
  }
}

/** Derives word links from a reply of /v1/attention, for a version that came without any. */
export function linksOf(source, { translation, source_tokens, target_tokens, aligned }) {
  const wordAt = (text, [start, end]) => {
    const words = WORD.segment(text);
    const last = words.containing(end - 1);
    return [words.containing(start).index, last.index + last.segment.length];
  };
  const isWritten = ({ span }) => span && span[0] < span[1];
  return target_tokens.flatMap((token, row) => {
    const weights = aligned[row].map((weight, column) => (isWritten(source_tokens[column]) ? weight : 0));
    const most = Math.max(...weights);
    if (!isWritten(token) || most <= LEAST_LINK * weights.reduce((sum, each) => sum + each)) return [];
    return { source: wordAt(source, source_tokens[weights.indexOf(most)].span), target: wordAt(translation, token.span) };
  });
}

/** Shortens a long alternative by cutting the beginning and the end that it shares with the best translation. */
export function whatDiffers(text, best) {
  if (text.length <= SHORT_SENTENCE) return text;
  const [own, other] = [text, best].map((each) => [...WORD.segment(each)].map((w) => w.segment));
  const first = own.findIndex((word, at) => word !== other[at]);
  const last = own.findLastIndex((word, at) => word !== other[at + other.length - own.length]);
  const start = Math.max(0, first - CONTEXT);
  const end = Math.max(first, last, first < 0 ? CONTEXT : 0) + CONTEXT + 1;
  return (start ? "… " : "") + own.slice(start, end).join("") + (end < own.length ? " …" : "");
}
