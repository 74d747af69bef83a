// The attention of the chosen sentence: one heatmap, and an overview of every head.

import { call, latestOnly, picture } from "./api.js";
import { byId, element, rovingTabindex, save, setOptions, showError } from "./dom.js";
import { heatmap, labelsOf, thumbnail } from "./heatmap.js";

const KINDS = {
  cross: "Cross: translation to source",
  encoder: "Encoder: source to itself",
  decoder: "Decoder: translation to itself",
};

// With more tokens than this, the heatmap takes the whole width and the overview goes below.
const MOST_COLUMNS_BESIDE = 34;

export class AttentionView {
  #nextSignal = latestOnly();
  #head = null; // {layer, head}, or null for the mean of the alignment heads
  #model;
  #request;
  #drafts = new Map(); // translations that the user has typed but not yet submitted
  #draftKey;
  #submittedEarly; // the key of a draft that was submitted while its sentence was being translated again
  #onReply;
  #reply;

  /** `onEdit` is called with a translation that the user has written, and `onReply` with each reply that is drawn. */
  constructor({ onEdit, onReply }) {
    this.#onReply = onReply;
    byId("kind").addEventListener("change", () => this.#request && this.#load());
    byId("forced").addEventListener("input", ({ target }) => this.#drafts.set(this.#draftKey, target.value));
    byId("forced").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      byId("force").requestSubmit();
    });
    byId("force").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submittedEarly = this.#request ? undefined : this.#draftKey;
      if (!this.#request) return;
      this.#drafts.delete(this.#draftKey);
      onEdit(byId("forced").value);
    });
    byId("aligned").addEventListener("click", () => this.#choose(null));
    byId("download").addEventListener("click", () => this.#download());
    rovingTabindex(byId("heads"), "button", () => this.#reply.heads.length);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#reply && this.#draw());
  }

  /** Shows the sentence called `name`. `model` is undefined if the translation pivoted through two models. */
  show(model, request, name, translation) {
    if (model?.name !== this.#model?.name) this.#head = null;
    this.#model = model;
    this.#request = { ...request, translation };
    this.#draftKey = JSON.stringify([name, translation]);
    if (this.#submittedEarly === this.#draftKey) queueMicrotask(() => byId("force").requestSubmit());
    this.#submittedEarly = undefined;
    const kinds = model?.attention ?? [];
    byId("attention").hidden = false;
    byId("forced").value = this.#drafts.get(this.#draftKey) ?? translation;
    byId("forced").lang = request.target;
    setOptions(byId("kind"), kinds.map((kind) => [kind, KINDS[kind]]));
    byId("kind").parentElement.hidden = !kinds.length;
    byId("use-edit").textContent = kinds.length ? "Use and score my edit" : "Use my edit";
    if (kinds.length) return this.#load();
    this.#nextSignal();
    return this.#withoutMaps(model
      ? `${model.name} has no attention: its decoder sees only the encoder's last state.`
      : "This translation went through English, so no single model's attention belongs to it.");
  }

  /** Dims the heatmaps instead of hiding them, so that the page does not jump at every keystroke. */
  outdate() {
    this.#nextSignal();
    this.#request = undefined;
    this.#markWaiting("Out of date: waiting for the new translation…");
  }

  hide() {
    this.#nextSignal();
    byId("attention").hidden = true;
  }

  #markWaiting(note) {
    this.#reply = undefined;
    byId("maps").inert = byId("download").disabled = true;
    byId("score").value = "";
    byId("attention-note").textContent = note;
    showError(byId("attention-error"), null);
  }

  #withoutMaps(note) {
    this.#markWaiting(note);
    byId("maps").hidden = byId("download").hidden = true;
  }

  async #load() {
    const request = { ...this.#request, kinds: [byId("kind").value] };
    const signal = this.#nextSignal();
    this.#markWaiting("Reading the attention…");
    try {
      this.#reply = { ...(await call("v1/attention", request, signal)), request };
    } catch (error) {
      if (signal.aborted) return;
      this.#withoutMaps("");
      showError(byId("attention-error"), error);
      return;
    }
    byId("maps").hidden = byId("maps").inert = byId("download").hidden = byId("download").disabled = false;
    const hasStandIns = this.#reply.source_tokens.some((token) => token.stands_for);
    byId("attention-note").textContent = hasStandIns ? "In brackets: the token that the model saw in the place of a piece of the text." : "";
    byId("score").value = `Score ${this.#reply.score.toFixed(3)} (nearer 0 is likelier)`;
    this.#draw();
    this.#onReply(this.#reply);
  }

  #draw() {
    const { layers, heads, request, aligned } = this.#reply;
    const [kind] = request.kinds;
    const aligning = kind === "cross" ? this.#model.alignment_heads : [];
    const cells = layers.flatMap((layer) => [String(layer), ...heads.map((head) => {
      const aligns = aligning.some((each) => each.layer === layer && each.head === head);
      const name = `Layer ${layer}, head ${head}${aligns ? ", an alignment head" : ""}`;
      return element("button", {
        type: "button", class: aligns ? "aligns" : "", title: name, "aria-label": name,
        tabindex: layer || head ? -1 : 0, onclick: () => this.#choose({ layer, head }),
      }, thumbnail(this.#reply[kind][layer][head]));
    })]);
    const labelled = (cell) => (typeof cell === "string" ? element("span", { "aria-hidden": true }, cell) : cell);
    byId("heads").style.setProperty("--heads", heads.length);
    byId("heads").replaceChildren(...["", ...heads.map(String), ...cells].map(labelled));
    byId("aligned").hidden = !aligned;
    const kept = this.#head && this.#head.layer < layers.length ? this.#head : null;
    this.#choose(kept ?? (aligned ? null : { layer: 0, head: 0 }));
  }

  #choose(chosen) {
    this.#head = chosen;
    const reply = this.#reply;
    const [kind] = reply.request.kinds;
    const index = chosen ? chosen.layer * reply.heads.length + chosen.head : -1;
    byId("heads").querySelectorAll("button").forEach((b, at) => b.setAttribute("aria-pressed", at === index));
    byId("aligned").setAttribute("aria-pressed", !chosen);
    const mean = this.#model.calibrated ? "Mean of the alignment heads" : "Mean of the last layer";
    const name = chosen ? `Layer ${chosen.layer}, head ${chosen.head}` : mean;
    const [source, target] = [labelsOf(reply.source_tokens), labelsOf(reply.target_tokens)];
    const late = kind === "cross" && this.#model.alignment_heads.some((each) =>
      each.shift && each.layer === chosen?.layer && each.head === chosen?.head);
    const reading = late ? "it aligns the token one row up" : "each row looks at the columns";
    byId("caption").textContent = `${name}: ${reading}`;
    byId("maps").classList.toggle("wide", (kind === "decoder" ? target : source).length > MOST_COLUMNS_BESIDE);
    byId("heatmap").replaceChildren(heatmap({
      name,
      rows: kind === "encoder" ? source : target,
      columns: kind === "decoder" ? ["<start>", ...target.slice(0, -1)] : source,
      weights: chosen ? reply[kind][chosen.layer][chosen.head] : reply.aligned,
      room: byId("heatmap").clientWidth,
    }));
  }

  async #download() {
    const one = this.#head && { layers: [this.#head.layer], heads: [this.#head.head] };
    try {
      save(await picture("v1/attention", { ...this.#reply.request, ...one }), "attention.svg");
    } catch (error) {
      showError(byId("attention-error"), error);
    }
  }
}
