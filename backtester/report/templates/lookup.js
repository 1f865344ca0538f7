"use strict";

// Every company's ranks, groups and holdings, for the picker and the search. Users' text goes in only as text nodes.
const { quarters, companies: [tickers, names], palette } = JSON.parse(byId("quarters").textContent);

async function unpack(text, Numbers) {
  const deflated = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const planes = new Uint8Array(await new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  return new Numbers(planes.map((_, n) => planes[(n % 4) * (planes.length / 4) + (n >> 2)]).buffer);
}

const lookup = JSON.parse(byId("lookup").textContent);
const unpacked = Promise.all(
  [[lookup.integers, Int32Array], [lookup.floats, Float32Array]].flatMap(([arrays, Numbers]) =>
    Object.entries(arrays).map(async ([name, text]) => (lookup[name] = await unpack(text, Numbers))),
  ),
);

// `at` is a place in lookup.dates.
const rankAt = (company, at) => lookup.rank[company * lookup.dates.length + at] || null;
const groupAt = (company, at) => lookup.group_names[lookup.group[company * lookup.dates.length + at] - 1];

// Each group's members, best first. Those without a score are known only from the map.
function groupsAt(at) {
  const { points = [] } = quarters.find(({ date }) => date === lookup.dates[at]);
  const mapped = new Map(points.map(([company, group]) => [company, String(group)]));
  const groups = new Map(lookup.group_names.map((name) => [name, []]));
  for (const company of [...tickers.keys()].sort((a, b) => (rankAt(a, at) ?? 1e9) - (rankAt(b, at) ?? 1e9))) {
    const name = groupAt(company, at) ?? mapped.get(company);
    if (name !== undefined) (groups.get(name) ?? groups.set(name, []).get(name)).push(company);
  }
  return new Map([...groups].filter(([, members]) => members.length));
}

function listMembers(box, at, name) {
  const date = lookup.dates[at];
  const members = groupsAt(at).get(name);
  if (!members) return box.querySelectorAll(".note, table").forEach((each) => each.replaceChildren());
  const size = quarters.find((each) => each.date === date).groups?.find(({ group }) => String(group) === name)?.size;
  box.querySelector(".note").textContent =
    size > members.length
      ? `${members.length} of the ${size} members of group ${name} on ${date}. The others had no score.`
      : `All ${members.length} members of group ${name} on ${date}.`;
  const rows = members.map((company) => [companyLink(company), names[company], rankAt(company, at)]);
  fillTable(box.querySelector("table"), ["Ticker", "Name", "Rank"], rows, [0, 1], date);
}

const fragmentOf = (ticker) => `#${new URLSearchParams({ company: ticker })}`;

function companyLink(company) {
  const link = Object.assign(document.createElement("a"), { href: fragmentOf(tickers[company]), textContent: tickers[company] });
  link.dataset.ticker = tickers[company];
  return link;
}

function draw(parent, tag, attributes, content = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.append(content);
  return parent.appendChild(shape);
}

function fillTable(table, headers, rows, textColumns, date) {
  table.replaceChildren();
  const addRow = (section, tag, cells) => {
    const row = section.insertRow();
    cells.forEach((cell, n) => draw(row, tag, textColumns.includes(n) ? { class: "text" } : {}, cell ?? ""));
  };
  addRow(table.createTHead(), "th", headers);
  for (const header of table.tHead.rows[0].cells) header.tabIndex = 0;
  if (date) table.tHead.rows[0].cells[0].dataset.date = date; // in print, the header repeats on each page
  const body = table.createTBody();
  rows.forEach((cells) => addRow(body, "td", cells));
}
