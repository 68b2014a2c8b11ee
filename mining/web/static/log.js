// Moves through a log without leaving the page, and fetches its lines as they are needed.

import { onKeys } from "./explorer.js";

const log = document.querySelector(".log");
const toast = document.querySelector(".toast");
const places = [...document.querySelectorAll(".places [data-line]")];
const numberOf = (line) => Number(line.id.slice(1));
const holds = (element, number) => Number(element.dataset.first) <= number && number <= Number(element.dataset.last);
// `cursor` is the end of the chosen lines that the arrow keys move.
let chosen, cursor, current, retry;
let fetching = Promise.resolve();

async function fill(number) {
  const gap = [...log.querySelectorAll(".gap")].find((each) => holds(each, number));
  if (!gap) return;
  const find = new URLSearchParams(location.search).get("find") ?? "";
  const query = new URLSearchParams({ first: gap.dataset.first, last: gap.dataset.last, line: number, find });
  const response = await fetch(`${log.dataset.lines}?${query}`).catch(() => null);
  const lines = response?.ok && (await response.text().catch(() => null));
  toast.hidden = Boolean(lines);
  if (!lines) {
    const reason = response?.status === 401 ? "Reload the page to sign in again." : response ? "The explorer answered with an error." : "The explorer did not answer.";
    toast.firstElementChild.textContent = `Line ${number.toLocaleString("en")} could not be fetched. ${reason}`;
    retry = () => (number === cursor ? reveal() : fetchLine(number));
    return;
  }
  // The server has escaped it, and the page's content policy would run nothing in it.
  gap.outerHTML = lines;
  paint();
}

// One at a time, since each answer changes the gaps.
const fetchLine = (number) => (fetching = fetching.then(() => fill(number)));

function paint() {
  const causes = new Set(places.filter((place) => place.dataset.role === "cause").map((place) => Number(place.dataset.line)));
  for (const line of log.querySelectorAll(".line")) {
    const number = numberOf(line);
    line.classList.toggle("chosen", chosen.first <= number && number <= chosen.last);
    line.classList.toggle("error", causes.has(number));
    line.classList.toggle("within", Boolean(current) && holds(current, number));
  }
  for (const place of places) place.ariaCurrent = place === current ? "true" : null;
}

function choose(first, last = first, place = places.find((each) => Number(each.dataset.line) === first)) {
  chosen = { first, last };
  cursor = first;
  current = place ?? current;
  paint();
}

function remember() {
  const address = new URL(location);
  address.hash = "";
  address.searchParams.set("line", chosen.last > chosen.first ? `${chosen.first}-${chosen.last}` : chosen.first);
  history.replaceState(null, "", address);
}

// The line at the cursor, fetched and unfolded. Nothing if it could not be fetched, or the cursor has moved on.
async function cursorLine() {
  const number = cursor;
  await fetchLine(number);
  const line = number === cursor && document.getElementById(`L${number}`);
  if (line && line.closest("details")) line.closest("details").open = true;
  return line;
}

async function reveal() {
  const line = await cursorLine();
  if (!line) return;
  // What led up to an error is above it.
  log.scrollTop = line.offsetTop - log.clientHeight * 0.55;
  if (current) current.parentElement.scrollTop = current.offsetTop - current.parentElement.clientHeight / 4;
  // On a phone the text is below the list, and the page itself scrolls.
  log.scrollIntoView({ block: "nearest" });
}

async function moveCursor(event) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const number = Math.min(Math.max(cursor + by, 1), Number(log.dataset.count));
  const other = !event.shiftKey ? number : cursor === chosen.first ? chosen.last : chosen.first;
  choose(Math.min(number, other), Math.max(number, other));
  cursor = number;
  const line = await cursorLine();
  if (!line) return;
  line.firstElementChild.focus({ preventScroll: true });
  line.scrollIntoView({ block: "nearest" });
}

function openAtFragment() {
  const linked = Number(/^#L(\d+)$/.exec(location.hash)?.[1]);
  choose(linked || Number(log.dataset.first), linked || Number(log.dataset.last));
  reveal();
}

function goTo(place) {
  const number = Number(place.dataset.line);
  choose(number, number, place);
  remember();
  reveal();
}

function step(by) {
  const from = current ? places.indexOf(current) : by > 0 ? -1 : 0;
  const otherPage = !places[from + by] && document.querySelector(`.pager [rel=${by > 0 ? "next" : "prev"}]`);
  if (otherPage) otherPage.click();
  else if (places.length) goTo(places.at((from + by) % places.length));
}

// Lines that arrive above those being read must not push them away.
async function loadMore(link) {
  const below = link === link.parentElement.lastElementChild && link.parentElement.nextElementSibling;
  const top = below && below.offsetTop - log.scrollTop;
  await fetchLine(Number(link.dataset.load));
  if (below) log.scrollTop = below.offsetTop - top;
}

async function teach() {
  const line = await cursorLine();
  if (!line) return;
  remember();
  line.querySelector(".teach a")?.click();
}

function onClick(event) {
  const link = event.target.closest("a, button");
  if (!link || event.ctrlKey || event.metaKey) return;
  if (link.dataset.step) step(Number(link.dataset.step));
  else if ("retry" in link.dataset) retry();
  else if (link.dataset.load) loadMore(link);
  else if (link.matches("[data-line] > .place")) goTo(link.parentElement);
  else if (link.matches(".line > a")) {
    const number = numberOf(link.parentElement);
    const other = event.shiftKey ? chosen.first : number;
    choose(Math.min(number, other), Math.max(number, other));
    remember();
  } else return;
  event.preventDefault();
}

if (log) {
  openAtFragment();
  addEventListener("hashchange", () => location.hash.startsWith("#L") && openAtFragment());
  onKeys({ n: () => step(1), p: () => step(-1), l: () => log.focus(), c: teach });
  log.addEventListener("keydown", moveCursor);
  // Browsers limit how often the address may change, so a key that is held down changes it once.
  log.addEventListener("keyup", (event) => event.key.startsWith("Arrow") && remember());
  document.querySelector("main").addEventListener("click", onClick);
  for (const fold of log.querySelectorAll("details")) {
    fold.addEventListener("toggle", () => {
      if (fold.open && !fold.querySelector(".line")) fetchLine(Number(fold.querySelector(".gap").dataset.first));
    });
  }
}
