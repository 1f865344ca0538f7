// What the reader can do to a chart: read it, zoom to a period, and isolate a line.
const SHORTEST_PERIOD = 3; // days
const LEAST_DRAG = 6; // pixels

// A mouse, a finger or the arrow keys, moving along the plot, read it.
function addReading(chart) {
  const { plot } = chart;
  const [cursor, tooltip] = ["cursor", "tooltip"].map((className) => addElement(plot, "div", { className, hidden: true }));
  const hide = () => (cursor.hidden = tooltip.hidden = true);
  const show = (x, y) => {
    const reading = readingAt(chart, x, y);
    if (!reading) return hide();
    tooltip.replaceChildren();
    for (const [words, colour] of reading.lines) {
      const line = addElement(tooltip, "div");
      if (colour) addElement(line, "i").style.background = colour;
      line.append(words);
    }
    cursor.hidden = tooltip.hidden = false;
    cursor.classList.toggle("dot", "y" in reading);
    cursor.style.left = chart.percent("x", reading.x);
    cursor.style.bottom = "y" in reading ? chart.percent("y", reading.y) : 0;
    const [across, width] = [cursor.offsetLeft, tooltip.offsetWidth];
    const left = across > plot.clientWidth / 2 ? across - width - 12 : across + 12;
    tooltip.style.left = `${Math.max(Math.min(left, plot.clientWidth - width), 0)}px`;
  };
  for (const type of ["pointermove", "pointerdown"]) plot.addEventListener(type, (event) => show(...chart.placeOf(event)));
  addKeys(chart, show, hide);
  // What a finger read stays after it lifts, until the reader touches something else or scrolls from here.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  plot.addEventListener("pointercancel", hide);
  document.addEventListener("pointerdown", (event) => event.target !== plot && hide());
  chart.figure.addEventListener("drawn", hide);
}

// The plot is a tab stop. Arrows go from value to value, ten at a time with Shift; Home and End go to the ends.
function addKeys(chart, show, hide) {
  const { plot } = chart;
  const spoken = addElement(chart.figure, "div", { className: "spoken", role: "status" }); // what is inside an image is not read out
  let at = null;
  const go = (stop) => {
    if (!(at = stop)) return;
    show(at.x, at.y);
    spoken.textContent = readingAt(chart, at.x, at.y)?.lines.map(([words]) => words).join(", ");
  };
  Object.assign(plot, { tabIndex: 0, ariaDescription: "Arrow keys read the values." });
  plot.addEventListener("focus", () => plot.matches(":focus-visible") && go(stopsOf(chart)[0]));
  plot.addEventListener("blur", hide);
  chart.figure.addEventListener("drawn", () => (at = null));
  plot.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const stops = stopsOf(chart);
    const upright = stops.some(({ y }) => y !== stops[0].y) ? { ArrowDown: ["y", -1], ArrowUp: ["y", 1] } : {};
    const way = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ...upright }[event.key];
    const end = { Home: 0, End: -1 }[event.key];
    if (event.key === "Escape") return hide();
    if (!way && end === undefined) return;
    event.preventDefault();
    if (!way || !at) return go(stops.at(end ?? 0));
    for (let steps = event.shiftKey ? 10 : 1; steps; steps--) at = nextStop(stops, at, ...way);
    go(at);
  });
}

// A legend's entry shows its marks alone; a second press brings the rest back.
function addIsolating(chart) {
  const entries = [...chart.figure.querySelectorAll(".legend > button")];
  if (entries.length < 2) return;
  for (const entry of entries) {
    Object.assign(entry, { disabled: false, ariaPressed: false, title: "Show this alone, or all again" });
    entry.addEventListener("click", () => {
      chart.isolated = chart.isolated === entry.value ? null : entry.value;
      chart.draw();
      for (const each of entries) {
        each.ariaPressed = each.value === chart.isolated;
        each.classList.toggle("dimmed", !chart.shown().some((mark) => mark.name === each.value));
      }
    });
  }
}

// Buttons for the last years, and fields for any two dates.
function addPeriods(chart) {
  const bar = addElement(chart.figure.querySelector(".legend"), "div", { className: "zoom", role: "group", ariaLabel: "Period" });
  const buttons = [["1y", 365], ["5y", 1826], ["All", Infinity]].map(([textContent, days]) => {
    const onclick = () => chart.zoom(chart.whole[1] - days, chart.whole[1]);
    return [addElement(bar, "button", { type: "button", textContent, onclick }), days];
  });
  const fields = ["From", "To"].map((ariaLabel) => addElement(bar, "input", { type: "date", ariaLabel, autocomplete: "off" }));
  // Not document.activeElement, which is the body for a moment as typing moves on from the month to the day.
  let focused = null;
  const dateAt = (place) => isoDate(Math.min(Math.max(place, chart.days[0]), chart.days[1]));
  const showDates = () => fields.forEach((field, n) => field === focused || (field.value = dateAt(chart.view.x[n])));
  const zoomToDates = () => {
    const [start, end] = fields.map(({ value }) => dayOf(value));
    chart.zoom(start <= chart.days[0] ? -Infinity : start, end >= chart.days[1] ? Infinity : end);
  };
  for (const field of fields) {
    field.addEventListener("change", zoomToDates);
    field.addEventListener("focus", () => (focused = field));
    field.addEventListener("blur", () => {
      focused = null;
      showDates();
    });
  }
  chart.figure.addEventListener("drawn", () => {
    const [[first, last], [start, end]] = [chart.whole, chart.view.x];
    for (const [button, days] of buttons) {
      button.hidden = days < Infinity && days >= last - first;
      button.ariaPressed = end === last && start === Math.max(last - days, first);
    }
    const [min, max] = chart.days.map(isoDate);
    for (const field of fields) if (field.min !== min || field.max !== max) Object.assign(field, { min, max });
    showDates();
  });
}

// A mouse zooms by dragging over a period, and back by a double click.
function addDragging(chart) {
  const { plot } = chart;
  const selection = addElement(plot, "div", { className: "selection", hidden: true });
  let start = null;
  const period = (event) => [start, chart.placeOf(event)[0]].sort((a, b) => a - b);
  plot.style.cursor = "crosshair";
  plot.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "mouse" || event.button) return;
    [start] = chart.placeOf(event);
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (start === null) return;
    const [left, right] = period(event).map((place) => chart.percent("x", place));
    Object.assign(selection.style, { left, width: `calc(${right} - ${left})` });
    selection.hidden = false;
  });
  plot.addEventListener("pointerup", (event) => selection.offsetWidth >= LEAST_DRAG && chart.zoom(...period(event).map(Math.round)));
  plot.addEventListener("lostpointercapture", () => ([start, selection.hidden] = [null, true]));
  plot.addEventListener("dblclick", () => chart.zoom(...chart.whole));
}

