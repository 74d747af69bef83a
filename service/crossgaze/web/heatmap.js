// A heatmap that gives exact values under the pointer and the arrow keys, and its thumbnail.

import { element, shape, shortened } from "./dom.js";

const FAINTEST = 0.005;
const LONGEST_PIECE = 24; // characters
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "bold 13px system-ui, sans-serif";

const widest = (labels) => Math.ceil(Math.max(0, ...labels.map((l) => ruler.measureText(l).width)));
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));

/** Returns the tokens' labels. A stand-in shows the text that it replaced and then itself, as in "{name} (·X)". */
export const labelsOf = (tokens) => tokens.map(({ text, stands_for: piece }) => {
  const own = text.replaceAll("▁", "·");
  return piece ? `${shortened(piece, LONGEST_PIECE)} (${own})` : own;
});

export function heatmap({ name, rows, columns, weights, room, largest = 32 }) {
  const left = widest(rows) + 10;
  const top = Math.ceil(widest(columns) * 0.87) + 16;
  const right = widest(columns.slice(-1)) / 2 + 8;
  // Below this size the labels would collide, so a long sentence scrolls instead.
  const cell = Math.max(16, Math.min(largest, Math.floor((room - left - right) / columns.length)));
  const [width, height] = [columns.length * cell, rows.length * cell];
  const rowLabels = rows.map((label, at) =>
    shape("text", { x: -8, y: (at + 0.5) * cell + 4, "text-anchor": "end" }, label));
  const columnLabels = columns.map((label, at) =>
    shape("text", { transform: `translate(${(at + 0.5) * cell + 3} -6) rotate(-60)` }, label));
  const square = { width: cell, height: cell };
  const cells = weights.flatMap((row, y) => row.flatMap((weight, x) =>
    weight < FAINTEST ? [] : shape("rect", { x: x * cell, y: y * cell, ...square, "fill-opacity": weight })));
  const tip = shape("title");
  const frame = shape("rect", { class: "frame", width, height }, tip);
  const cursor = shape("rect", { class: "cursor", ...square, visibility: "hidden" });
  const readout = element("p", { class: "readout", "aria-live": "polite" }, "Point at a cell for its weight. · starts a word.");

  let [row, column] = [0, 0];
  function moveTo(y, x) {
    for (const label of [rowLabels[row], columnLabels[column]]) label.classList.remove("lit");
    [row, column] = [clamp(y, rows.length), clamp(x, columns.length)];
    for (const label of [rowLabels[row], columnLabels[column]]) label.classList.add("lit");
    cursor.setAttribute("transform", `translate(${column * cell} ${row * cell})`);
    cursor.removeAttribute("visibility");
    tip.textContent = `${rows[row]} → ${columns[column]}: ${weights[row][column].toFixed(4)}`;
    readout.textContent = tip.textContent;
  }
  for (const type of ["pointermove", "pointerdown"]) {
    frame.addEventListener(type, ({ clientX, clientY }) => {
      const box = frame.getBoundingClientRect();
      moveTo(Math.floor((clientY - box.top) / cell), Math.floor((clientX - box.left) / cell));
    });
  }
  function onkeydown(event) {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo(row + step[0], column + step[1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  const grid = shape("g", { transform: `translate(${left} ${top})` },
    rowLabels, columnLabels, shape("g", { class: "cells" }, cells), frame, cursor);
  const picture = shape("svg", { width: left + width + right, height: top + height + 2, "aria-hidden": true }, grid);
  const label = `${name}; arrow keys read each weight`;
  const scroller = element("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label, onkeydown }, picture);
  return element("div", {}, readout, scroller, element("div", { class: "scale" }, "0", element("span"), "1"));
}

export function thumbnail(weights) {
  const canvas = element("canvas", { width: weights[0].length, height: weights.length });
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(document.body).getPropertyValue("--heat");
  weights.forEach((row, y) => row.forEach((weight, x) => {
    context.globalAlpha = weight;
    if (weight >= FAINTEST) context.fillRect(x, y, 1, 1);
  }));
  return canvas;
}
