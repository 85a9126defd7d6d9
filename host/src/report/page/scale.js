// An axis as it is now shown: where a value lies on it, and its ticks.

import { extent, shortened, tickLabel } from "./numbers.js";

const MARGIN = 0.03;
const MOST_TICKS = 8;
// A logarithmic axis of fewer decades holds too few powers of ten, so it has even ticks.
const FEWEST_DECADES = 0.7;
// Zooming stops where rounding would start to show.
const FLAT = 1e-9;

const decimal = (digits, exponent) => Number(`${digits}e${exponent}`);
const wholeNumbers = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

export class Scale {
  /** `axis` is the host's description. */
  constructor(axis, range = axis.range, isLog = axis.isLog) {
    this.axis = axis;
    this.range = range;
    this.isLog = isLog;
  }

  /** With all of these values in view that can be. Undefined if none can. */
  static fitting(axis, values, isLog) {
    const ends = extent(values.filter((value) => Number.isFinite(value) && (!isLog || value > 0)));
    if (!ends) return undefined;
    const scale = new Scale(axis, ends, isLog);
    const [low, high] = ends.map((end) => scale.straighten(end));
    const margin = high - low > FLAT * Math.abs(low) ? MARGIN * (high - low) : 0.1 * Math.abs(low) || 1;
    return new Scale(axis, [scale.bend(low - margin), scale.bend(high + margin)], isLog);
  }

  get title() {
    return this.isLog ? `${this.axis.label} (log scale)` : this.axis.label;
  }

  straighten(value) {
    return this.isLog ? Math.log10(Math.max(value, Number.MIN_VALUE)) : value;
  }

  bend(straight) {
    return this.isLog ? 10 ** straight : straight;
  }

  /** From 0 to 1 if the value is in view. */
  share(value) {
    const low = this.straighten(this.range[0]);
    return (this.straighten(value) - low) / (this.straighten(this.range[1]) - low);
  }

  holds(value) {
    return value >= this.range[0] && value <= this.range[1];
  }

  /** The part between two shares of it. */
  zoomed(shares) {
    const [low, high] = this.range.map((end) => this.straighten(end));
    const range = extent(shares).map((share) => this.bend(low + share * (high - low)));
    return range[1] - range[0] > FLAT * Math.abs(range[0]) ? new Scale(this.axis, range, this.isLog) : this;
  }

  show(value) {
    return this.axis.categories[Math.round(value)] ?? shortened(value);
  }

  /** The most that leave room for their labels. `extentOf` is the length that a label takes, with its gap. */
  ticks(length, extentOf, cutShort = (name) => name) {
    const { categories, isWhole } = this.axis;
    const label = (value) => (categories.length > 0 ? cutShort(categories[value]) : tickLabel(value));
    const hasRoom = (tick, before) =>
      (tick.share - before.share) * length >= (extentOf(tick.label) + extentOf(before.label)) / 2;
    for (const values of this.candidates()) {
      const inView = values.filter((value) => this.holds(value) && (!isWhole || Number.isInteger(value)));
      const ticks = inView.map((value) => ({ share: this.share(value), label: label(value) }));
      if (ticks.every((tick, index) => index === 0 || hasRoom(tick, ticks[index - 1]))) return ticks;
    }
    return [];
  }

  /** Sets of values, from the densest to the sparsest. */
  *candidates() {
    const [low, high] = this.range;
    const count = this.axis.categories.length;
    if (count > 0) {
      for (const stride of wholeNumbers(1, count)) yield wholeNumbers(0, count - 1).filter((at) => at % stride === 0);
    } else if (this.isLog && Math.log10(high / low) >= FEWEST_DECADES) {
      const exponents = wholeNumbers(Math.floor(Math.log10(low)), Math.min(308, Math.ceil(Math.log10(high))));
      const multiples = (digits) => exponents.flatMap((exponent) => digits.map((digit) => decimal(digit, exponent)));
      if (this.axis.values.length > 0) yield this.axis.values;
      if (exponents.length <= 5) yield* [multiples([1, 2, 5]), multiples([1, 3])];
      for (const stride of wholeNumbers(1, exponents.length)) {
        yield exponents.filter((exponent) => exponent % stride === 0).map((exponent) => decimal(1, exponent));
      }
    } else {
      const leastStep = (high - low) / MOST_TICKS;
      const least = Math.floor(Math.log10(leastStep));
      for (const exponent of [least, least + 1, least + 2]) {
        for (const digit of [1, 2, 5].filter((digit) => decimal(digit, exponent) >= leastStep)) {
          const first = Math.floor(low / decimal(digit, exponent));
          yield wholeNumbers(first, first + MOST_TICKS + 1).map((index) => decimal(index * digit, exponent));
        }
      }
    }
  }
}
