"use strict";

// The search for a series: its group, its nearest neighbours, and where they lie on the map. Text goes in only as text.
const MATCHES_SHOWN = 8;
const [field, found] = ["sought", "found"].map(byId);
const grouped = JSON.parse(byId("nearest").textContent);
const nearest = new Map(grouped.map(([name, others]) => [name, others.map(([n, correlation]) => [grouped[n][0], correlation])]));
const map = document.querySelector('[data-name="sought"].points')?.closest("figure").chart;

// The page's own lists say what each series is.
const series = new Map();
for (const item of document.querySelectorAll("details li")) {
  series.set(item.dataset.name, { name: item.dataset.name, text: item.textContent, group: item.closest("details") });
}
for (const row of document.querySelectorAll("#unclustered tbody tr")) {
  const [name, reason, title] = [...row.cells].map((cell) => cell.textContent);
  series.set(name, { name, text: title ? `${name}: ${title}` : name, reason });
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

// Those with every word, the ones of that very name first.
function matching(query) {
  const words = plain(query).split(/\s+/);
  const closeness = ({ name }) => (name === query) + (plain(name) === plain(query)) + plain(name).startsWith(plain(query));
  const matches = [...series.values()].filter(({ text }) => words.every((word) => plain(text).includes(word)));
  return matches.sort((a, b) => closeness(b) - closeness(a));
}

function addLink(parent, { name, text }) {
  const onclick = (event) => {
    event.preventDefault();
    field.value = name;
    search();
    found.querySelector("h3").focus(); // the link itself is gone
  };
  addElement(parent, "a", { href: "#sought", textContent: text, onclick });
}

function describe({ name, text, group, reason }) {
  addElement(found, "h3", { textContent: text, tabIndex: -1 });
  if (!group) return addElement(found, "p", { textContent: `In no group (${reason}).` });
  const textContent = group.querySelector("summary").textContent;
  addElement(addElement(found, "p"), "a", { href: `#${group.id}`, textContent, onclick: () => (group.open = true) });
  addElement(found, "p", { className: "note", textContent: "Its highest correlations, among grouped series that span at least half of its life:" });
  const list = addElement(found, "ol");
  for (const [other, correlation] of nearest.get(name)) {
    const item = addElement(list, "li");
    addLink(item, series.get(other));
    item.append(` (${correlation.toFixed(2)})`);
  }
}

function markOnMap(name) {
  const placeOf = (wanted) => {
    const { x, y } = map.marks.flatMap((mark) => mark.spots).find(({ label }) => label === wanted);
    return [map.x.value(x), map.y.value(y)];
  };
  map.fill("sought", nearest.has(name) ? [[placeOf(name)]] : []);
  map.fill("nearest", (nearest.get(name) ?? []).map(([other]) => [placeOf(name), placeOf(other)]));
}

function search() {
  const [best, ...others] = field.value.trim() ? matching(field.value) : [];
  found.replaceChildren();
  if (map) markOnMap(best?.name);
  if (best) describe(best);
  else if (field.value.trim()) addElement(found, "p", { textContent: "No series has that in its name or title." });
  if (!others.length) return;
  const more = addElement(found, "p", { className: "note", textContent: "Also matching: " });
  others.slice(0, MATCHES_SHOWN).forEach((other, n) => {
    if (n) more.append(" · ");
    addLink(more, other);
  });
  if (others.length > MATCHES_SHOWN) more.append(` and ${others.length - MATCHES_SHOWN} more`);
}

field.addEventListener("input", search);
