"use strict";
// The page is complete without this script, which adds the filters and the graph's highlighting.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const claims = all(".claim");

const filters = document.querySelector(".filters");
const search = filters.querySelector("input");
const buttons = all("button", filters);
// NFKC lets "c1" find c₁.
const fold = (text) => text.normalize("NFKC").toLowerCase().replaceAll("−", "-");
const texts = new Map();
let outcome = "";

function searchable(claim) {
  if (!texts.has(claim)) {
    const story = claim.closest(".erratum")?.querySelector(".story > dd").textContent;
    const own = all(".role, .head, .title, dd:not(.more dd), .heading", claim).map((part) => part.textContent);
    const formulas = all("[data-text]", claim).map((formula) => formula.dataset.text);
    texts.set(claim, fold([story, ...own, ...formulas].join(" ")));
  }
  return texts.get(claim);
}

function filter() {
  const words = fold(search.value).split(/\s+/).filter(Boolean);
  for (const claim of claims) {
    const wanted = !outcome || claim.dataset.outcome === outcome;
    claim.hidden = !(wanted && words.every((word) => searchable(claim).includes(word)));
  }
  for (const group of all(".erratum, .results > section")) {
    group.hidden = !group.querySelector(".claim:not([hidden])");
  }
  for (const button of buttons) button.setAttribute("aria-pressed", button.value === outcome);
  const shown = claims.filter((claim) => !claim.hidden).length;
  filters.querySelector("output").value = `${shown} of ${claims.length} shown`;
}

function choose(wanted, query) {
  [outcome, search.value] = [wanted, query];
  filter();
  const results = filters.parentElement;
  if (results.getBoundingClientRect().top < 0) results.scrollIntoView();
}

// A link always reaches its claim, even one that the filters hide.
let revealed;
function reveal(hash) {
  revealed = hash;
  const target = document.getElementById(new URLSearchParams("id=" + hash.slice(1)).get("id"));
  if (target?.closest(".results [hidden]")) {
    choose("", "");
    target.scrollIntoView();
  }
  if (!target?.matches(".claim")) return;
  target.querySelector(".more")?.setAttribute("open", "");
  (target.closest(".pair > :first-child")?.closest(".erratum") ?? target).scrollIntoView();
  target.focus({ preventScroll: true });
}

filters.hidden = false;
search.addEventListener("input", () => choose(outcome, search.value));
for (const button of buttons) button.addEventListener("click", () => choose(button.value, search.value));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.dataset.show) choose(link.dataset.show, "");
  else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    // At once, and not on a later event, which could take the focus from someone who has started to type.
    event.preventDefault();
    location.assign(link.getAttribute("href"));
    reveal(location.hash);
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener("hashchange", () => location.hash === revealed || reveal(location.hash));
addEventListener("load", () => reveal(location.hash));
filter();

// Paper cannot be clicked open.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all(".more:not([open])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

const graph = document.querySelector(".graph");
if (graph) {
  const whatIf = document.querySelector(".what-if");
  const select = whatIf.querySelector("select");
  const edges = all(".edge", graph);
  const nodes = all(".node", graph);

  const follow = (id, from, to) => {
    const found = new Set(id ? [id] : []);
    for (const name of found) {
      for (const edge of edges) if (edge.dataset[from] === name) found.add(edge.dataset[to]);
    }
    return found;
  };

  const highlight = (id) => {
    const [reached, beneath] = [follow(id, "source", "target"), follow(id, "target", "source")];
    graph.classList.toggle("tracing", Boolean(id));
    for (const part of [...nodes, ...edges]) {
      part.classList.toggle("falls", reached.has(part.dataset.id ?? part.dataset.source));
      part.classList.toggle("beneath", beneath.has(part.dataset.id ?? part.dataset.target));
    }
    const names = [...reached].slice(1).sort().join(", ");
    const erratum = edges.some((edge) => edge.dataset.source === id && edge.matches(".corrects"));
    const lead = erratum ? `These need the repair of ${id}` : `Without ${id}, these lose their proof`;
    whatIf.querySelector("output").value = !id ? "" : names ? `${lead}: ${names}.` : `No proof uses ${id}.`;
  };

  whatIf.hidden = false;
  select.addEventListener("change", () => highlight(select.value));
  for (const node of nodes) {
    for (const type of ["mouseenter", "focus"]) node.addEventListener(type, () => highlight(node.dataset.id));
    for (const type of ["mouseleave", "blur"]) node.addEventListener(type, () => highlight(select.value));
  }
}
