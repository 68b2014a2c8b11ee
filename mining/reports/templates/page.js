"use strict";

// Sorting: a click on a heading orders by that column; numbers start with the largest.
for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const keyOf = (row) => row.cells[column].dataset.sort ?? row.cells[column].textContent;
      const rows = [...table.tBodies[0].rows];
      const numeric = rows.every((row) => Number.isFinite(Number(keyOf(row))));
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
      const compare = (a, b) => (numeric ? keyOf(a) - keyOf(b) : keyOf(a).localeCompare(keyOf(b)));
      table.tBodies[0].append(...rows.sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = descending ? "descending" : "ascending";
    });
  });
}

// The address holds the filter as its query and the open family as its fragment, so Back and a sent link both work.
const filters = document.getElementById("filters");
const cardOf = (entry) => document.getElementById(`f-${entry.dataset.family}`);

// Labels, and what is not known, would match nearly every family.
function textOf(element) {
  const copy = element.cloneNode(true);
  copy.querySelectorAll("dt, .lines > b, svg, .unsearched").forEach((part) => part.remove());
  const texts = document.createTreeWalker(copy, NodeFilter.SHOW_TEXT);
  let text = "";
  while (texts.nextNode()) text += ` ${texts.currentNode.data}`;
  return `${text} ${element.dataset.words ?? ""}`;
}

// Each word follows a space, and so does each part of one such as cublasGemmEx.
const spaced = (text) => ` ${text.replace(/[^\p{L}\p{N}]+/gu, " ").trim().toLowerCase()}`;
const searchable = (text) => spaced(text) + spaced(text.replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})/gu, "$1$3 $2$4"));
const known = new Map();
function wordsOf(element) {
  if (!known.has(element)) known.set(element, searchable(textOf(element)));
  return known.get(element);
}

function matches(entry) {
  const { words, platform, trend, gpu } = filters.elements;
  const card = cardOf(entry);
  const has = (name, value) => !value || (entry.dataset[name] ?? card.dataset[name]).split(" ").includes(value);
  const isFound = (word) => [entry, card].some((part) => wordsOf(part).includes(spaced(word)));
  return (
    has("platforms", platform.value) &&
    has("trends", trend.value) &&
    has("gpu", gpu.checked && "true") &&
    words.value.split(/\s+/).filter(Boolean).every(isFound)
  );
}

function filter() {
  const entries = [...document.querySelectorAll("[data-family]")];
  const found = new Set(entries.filter(matches));
  const families = new Set([...found].map((entry) => entry.dataset.family));
  const isFiltered = location.search.length > 1;
  const target = document.getElementById(location.hash.slice(1));
  for (const entry of entries) {
    entry.hidden = entry.matches(".card") ? !families.has(entry.dataset.family) && !entry.contains(target) : !found.has(entry);
  }
  for (const group of document.querySelectorAll(".filtered")) group.hidden = !group.querySelector("[data-family]:not([hidden])");
  for (const rest of document.querySelectorAll(".rest")) rest.hidden = isFiltered;
  if (isFiltered) document.querySelector("#recurring details")?.setAttribute("open", "");
  const count = families.size === 1 ? "1 family matches." : `${families.size} families match.`;
  filters.elements.count.value = isFiltered ? (families.size ? count : "No family matches.") : "";
}

function rewrite(part, value) {
  const address = new URL(location);
  address[part] = value;
  history.replaceState(null, "", address);
}

function followAddress() {
  const query = new URLSearchParams(location.search);
  for (const field of filters.querySelectorAll("input, select")) {
    if (field.type === "checkbox") field.checked = query.has(field.name);
    else field.value = query.get(field.name) ?? "";
  }
  filter();
  const target = document.getElementById(location.hash.slice(1));
  const card = target?.closest(".card");
  if (card) {
    card.open = target.open = true;
    // After the browser's own scroll, which would leave the title out of sight.
    requestAnimationFrame(() => card.scrollIntoView());
  }
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.addEventListener("input", () => {
    rewrite("hash", "");
    rewrite("search", new URLSearchParams([...new FormData(filters)].filter(([, value]) => value)));
    filter();
  });
  for (const details of document.querySelectorAll(".card, .evidence")) {
    details.firstElementChild.addEventListener("click", () => {
      const target = document.getElementById(location.hash.slice(1));
      if (!details.open) rewrite("hash", details.id);
      else if (details.contains(target)) rewrite("hash", details.parentElement.closest(".card")?.id ?? "");
    });
  }
  addEventListener("popstate", followAddress);
  addEventListener("pageshow", followAddress);
}
