// Every page works without this script. It adds keys, applies filters as they are chosen, and keeps a form's text
// when the server refuses it.

const all = (selector) => [...document.querySelectorAll(selector)];

export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input, textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function moveFocus(step) {
  const rows = all("[data-row]");
  const next = rows[Math.max(rows.indexOf(document.activeElement) + step, 0)];
  next?.focus();
}

onKeys({
  "/": () => (document.querySelector("#find") ?? document.querySelector("#search")).select(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  "?": () => document.querySelector("#keys").togglePopover(),
});

function closeMenus(except) {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.target.blur();
  event.target.closest(".menu")?.querySelector("summary").focus();
  closeMenus(null);
});
for (const menu of all(".menu")) {
  menu.addEventListener("toggle", () => menu.open && menu.querySelector("input, textarea")?.select());
}

for (const form of all("form.filters")) {
  form.addEventListener("change", (event) => {
    // The chosen platform is a value of the dimension that was in force.
    if (event.target.name === "by" && form.elements.platform) form.elements.platform.value = "";
    if (event.target.matches("select, [type=checkbox]") && !event.target.closest(".menu")) form.requestSubmit();
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value.trim()) formData.delete(name);
  });
}

// Back restores a page as it was left, with the choice that led away from it still showing.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const form of all("form:not([method=post])")) form.reset();
  closeMenus(null);
});

async function send(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  // A correction changes the page that it was made on, so Back should not lead to that page as it was.
  if (form.matches(".correction")) location.replace(answer.location);
  else location.assign(answer.location);
}

for (const form of all("form.correction, form.paste")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [button, problem] = [form.querySelector("button"), form.querySelector(".problem")];
    button.disabled = problem.hidden = true;
    try {
      await send(form);
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
    button.disabled = false;
  });
}

// A browser never sends the fragment, but keeps that of a form's address through the redirect.
for (const form of all("form.sign-in")) form.action += location.hash;

// In the grid, pointing at a family shows it in every job.
for (const row of all("[data-family]")) {
  row.addEventListener("pointerenter", () => {
    for (const other of all("[data-family]")) other.classList.toggle("lit", other.dataset.family === row.dataset.family);
  });
}

// The grid's cells are no tab stops, as there are hundreds. The arrow keys lead to the nearest one in their direction.
function nearestLink(cell, key) {
  const rows = [...cell.closest("table").rows];
  const [row, column] = [rows.indexOf(cell.parentElement), cell.cellIndex];
  const linksOf = (cells) => [...cells].map((each) => each.querySelector("a")).filter(Boolean);
  if (key === "ArrowLeft") return linksOf([...rows[row].cells].slice(0, column)).at(-1);
  if (key === "ArrowRight") return linksOf([...rows[row].cells].slice(column + 1))[0];
  const distance = (link) => Math.abs(link.parentElement.cellIndex - column) + (link.parentElement.cellIndex ? 0 : column && 1000);
  const ahead = key === "ArrowUp" ? rows.slice(0, row).reverse() : rows.slice(row + 1);
  return ahead.map((each) => linksOf(each.cells)).find((links) => links.length)?.sort((a, b) => distance(a) - distance(b))[0];
}

document.querySelector(".grid")?.addEventListener("keydown", (event) => {
  if (!event.key.startsWith("Arrow") || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  nearestLink(event.target.closest("td, th"), event.key)?.focus();
});
