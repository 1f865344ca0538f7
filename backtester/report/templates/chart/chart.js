// A chart that the server drew, fitted to a period and labelled for the room that it has. It is `figure.chart`.
const LETTER = 6.8; // pixels, about
const EDGE = 3; // pixels
const NEAR = 0.7; // days to a pixel, up to which single days are shaded

class Chart {
  isolated = null; // the name that the legend shows alone

  constructor(figure) {
    this.figure = figure;
    this.plot = figure.querySelector(".plot");
    [this.x, this.y] = JSON.parse(figure.dataset.axes).map((settings) => new Axis(settings));
    this.gridlines = Object.assign(document.createElement("div"), { className: "gridlines" });
    this.plot.prepend(this.gridlines);
    this.written = addElement(this.plot, "div", { className: "written" });
    [addReading, addIsolating, ...(this.x.unit === "date" ? [addPeriods, addDragging] : [])].forEach((add) => add(this));
    this.read();
    new ResizeObserver(() => this.label()).observe(this.plot);
  }

  // For a page's script: give the marks of this name new runs of [x, y] values, where a date is its ISO text.
  // Shading takes [start, end] for each run. The server writes the mark empty, with its colour and legend entry.
  fill(name, runs) {
    const across = (x) => this.x.place(this.x.unit === "date" ? dayOf(x) : x);
    const corners = ([start, end]) => [[across(start), 0], [across(start), 1], [across(end), 1], [across(end), 0]];
    const steps = (run) => run.slice(1).map(([x, y], n) => `${x - run[n][0]} ${y - run[n][1]}`).join(" ") || "0 0";
    for (const { path, kind, spans } of this.marks.filter((mark) => mark.name === name)) {
      const own = kind === "points" ? runs.flat().map((point) => [point]) : runs.filter((run) => run.length);
      const places = own.map((run) => (spans ? corners(run) : run.map(([x, y]) => [across(x), this.y.place(y)])));
      path.setAttribute("d", places.map((run) => `M${run[0].join(" ")}l${steps(run)}`).join(""));
    }
    this.read();
  }

  read() {
    this.marks = [...this.plot.querySelectorAll("path")].map(markOf);
    const placed = this.marks.filter((mark) => mark.spans !== "x");
    this.whole = this.x.around(placed.flatMap((mark) => mark.runs.flat().map(([x]) => x)));
    this.days = this.x.around(placed.flatMap(daysOf)).map(Math.round); // the first and the last, on an axis of dates
    this.view = { x: this.whole };
    this.draw();
  }

  zoom(start, end) {
    const period = [Math.max(start, this.whole[0]), Math.min(end, this.whole[1])];
    if (!(period[1] - period[0] >= SHORTEST_PERIOD)) return;
    this.view.x = period;
    this.draw();
  }

  // Isolating a line leaves the shading behind it, and isolating some shading leaves the lines.
  shown() {
    const chosen = this.marks.find((mark) => mark.name === this.isolated);
    const hiddenZoom = this.view.x[1] - this.view.x[0] <= NEAR * this.plot.clientWidth ? "far" : "near";
    const isShading = ({ kind, spans }) => kind === "bars" && spans === "y";
    const isRival = (mark) => chosen && mark.name && mark.name !== chosen.name && isShading(mark) === isShading(chosen);
    return this.marks.filter((mark) => mark.zoom !== hiddenZoom && !isRival(mark));
  }

  draw() {
    const [left, right] = this.view.x;
    // A stroke counts while any of it is in view, so that a line does not leave the plot at its edge.
    const isSeen = ([x], n, run) => [run[n - 1], run[n + 1]].some(([other] = [x]) => Math.max(x, other) > left && Math.min(x, other) < right);
    const heights = (mark) => mark.runs.flatMap((run) => (mark.spans ? run : run.filter(isSeen))).map(([, y]) => y);
    const [low, high] = (this.view.y = this.y.around(this.shown().filter((mark) => mark.spans !== "y").flatMap(heights)));
    this.plot.querySelector("svg").setAttribute("viewBox", `${left} ${-high} ${right - left} ${high - low}`);
    const stretches = { x: `matrix(${right - left} 0 0 1 ${left} 0)`, y: `matrix(1 0 0 ${high - low} 0 ${low})` };
    for (const { path, spans } of this.marks) if (spans) path.setAttribute("transform", stretches[spans]);
    this.label();
    this.figure.dispatchEvent(new Event("drawn"));
  }

  // All that depends on the plot's size in pixels.
  label() {
    this.gridlines.replaceChildren();
    this.labelAxis("y", this.plot.clientHeight / 30, () => 13);
    const longest = Math.max(this.plot.clientWidth / (this.x.names.length || 1) - 8, 64); // a longer name is cut short
    this.figure.style.setProperty("--longest", `${longest}px`);
    this.labelAxis("x", this.plot.clientWidth / 56, (label) => Math.min(LETTER * label.length, longest) + 6);
    const shown = this.shown();
    const [across, up] = this.pixelsPerPlace();
    for (const mark of this.marks) mark.path.setAttribute("display", shown.includes(mark) ? "inline" : "none");
    this.written.replaceChildren();
    for (const { kind, spots, colour, path } of shown) {
      const fits = ({ left, right, label }) => up >= 16 && across * (right - left) > LETTER * label.length + 4;
      const words = kind === "notes" ? spots : kind === "cells" && this.x.unit !== "date" ? spots.filter(fits) : [];
      for (const { x, y, label } of words) {
        const ink = path.getAttribute("opacity") > 0.68 ? "var(--paper)" : "var(--ink)";
        const look = kind === "notes" ? { bottom: `${100 * y}%`, color: colour } : { bottom: this.percent("y", y), color: ink };
        Object.assign(addElement(this.written, "span", { textContent: label }).style, { left: this.percent("x", x), ...look });
      }
    }
  }

  // `room` is the pixels that a label needs along the axis. One that would touch the last is left out.
  labelAxis(side, count, room) {
    const [axis, labels] = [this[side], this.figure.querySelector(`.${side}-labels`)];
    const pixels = this.pixelsPerPlace()[+(side === "y")];
    labels.replaceChildren();
    let last = null;
    for (const [place, textContent] of axis.ticks(this.view[side], Math.max(count, 2))) {
      if (last && pixels * Math.abs(place - last.place) < (room(textContent) + room(last.textContent)) / 2) continue;
      last = { place, textContent };
      const share = this.percent(side, place);
      const half = room(textContent) / 2 - 8; // a label at the very end may use the page's margin, and no more
      const style = side === "x" ? `left:min(${share}, 100% - ${half}px)` : `top:calc(100% - ${share})`;
      addElement(labels, "span", { textContent, style });
      if (!axis.names.length) addElement(this.gridlines, "div", { className: side, style: `${side === "x" ? "left" : "bottom"}:${share}` });
    }
  }

  inView(x) {
    return x >= this.view.x[0] && x <= this.view.x[1];
  }

  percent(side, place) {
    const [start, end] = this.view[side];
    return `${(100 * (place - start)) / (end - start)}%`;
  }

  pixelsPerPlace() {
    const { x, y } = this.view;
    return [this.plot.clientWidth / (x[1] - x[0]), this.plot.clientHeight / (y[1] - y[0])];
  }

  placeOf({ clientX, clientY }) {
    const box = this.plot.querySelector("svg").getBoundingClientRect();
    // The first and last days are thinner than a pixel, so the edges attract.
    const along = ([start, end], pixels, all) => (pixels < EDGE ? start : pixels > all - EDGE ? end : start + ((end - start) * pixels) / all);
    return [along(this.view.x, clientX - box.left, box.width), along(this.view.y, box.bottom - clientY, box.height)];
  }
}

for (const figure of document.querySelectorAll("figure.chart")) figure.chart = new Chart(figure);
