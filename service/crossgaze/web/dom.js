// Helpers that build and update the page. Text always goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) node.append(child);
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Fill a <select> with [value, label] pairs, keeping the choice if it is still there. */
export function setOptions(select, options) {
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  if (options.some(([value]) => String(value) === chosen)) select.value = chosen;
}

/** Shows an error's message, or clears it. A request that was aborted for a newer one is not an error. */
export function showError(node, error) {
  if (error?.name === "AbortError") return;
  node.textContent = error?.message ?? "";
  node.hidden = !error;
}

/** Makes `group` a single tab stop, inside which the arrow keys move the focus between the items. */
export function rovingTabindex(group, selector, rowLength = () => 1) {
  const items = () => [...group.querySelectorAll(selector)];
  group.addEventListener("keydown", (event) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -rowLength(), ArrowDown: rowLength() };
    if (!(event.key in steps)) return;
    event.preventDefault();
    const all = items();
    all[all.indexOf(event.target) + steps[event.key]]?.focus();
  });
  group.addEventListener("focusin", (event) => {
    for (const item of items()) item.tabIndex = item === event.target ? 0 : -1;
  });
}

const languageNames = new Intl.DisplayNames(["en"], { type: "language" });

export function languageName(code) {
  try {
    return languageNames.of(code);
  } catch {
    return code;
  }
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const shortened = (text, length) =>
  (text.length > length ? `${[...text.slice(0, 2 * length)].slice(0, length).join("")}…` : text);

/** Sets a node's text only if it differs, since screen readers announce every write to a live region. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function showWarnings(text, warnings) {
  byId("warnings").replaceChildren(...warnings.map(({ message, source_span }) =>
    element("li", {}, `⚠ “${shortened(text.slice(...source_span), 60)}”: ${message}.`)));
}
