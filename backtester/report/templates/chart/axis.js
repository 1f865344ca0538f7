// An axis turns places in the drawing into values and words, and chooses its ticks.
const dayOf = (date) => Date.parse(date) / DAY;
const inFigures = (value, options) => value.toLocaleString("en", { signDisplay: "negative", ...options });
const leastBy = (items, size) => items.reduce((best, item) => (size(item) < size(best) ? item : best), items[0]);

class Axis {
  constructor(settings) {
    Object.assign(this, settings);
  }

  place(value) {
    return this.factor * (this.unit === "log" ? Math.log(value) : value);
  }

  value(place) {
    return this.unit === "log" ? Math.exp(place / this.factor) : place / this.factor;
  }

  // The view, as [start, end], that holds these places.
  around(places) {
    const all = [...places, ...this.edges.map((edge) => this.place(edge))];
    if (!all.length) return [0, 1];
    const [low, high] = [leastBy(all, (place) => place), leastBy(all, (place) => -place)];
    const spare = high > low ? this.margin * (high - low) : 1;
    return [low - spare, high + spare];
  }

  // A place in full, for a reading.
  text(place) {
    const value = this.value(place);
    if (this.names.length) return leastBy(this.names, ([at]) => Math.abs(at - value))[1];
    if (this.unit === "date") return isoDate(value);
    if (this.unit === "percent") return inFigures(value, { style: "percent", maximumFractionDigits: 2 });
    if (this.unit === "whole" || (this.unit === "log" && value >= 1000)) return inFigures(value, { maximumFractionDigits: 0 });
    return this.unit === "log" ? inFigures(value, { maximumSignificantDigits: 5 }) : this.brief(value, 3);
  }

  brief(value, maximumSignificantDigits = 8) {
    const style = this.unit === "percent" ? "percent" : "decimal";
    const notation = Math.abs(value) >= (this.unit === "log" ? 1e3 : 1e4) ? "compact" : "standard";
    return inFigures(value, { style, notation, maximumSignificantDigits }).replace("K", "k");
  }

  // At most about `count` of [place, label] within the view; names are all offered.
  ticks(view, count) {
    const [low, high] = view.map((place) => this.value(place)).sort((a, b) => a - b);
    let ticks = this.names;
    if (this.unit === "date") ticks = dateTicks(low, high, count);
    else if (this.unit !== "none" && !ticks.length) {
      const values = this.unit === "log" && high > 5 * low ? logTicks(low, high, count) : evenTicks(low, high, count);
      const isRank = this.unit === "whole" && this.factor < 0; // counted down from the top, where there is no 0
      const kept = values.filter((value) => this.unit !== "whole" || value % 1 === 0).map((value) => (isRank ? Math.max(value, 1) : value));
      ticks = [...new Set(kept)].map((value) => [value, this.brief(value)]);
    }
    return ticks.filter(([value]) => value >= low && value <= high).map(([value, label]) => [this.place(value), label]);
  }
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => +((first + n) * step).toPrecision(12));
}

function evenTicks(low, high, count) {
  const least = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(least));
  return multiples(power * [1, 2, 5, 10].find((step) => step * power >= least), low, high);
}

function logTicks(low, high, count) {
  const decades = Math.log10(high / low);
  const leads = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5]].find(({ length }) => length * decades <= count) ?? [1];
  const powers = multiples(Math.ceil(decades / count), Math.log10(low) - 1, Math.log10(high));
  return powers.flatMap((power) => leads.map((lead) => lead * 10 ** power));
}

function dateTicks(low, high, count) {
  const named = (day, options) => [day, new Date(day * DAY).toLocaleDateString("en", { timeZone: "UTC", ...options })];
  const gap = (high - low) / count;
  if (gap <= 14) {
    const step = [1, 2, 7, 14].find((days) => days >= gap);
    return multiples(step, low, high).map((day) => named(day, { month: "short", day: "numeric" }));
  }
  const step = [1, 2, 3, 6, 12, 24, 36, 60, 120, 240].find((months) => months * 30.5 >= gap) ?? 600;
  const month = (day) => 1970 * 12 + day / 30.437;
  return multiples(step, month(low) - 1, month(high) + 1).map((n) =>
    named(Date.UTC(0, n - 1900 * 12) / DAY, n % 12 ? { month: "short" } : { year: "numeric" }),
  );
}

