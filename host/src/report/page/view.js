// How a reader is looking at a chart: which lines are shown, and on which scales.

import { fromJson } from "./numbers.js";
import { Scale } from "./scale.js";

export class View {
  /** `chart` is the host's description. */
  constructor(chart) {
    const point = (numbers) => {
      const [x, y, low, high] = numbers.map(fromJson);
      return { x, y, low, high };
    };
    this.chart = chart;
    this.series = chart.series.map((series) => ({ ...series, points: series.points.map(point) }));
    this.reset();
  }

  reset() {
    this.hidden = new Set(this.series.filter((series) => series.isHidden));
    this.x = new Scale(this.chart.x);
    this.y = new Scale(this.chart.y);
    /** Whether the scale of y takes in every value, and not just those that the host found to matter. */
    this.showsAll = false;
    this.isChanged = false;
  }

  get shown() {
    return this.series.filter((series) => !this.hidden.has(series));
  }

  /** The lines that the scale of y follows. One that was hidden at first counts once it is shown. */
  get followed() {
    const mattering = this.shown.filter((series) => series.matters || series.isHidden);
    return this.showsAll || mattering.length === 0 ? this.shown : mattering;
  }

  toggle(series) {
    if (!this.hidden.delete(series)) this.hidden.add(series);
    this.fitY();
  }

  /** Shows it alone or, if it is alone, all those that were shown at first. */
  isolate(series) {
    const isAlone = this.shown.length === 1 && this.shown[0] === series;
    this.hidden = new Set(this.series.filter((other) => (isAlone ? other.isHidden : other !== series)));
    this.fitY();
  }

  toggleShowsAll() {
    this.showsAll = !this.showsAll;
    this.fitY();
  }

  canBeLog(name) {
    const isPositive = (point) => point[name] > 0 && point[name] < Infinity;
    return this.chart[name].categories.length === 0 && this.shown.some(({ points }) => points.some(isPositive));
  }

  toggleLogX() {
    const values = this.series.flatMap(({ points }) => points.map(({ x }) => x));
    this.x = Scale.fitting(this.chart.x, values, !this.x.isLog) ?? this.x;
    this.isChanged = true;
  }

  toggleLogY() {
    this.fitY(!this.y.isLog);
  }

  /** Each is two shares of its axis. Without those of y, it is fitted to what is left in view. */
  zoom(xShares, yShares) {
    const zoomed = this.x.zoomed(xShares);
    // Between two points there is nothing to read.
    if (!this.shown.some(({ points }) => points.some(({ x }) => zoomed.holds(x)))) return;
    this.x = zoomed;
    if (yShares) this.y = this.y.zoomed(yShares);
    else this.fitY(this.y.isLog, true);
    this.isChanged = true;
  }

  fitY(isLog = this.y.isLog, takesAll = this.showsAll) {
    const valuesOf = ({ points }) => points.filter(({ x }) => this.x.holds(x)).map(({ y }) => y);
    const original = new Scale(this.chart.y);
    // What the host left off the scale stays off, unless nothing of a line would be left.
    const worthShowing = (series) => {
      const inOriginal = valuesOf(series).filter((y) => original.holds(y));
      return takesAll || inOriginal.length === 0 ? valuesOf(series) : inOriginal;
    };
    const followed = this.followed;
    const values = followed.length > 1 ? followed.flatMap(worthShowing) : followed.flatMap(valuesOf);
    const anyValues = this.shown.flatMap(valuesOf);
    this.y = Scale.fitting(this.chart.y, values, isLog) ?? Scale.fitting(this.chart.y, anyValues, isLog) ?? this.y;
    this.isChanged = true;
  }

  /** What is not to be seen that was at first. */
  get notes() {
    const hidden = this.series.filter((series) => this.hidden.has(series) && !series.isHidden);
    const losesZero = this.x.isLog && !this.chart.x.isLog && this.shown.some(({ points }) => points[0]?.x <= 0);
    return [
      hidden.length > 0 && `Hidden: ${hidden.length} of ${this.series.length} lines.`,
      losesZero && `A logarithmic axis has no place for ${this.chart.x.label} of 0 or less.`,
    ].filter(Boolean);
  }
}
