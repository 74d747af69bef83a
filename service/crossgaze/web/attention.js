// The attention of the chosen sentence: one heatmap, and an overview of every head.

import { call, latestOnly, send } from "./api.js";
import { byId, element, rove, setOptions, showError } from "./dom.js";
import { heatmap, labelsOf, thumbnail } from "./heatmap.js";

const KINDS = {
  cross: "Cross: translation to source",
  encoder: "Encoder: source to itself",
  decoder: "Decoder: translation to itself",
};

// With more tokens than this, the heatmap takes the whole width and the overview goes below.
const MOST_COLUMNS_BESIDE = 34;

// A search counts at its length limit, so a long one could pass the service's budget.
const MOST_CHARACTERS_SEARCHED = 200;

export class AttentionView {
  #nextSignal = latestOnly();
  #head = null; // {layer, head}, or null for the mean of the alignment heads
  #model;
  #request;
  #searched;
  #reply;

  constructor() {
    byId("kind").addEventListener("change", () => this.#load());
    byId("force").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#load();
    });
    byId("aligned").addEventListener("click", () => this.#choose(null));
    byId("download").addEventListener("click", () => this.#download());
    rove(byId("heads"), "button", () => this.#reply.heads.length);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#reply && this.#draw());
  }

  /** `model` is undefined for a translation that took two. */
  show(model, fields, translation, isBest) {
    if (model?.name !== this.#model?.name) this.#head = null;
    this.#model = model;
    this.#request = fields;
    this.#searched = isBest && fields.text.length <= MOST_CHARACTERS_SEARCHED ? translation : null;
    const kinds = model?.attention ?? [];
    byId("attention").hidden = false;
    byId("forced").value = translation;
    setOptions(byId("kind"), kinds.map((kind) => [kind, KINDS[kind]]));
    byId("force").hidden = byId("kind").parentElement.hidden = !kinds.length;
    if (kinds.length) return this.#load();
    this.#nextSignal();
    return this.#fail(new Error(model
      ? `${model.name} has no attention: its decoder sees only the encoder's last state.`
      : "This translation went through English, so no single model's attention belongs to it."));
  }

  hide() {
    this.#nextSignal();
    byId("attention").hidden = true;
  }

  async #load() {
    const kinds = [byId("kind").value];
    const translation = byId("forced").value;
    const signal = this.#nextSignal();
    const ask = async (fields) => {
      const request = { ...this.#request, kinds, ...fields };
      return { ...(await call("v1/attention", request, signal)), request };
    };
    try {
      // A forced text is tokenised anew, and may not get the tokens that the search wrote.
      const searched = translation === this.#searched && (await ask({}));
      this.#reply = searched?.translation === translation ? searched : await ask({ translation });
    } catch (error) {
      return error.name === "AbortError" || this.#fail(error);
    }
    showError(byId("attention-error"), null);
    byId("maps").hidden = byId("download").hidden = false;
    byId("score").value = `Score ${this.#reply.score.toFixed(3)} (nearer 0 is likelier)`;
    return this.#draw();
  }

  #fail(error) {
    showError(byId("attention-error"), error);
    byId("maps").hidden = byId("download").hidden = true;
    byId("score").value = "";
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
      const response = await send("v1/attention", { ...this.#reply.request, ...one }, undefined, "image/svg+xml");
      const href = URL.createObjectURL(await response.blob());
      element("a", { href, download: "attention.svg" }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch (error) {
      showError(byId("attention-error"), error);
    }
  }
}
