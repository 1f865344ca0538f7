"use strict";

// The picker of decisions.
const words = (text) => text.replaceAll("_", " ");
const colour = (group) => palette[group % palette.length];
const hasShorts = quarters.some(({ moves }) => moves.some(([, action]) => action === "shorted"));

function drawMap(quarter) {
  const held = new Set(quarter.moves.filter(([, action]) => action === "bought" || action === "kept").map(([company]) => company));
  byId("map").replaceChildren();
  for (const [company, group, x, y] of [...quarter.points].sort((a, b) => held.has(a[0]) - held.has(b[0]))) {
    const look = held.has(company) ? { r: 4, stroke: "var(--ink)" } : { r: 2.6, opacity: 0.75 };
    const dot = draw(byId("map"), "circle", { cx: 8 + 0.384 * x, cy: 272 - 0.264 * y, fill: colour(group), ...look });
    draw(dot, "title", {}, `${tickers[company]} ${names[company]}, group ${group}`);
  }
}

function drawTrace({ trace, k: chosen }) {
  const svg = byId("trace");
  svg.replaceChildren();
  svg.parentNode.hidden = !trace.length;
  const top = Math.max(...trace.map(([, silhouette]) => silhouette), 0.01);
  const step = 400 / Math.max(trace.length, 5);
  trace.forEach(([k, silhouette], n) => {
    const height = (230 * Math.max(silhouette, 0)) / top;
    const text = { x: (n + 0.5) * step, "text-anchor": "middle", "font-size": Math.min(11, step / 3.2), fill: "var(--muted)" };
    draw(svg, "rect", { x: (n + 0.15) * step, y: 255 - height, width: 0.7 * step, height, fill: k === chosen ? palette[0] : "var(--band)" });
    draw(svg, "text", { ...text, y: 250 - height }, silhouette.toFixed(3));
    draw(svg, "text", { ...text, y: 272 }, k);
  });
}

function listGroups({ date, groups, ratios }) {
  const rows = groups.map(({ group, size, sectors, members }) => [
    group,
    size,
    members.map((company) => tickers[company]).join(", "),
    sectors.map(([sector, share]) => `${words(sector)} ${share}%`).join(", "),
  ]);
  fillTable(byId("groups"), ["Group", "Size", "Largest members", "Main sectors"], rows, [0, 2, 3], date);
  const medians = ratios.map((name, n) => [words(name), ...groups.map(({ typical }) => typical[n])]);
  fillTable(byId("ratios"), ["Median, by group", ...groups.map(({ group }) => group)], medians, [0], date);
  [...byId("groups").tBodies[0].rows].forEach(({ cells: [first] }, n) =>
    first.prepend(draw(first, "i", { style: `background:${colour(groups[n].group)}` })),
  );
}

// A large run's map and tables are cut short, but every group can be listed.
async function offerMembers({ date, groups, points }) {
  byId("map-date").textContent = date;
  await unpacked;
  const at = lookup.dates.indexOf(date);
  const all = [...groupsAt(at)];
  const companies = all.flatMap(([, members]) => members).length;
  byId("peers-note").textContent = [
    points.length < companies ? `The map has the largest ${points.length} of ${companies} companies.` : "",
    groups.length < all.length ? `The tables have the first ${groups.length} of ${all.length} groups.` : "",
  ].join(" ").trim();
  byId("group").replaceChildren(new Option("choose a group", ""), ...all.map(([name]) => new Option(`group ${name}`, name)));
  byId("group").onchange = ({ target: { value } }) => listMembers(byId("group-members"), at, value);
  byId("group").dispatchEvent(new Event("change"));
}

function showQuarter() {
  const at = byId("quarter").selectedIndex;
  const quarter = quarters[at];
  // A disabled button would lose the keyboard's focus.
  byId("previous").ariaDisabled = at === 0;
  byId("next").ariaDisabled = at === quarters.length - 1;
  // Only a quarter's first decision has peer groups of its own; the others show the latest.
  const peers = quarters.slice(0, at + 1).findLast(({ points }) => points);
  byId("peers").hidden = !peers;
  if (peers) [drawMap, drawTrace, listGroups, offerMembers].forEach((part) => part({ ...peers, moves: quarter.moves }));

  const rows = quarter.moves.map(([company, action, reason, rank, score, amount, later]) => [
    companyLink(company), names[company], later ? `${action} on ${later}` : action, reason, rank, score, amount.toLocaleString("en"),
  ]);
  fillTable(byId("moves"), ["Ticker", "Name", "Action", "Why", "Rank", "Score", "Traded"], rows, [0, 1, 2, 3], quarter.date);
  const count = (action) => `${quarter.moves.filter((move) => move[1] === action && !move[6]).length} ${action}`;
  byId("quarter-note").textContent =
    rows.length < quarter.move_count
      ? `The first ${rows.length} of ${quarter.move_count} moves; trades.csv has them all.`
      : ["bought", "kept", "sold", ...(hasShorts ? ["shorted", "covered"] : [])].map(count).join(", ");
  const later = quarter.moves.filter((move) => move[6]).length;
  if (later) byId("quarter-note").append(` (${later} closed later)`);
  if (peers && peers !== quarter) byId("quarter-note").append(` (Peer groups are those of ${peers.date}.)`);
}

byId("quarter").addEventListener("change", showQuarter);
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    if (byId(id).ariaDisabled === "true") return;
    byId("quarter").selectedIndex += step;
    showQuarter();
  });
}
// After Back, the browser restores the chosen date without a change event.
addEventListener("pageshow", showQuarter);
showQuarter();
