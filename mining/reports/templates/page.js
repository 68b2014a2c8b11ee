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

// Filtering: words are looked for in the family's whole description, so tests and runners are found too.
const filters = document.getElementById("filters");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.addEventListener("input", () => {
    const { words, platform, trend, gpu } = filters.elements;
    const wanted = words.value.toLowerCase().split(/\s+/);
    const panels = [...document.querySelectorAll("#week .platform")];
    for (const panel of panels) {
      const rows = [...panel.querySelectorAll("tbody tr")];
      for (const row of rows) {
        const text = document.getElementById(`f-${row.dataset.family}`).textContent.toLowerCase();
        row.hidden =
          !wanted.every((word) => text.includes(word)) ||
          !["", panel.dataset.platform].includes(platform.value) ||
          !["", row.dataset.trend].includes(trend.value) ||
          (gpu.checked && row.dataset.gpu !== "true");
      }
      panel.hidden = rows.every((row) => row.hidden);
    }
    document.getElementById("no-match").hidden = panels.some((panel) => !panel.hidden);
  });
}

// A link to a family opens its description.
function openTarget() {
  const card = document.getElementById(location.hash.slice(1));
  if (card instanceof HTMLDetailsElement) card.open = true;
}
addEventListener("hashchange", openTarget);
openTarget();
