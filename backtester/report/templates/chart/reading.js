// Reading values back from a chart's paths, which are written "M x y l dx dy dx dy ..." for each run of points.
function runsOf(path) {
  return path.getAttribute("d").split("M").slice(1).map((text) => {
    const steps = text.match(/-?[\d.]+(e[-+]\d+)?/g);
    let [x, y] = [0, 0];
    return Array.from({ length: steps.length / 2 }, (_, n) => [(x += +steps[2 * n]), (y += +steps[2 * n + 1])]);
  });
}

// A mark as the script knows it. Its `spots` are what can be read: where each is, its size, and any label.
function markOf(path) {
  const [kind, runs, labels] = [path.classList[0], runsOf(path), JSON.parse(path.dataset.labels ?? "[]")];
  const dots = () => runs.map(([[x, y]], n) => ({ x, y, size: y, label: labels[n] }));
  const spots = {
    line: () => runs.flat().map(([x, y]) => ({ x, y, size: y })),
    points: dots,
    notes: dots,
    bars: () => runs.map(([[left, foot], , [right, y]]) => ({ x: (left + right) / 2, y, size: y - foot, left, right })),
    cells: () => runs.map(([[left, y], [right]]) => ({ x: (left + right) / 2, y, label: labels[0], left, right })),
  }[kind]?.() ?? [];
  return { path, kind, runs, spots, colour: path.style.color, ...path.dataset };
}

// The days that a mark is about. A bar or a cell reaches past its own.
function daysOf({ kind, spans, spots, runs }) {
  if (kind === "cells") return spots.map(({ left }) => left);
  return kind === "bars" ? spots.map(({ x, right }) => (spans ? right : x)) : runs.flat().map(([x]) => x);
}

// How the chart is read, and the marks that are.
function readable(chart) {
  const marks = chart.shown().filter((mark) => !mark.spans && mark.spots.length);
  const of = (kind) => marks.filter((mark) => mark.kind === kind);
  if (of("cells").length) return [cellAt, of("cells")];
  if (of("points").length && chart.x.unit !== "date") return [pointAt, of("points")];
  return [columnAt, marks.filter((mark) => mark.kind !== "points")];
}

// The places in view that the keys visit, from left to right. Bars side by side are one.
function stopsOf(chart) {
  const [reader, marks] = readable(chart);
  const spots = marks.flatMap((mark) => mark.spots).filter(({ x }) => chart.inView(x)).sort((a, b) => a.x - b.x || b.y - a.y);
  if (reader !== columnAt) return spots;
  const label = ({ x }) => (chart.x.names.length ? chart.x.text(x) : x.toFixed(4));
  return spots.filter((spot, n) => !n || label(spot) !== label(spots[n - 1])).map(({ x }) => ({ x, y: 0 }));
}

// The nearest stop along `side` in the direction of `sign`, or `from` itself at the edge.
function nextStop(stops, from, side, sign) {
  const gap = (stop) => sign * (stop[side] - from[side]);
  const ahead = stops.filter((stop) => gap(stop) > 1e-6);
  const nearest = leastBy(ahead, gap);
  const level = ahead.filter((stop) => gap(stop) - gap(nearest) < 1e-6);
  return leastBy(level, ({ x, y }) => Math.hypot(x - from.x, y - from.y)) ?? from;
}

// What the chart says at the place (x, y): the spot to mark, and lines of [words, colour].
function readingAt(chart, x, y) {
  const [reader, marks] = readable(chart);
  if (reader !== columnAt) return reader(chart, marks, x, y);
  const column = columnAt(chart, marks, x);
  const covers = ({ left, right }) => left < column?.x && column.x <= right;
  for (const mark of chart.marks) {
    if (mark.spans && mark.zoom !== "far" && mark.spots.some(covers)) column.lines.push([mark.name, mark.colour]);
  }
  return column;
}

const titled = (axis, place) => `${axis.title && axis.title + ": "}${axis.text(place)}`;

function cellAt(chart, marks, x, y) {
  const cell = marks.flatMap((mark) => mark.spots).find((cell) => cell.left <= x && x <= cell.right && Math.abs(cell.y - y) <= 0.5);
  const column = cell && (chart.x.unit === "date" ? cell.left : cell.x);
  return cell && { ...cell, lines: [[titled(chart.y, cell.y)], [titled(chart.x, column)], [cell.label]] };
}

function pointAt(chart, marks, x, y) {
  const [across, up] = chart.pixelsPerPlace();
  const distance = (spot) => Math.hypot(across * (spot.x - x), up * (spot.y - y));
  const [mark, spot] = leastBy(marks.map((mark) => [mark, leastBy(mark.spots, distance)]), ([, spot]) => distance(spot));
  const figures = chart.x.unit === "none" ? [] : [[titled(chart.x, spot.x)], [titled(chart.y, spot.y)]];
  return { ...spot, lines: [[spot.label ?? mark.name, mark.colour], ...figures].filter(([words]) => words) };
}

function columnAt(chart, marks, x) {
  const distance = (spot) => Math.abs(spot.x - x) + (chart.inView(spot.x) ? 0 : Infinity);
  const nearest = marks.map((mark) => ({ mark, ...leastBy(mark.spots, distance) }));
  const at = leastBy(nearest, distance)?.x;
  if (!chart.inView(at)) return null;
  const legend = [...chart.figure.querySelectorAll(".legend > button")].map((entry) => entry.value);
  const lines = nearest
    .sort((a, b) => legend.indexOf(a.mark.name) - legend.indexOf(b.mark.name))
    .filter((spot) => chart.x.text(spot.x) === chart.x.text(at))
    .map(({ mark, size }) => [mark.name ? `${mark.name}: ${chart.y.text(size)}` : titled(chart.y, size), mark.colour]);
  return { x: at, lines: [[titled(chart.x, at)], ...lines] };
}

