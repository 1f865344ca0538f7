// What the reader can do to a chart: read it, zoom to a period, and isolate a line.
const SHORTEST_PERIOD = 3; // days
const LEAST_DRAG = 6; // pixels

// A mouse or a finger moving along the plot reads it.
function addReading(chart) {
  const { plot } = chart;
  const [cursor, tooltip] = ["cursor", "tooltip"].map((className) => addElement(plot, "div", { className, hidden: true }));
  const hide = () => (cursor.hidden = tooltip.hidden = true);
  const show = (event) => {
    const reading = readingAt(chart, ...chart.placeOf(event));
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
    const [x, width] = [cursor.offsetLeft, tooltip.offsetWidth];
    const left = x > plot.clientWidth / 2 ? x - width - 12 : x + 12;
    tooltip.style.left = `${Math.max(Math.min(left, plot.clientWidth - width), 0)}px`;
  };
  plot.addEventListener("pointermove", show);
  plot.addEventListener("pointerdown", show);
  // What a finger read stays after it lifts, until the reader touches something else or scrolls from here.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  plot.addEventListener("pointercancel", hide);
  document.addEventListener("pointerdown", (event) => event.target !== plot && hide());
  chart.figure.addEventListener("drawn", hide);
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
  const showDates = () => fields.forEach((field, n) => field === document.activeElement || (field.value = isoDate(chart.view.x[n])));
  for (const field of fields) {
    field.addEventListener("change", () => chart.zoom(...fields.map(({ value }) => dayOf(value))));
    field.addEventListener("blur", showDates);
  }
  chart.figure.addEventListener("drawn", () => {
    const [[first, last], [start, end]] = [chart.whole, chart.view.x];
    for (const [button, days] of buttons) {
      button.hidden = days < Infinity && days >= last - first;
      button.ariaPressed = end === last && start === Math.max(last - days, first);
    }
    fields.forEach((field) => field.min === isoDate(first) || Object.assign(field, { min: isoDate(first), max: isoDate(last) }));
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

