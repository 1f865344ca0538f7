"use strict";

// The search, and one company's story.
const MATCHES = 8;
const signed = (value, digits) => value.toLocaleString("en", { signDisplay: "exceptZero", ...digits });
// The page holds seven digits of each sum.
const money = (value) => signed(Number(value.toPrecision(7)), { maximumFractionDigits: 0 });
const returnPoints = (value) => signed(100 * value, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
// So that "brk.b" finds BRK-B, and "estee" Estée Lauder.
const bare = (text) => text.normalize("NFD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const searchable = tickers.map((ticker, company) => [bare(ticker), bare(names[company])]);

function matches(query) {
  const wanted = bare(query);
  const closeness = (company) => {
    const [ticker, name] = searchable[company];
    const exact = tickers[company].toLowerCase() === query.toLowerCase();
    const tests = [ticker === wanted, ticker.startsWith(wanted), name.startsWith(wanted), `${ticker}${name}`.includes(wanted)];
    return [exact, ...(wanted ? tests : [])].indexOf(true);
  };
  const found = tickers.map((_, company) => [closeness(company), company]).filter(([order]) => order >= 0);
  return found.sort(([a], [b]) => a - b).map(([, company]) => company);
}

function listMatches() {
  const query = byId("find").value.trim();
  const found = matches(query);
  byId("matches").replaceChildren(
    ...found.slice(0, MATCHES).map((company) => {
      const link = companyLink(company);
      draw(link, "span", {}, ` ${names[company]}`);
      return link;
    }),
  );
  byId("find-note").textContent =
    found.length > MATCHES ? `The first ${MATCHES} of ${found.length} matches.` : query && !found.length ? "No company has that ticker or name." : "";
}

function listSpells(company, spells) {
  const { opened, closed, short, reason, reasons, profit, added, timesHeld } = lookup;
  const rows = spells.map((n) => [
    isoDate(opened[n]),
    reason[n] < 0 ? "the end" : isoDate(closed[n]),
    ...(profit ? [money(profit[n]), returnPoints(added[n])] : []),
    short[n] ? "short" : "long",
    reasons[reason[n]],
  ]);
  const headers = ["Held from", "To", ...(profit ? ["Profit", "Points"] : []), "Side", "Why it ended"];
  fillTable(byId("spells"), headers, rows, profit ? [0, 1, 4, 5] : [0, 1, 2, 3]);
  byId("spells").parentNode.hidden = !spells.length;
  const made = profit && spells.length ? `, for ${money(lookup.totalProfit[company])} after costs, or ${returnPoints(lookup.totalAdded[company])} points of return` : "";
  byId("company-summary").textContent = [
    spells.length ? `Held ${timesHeld[company] === 1 ? "once" : counted(timesHeld[company], "time")}${made}.` : "Never held.",
    `Scored at ${lookup.timesScored[company]} of ${counted(lookup.decisions, "decision")}.`,
    spells.length < timesHeld[company] ? `The last ${spells.length} holdings are shown; trades.csv has them all.` : "",
  ].join(" ").trim();
}

function drawRanks(company, spells) {
  const { chart } = byId("rank-chart").querySelector("figure");
  const runs = [[]]; // the line breaks where the company had no score
  lookup.dates.forEach((date, at) => (rankAt(company, at) ? runs.at(-1).push([date, rankAt(company, at)]) : runs.push([])));
  const held = (short) => spells.filter((n) => !!lookup.short[n] === short).map((n) => [lookup.opened[n], lookup.closed[n]].map(isoDate));
  chart.fill("Rank", runs);
  chart.fill("Held long", held(false));
  chart.fill("Held short", held(true));
}

function listRanks(company) {
  const ranked = [...lookup.dates.keys()].filter((at) => rankAt(company, at));
  const grouped = ranked.filter((at) => groupAt(company, at) !== undefined);
  const rows = ranked.map((at) => [lookup.dates[at], rankAt(company, at), lookup.scored[at]]);
  fillTable(byId("ranks"), ["Decision", "Rank", "Of"], rows, [0]);
  byId("company-peers").hidden = !grouped.length;
  byId("peer-date").replaceChildren(...grouped.map((at) => new Option(lookup.dates[at], at, false, at === grouped.at(-1))));
  byId("peer-date").onchange = ({ target: { value } }) => listMembers(byId("company-peers"), +value, groupAt(company, +value));
  if (grouped.length) byId("peer-date").dispatchEvent(new Event("change"));
}

async function showCompany(company) {
  await unpacked;
  const spells = [...lookup.company.keys()].filter((n) => lookup.company[n] === company);
  byId("find").value = "";
  listMatches();
  byId("company-view").hidden = false;
  byId("company-name").textContent = `${tickers[company]} ${names[company]}`;
  listSpells(company, spells);
  listRanks(company);
  drawRanks(company, spells);
  byId("company-name").focus({ preventScroll: true });
  byId("company").scrollIntoView();
}

byId("find").addEventListener("input", listMatches);
byId("finder").addEventListener("keydown", (event) => {
  const stops = [byId("find"), ...byId("matches").children];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === stops[0]) stops[1]?.click();
  else return;
  event.preventDefault();
});

// The address names the company, so that it can be linked to and Back returns to where the reader was.
function followAddress() {
  const company = tickers.indexOf(new URLSearchParams(location.hash.slice(1)).get("company"));
  if (company >= 0) showCompany(company);
}

for (const link of document.querySelectorAll("a[data-ticker]")) link.href = fragmentOf(link.dataset.ticker);
// A link to the address that the page already has brings no hashchange.
document.addEventListener("click", ({ target }) => target.closest("a[data-ticker]")?.hash === location.hash && followAddress());
addEventListener("hashchange", followAddress);
followAddress();
