// A dialog that finds a language in a long list: by its English name, its own name or its code.

import { byId, counted, element, rovingTabindex } from "./dom.js";

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function ownName(code) {
  try {
    return Intl.DisplayNames.supportedLocalesOf(code).length ? new Intl.DisplayNames(code, { type: "language" }).of(code) : "";
  } catch {
    return ""; // a model may have codes that no browser can read
  }
}

export function addLanguageSearch() {
  const [dialog, query, list] = ["language-search", "language-query", "language-list"].map(byId);
  let select;
  let languages;

  function pick(code) {
    dialog.close();
    select.value = code;
    select.dispatchEvent(new Event("change", { bubbles: true }));
    select.focus();
  }

  function filter() {
    const wanted = folded(query.value.trim());
    const rank = ({ keys }) => [
      keys.includes(wanted),
      keys.some((key) => key.startsWith(wanted)),
      keys.some((key) => key.includes(wanted)),
    ].indexOf(true);
    const found = languages.filter((each) => rank(each) >= 0).sort((a, b) => (wanted ? rank(a) - rank(b) : 0));
    list.replaceChildren(...found.map(({ code, name, own }, at) => element("button", {
      type: "button", tabindex: at ? -1 : 0, onclick: () => pick(code),
    }, name, " ", element("small", {}, own && own !== name ? [element("bdi", { lang: code }, own), " · "] : [], code))));
    byId("language-count").textContent = found.length ? counted(found.length, "language") : "No language on offer matches.";
  }

  for (const id of ["source", "target"]) {
    byId(`find-${id}`).addEventListener("click", () => {
      select = byId(id);
      languages = [...select.options].filter(({ value }) => value !== "auto").map(({ value: code, text: name }) => {
        const own = ownName(code);
        return { code, name, own, keys: [code, name, own].map(folded) };
      });
      byId("language-title").textContent = id === "source" ? "Translate from" : "Translate to";
      query.value = "";
      filter();
      dialog.showModal();
      query.focus();
    });
  }
  query.addEventListener("input", filter);
  query.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    list.firstChild?.[event.key === "Enter" ? "click" : "focus"]();
  });
  byId("language-close").addEventListener("click", () => dialog.close());
  rovingTabindex(list, "button");
}
