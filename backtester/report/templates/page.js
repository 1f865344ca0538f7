"use strict";

// For the charts, and for each page's own script. A day is a count of days since 1970.
const DAY = 864e5;
const isoDate = (day) => new Date(Math.round(day) * DAY).toISOString().slice(0, 10);
const byId = (id) => document.getElementById(id);
const addElement = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

// Any table sorts by a click on a header, or Enter or Space. Figures go first, then words, then empty cells.
document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  if (!header) return;
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex].textContent.trim()), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
    return sign * (typeof a === "number" ? a - b : a.localeCompare(b));
  });
  body.append(...keyed.map(([, row]) => row));
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("th") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.target.click();
});

const UNITS = { k: 1e3, M: 1e6, B: 1e9, T: 1e12, "%": 1e-2, " bp": 1e-4 };

function sortKey(text) {
  if (text === "" || text === "n/a") return null;
  const figure = text.replaceAll(",", "").match(/^([-+]?\d+\.?\d*(?:e[-+]\d+)?)([kMBT%]| bp)?( |$)/);
  return figure ? figure[1] * (UNITS[figure[2]] ?? 1) : text;
}

// Paper cannot be clicked open.
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
