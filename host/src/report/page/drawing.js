// Drawing a view of a chart: its axes, its lines, and the marks for what is beyond its scale.

import { svg } from "./elements.js";

const GAP = 5;
const TICK_LENGTH = 3;
const LABEL_GAP = 10;
// A category's name is cut short for its neighbours' sake, but not to less than this.
const LEAST_NAME_WIDTH = 70;
// A line's marks along an edge are at least this far apart.
const MARK_PITCH = 14;
// What lies far out of view is drawn as if it were this many plots away.
const FAR = 100;
export const SAMPLE_WIDTH = 26;

// By their meanings.
const MARKS = {
  "above the scale": "m0 -3.5l3.7 6.4h-7.4z",
  "below the scale": "m0 3.5l3.7 -6.4h-7.4z",
  diverged: "m-3 -3l6 6m0 -6l-6 6",
};

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const path = (places) => `M${places.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

/** The runs of neighbours that have the same key, each with that key. */
function stretches(items, keyOf) {
  const found = [];
  for (const item of items) {
    const key = keyOf(item);
    if (found.length > 0 && found.at(-1).key === key) found.at(-1).items.push(item);
    else found.push({ key, items: [item] });
  }
  return found;
}

const stretchesWhere = (items, holds) =>
  stretches(items, holds)
    .filter(({ key }) => key)
    .map((stretch) => stretch.items);

/** `y` is the middle of the letters. */
export function text(font, [x, y], anchor, words) {
  return svg("text", { x: x.toFixed(1), y: (y + 0.35 * font.size).toFixed(1), "text-anchor": anchor }, words);
}

export function mark(meaning, [x, y]) {
  return svg("path", { d: `${path([[x, y]])}${MARKS[meaning]}`, stroke: "currentColor", "stroke-width": 1.3 });
}

/** Gives what is in it a series' colour, for this page or for paper. */
function tinted(series, isForPaper, ...children) {
  const [light, dark] = series.style.colours;
  const colour = isForPaper ? { color: light } : { style: `color: light-dark(${light}, ${dark})` };
  return svg("g", { ...colour, fill: "currentColor" }, children);
}

function line(series, places, isForPaper) {
  return svg("path", {
    class: "line",
    d: path(places),
    fill: "none",
    stroke: "currentColor",
    "stroke-width": (series.isBold ? 2 : 1.2) * (isForPaper ? 1 : 1.25),
    "stroke-dasharray": series.style.dash || undefined,
    "stroke-linejoin": "round",
  });
}

function dot(series, [x, y], isForPaper) {
  const isAlone = series.points.length <= 2;
  return svg("circle", { cx: x.toFixed(1), cy: y.toFixed(1), r: (isAlone ? 3 : 1.9) * (isForPaper ? 1 : 1.4) });
}

/** A piece of its line, for a legend. */
export function sample(series, [x, y], isForPaper) {
  const ends = [-SAMPLE_WIDTH / 2, SAMPLE_WIDTH / 2].map((offset) => [x + offset, y]);
  const parts = [series.hasLine && line(series, ends, isForPaper), series.hasDots && dot(series, [x, y], isForPaper)];
  return tinted(series, isForPaper, parts);
}

export class Drawing {
  /** It takes the width from 0 to `width`, and its plot is `height` high. Afterwards it ends at `end`. */
  constructor(view, { width, height, font, start = 0, isForPaper = false }) {
    Object.assign(this, { view, width, font, isForPaper });
    const yTicks = view.y.ticks(height, () => 1.5 * font.lineHeight);
    const yTitle = font.wrap(view.y.title, height + font.lineHeight);
    const widest = Math.max(0, ...yTicks.map(({ label }) => font.width(label)));
    this.left = yTitle.length * font.lineHeight + widest + 3 * GAP;
    this.right = width - 2 * GAP;
    this.top = start + font.lineHeight;
    this.bottom = this.top + height;
    /** The meanings of the marks that it has. */
    this.marks = new Set();
    /** By series, all that is drawn of it. */
    this.layers = new Map(view.shown.map((series) => [series, []]));
    this.element = svg("g", { fill: "currentColor" }, this.yAxis(yTicks, yTitle), this.xAxis(), this.contents());
  }

  place(x, y) {
    const across = clamp(this.view.x.share(x), -FAR, FAR);
    const up = clamp(this.view.y.share(y), -FAR, FAR);
    return [this.left + across * (this.right - this.left), this.bottom - up * (this.bottom - this.top)];
  }

  /** The same, but at the edge if it is above or below. */
  placeInView({ x, y }) {
    const [across, down] = this.place(x, y);
    return [across, clamp(down, this.top, this.bottom)];
  }

  /** The shares of each axis at which a place lies. */
  shares([x, y]) {
    const shares = [(x - this.left) / (this.right - this.left), (this.bottom - y) / (this.bottom - this.top)];
    return shares.map((share) => clamp(share, 0, 1));
  }

  rule(places, opacity = 1) {
    return svg("path", { d: path(places), fill: "none", stroke: "currentColor", "stroke-width": 0.8, opacity });
  }

  yAxis(ticks, title) {
    const { font, left, right, top, bottom } = this;
    const tick = ({ share, label }) => {
      const y = bottom - share * (bottom - top);
      const from = (x) => [
        [left, y],
        [x, y],
      ];
      return [
        this.rule(from(left - TICK_LENGTH)),
        this.rule(from(right), 0.13),
        text(font, [left - GAP, y], "end", label),
      ];
    };
    const titleLine = (words, index) =>
      text(font, [-(top + bottom) / 2, 2 + (index + 0.5) * font.lineHeight], "middle", words);
    const frame = this.rule([
      [left, top],
      [left, bottom],
      [right, bottom],
    ]);
    return [ticks.map(tick), frame, svg("g", { transform: "rotate(-90)" }, title.map(titleLine))];
  }

  xAxis() {
    const { font, left, right, top, bottom, width } = this;
    const scale = this.view.x;
    const length = right - left;
    const roomForName = Math.max(LEAST_NAME_WIDTH, length / (scale.range[1] - scale.range[0]) - LABEL_GAP);
    const ticks = scale.ticks(
      length,
      (label) => font.width(label) + LABEL_GAP,
      (name) => font.cutShort(name, roomForName),
    );
    // Clear of the lowest label of y, which may be level with this axis.
    const level = bottom + font.lineHeight - 1;
    let freeFrom = -Infinity;
    const tick = ({ share, label }) => {
      const x = left + share * length;
      const from = (y) => [
        [x, bottom],
        [x, y],
      ];
      const half = font.width(label) / 2;
      // The label at an end may be moved inwards to stay in the picture.
      const centre = clamp(x, half + 1, width - half - 1);
      const hasRoom = centre - half >= freeFrom;
      freeFrom = hasRoom ? centre + half + 1 : freeFrom;
      return [
        this.rule(from(bottom + TICK_LENGTH)),
        this.rule(from(top), 0.13),
        hasRoom && text(font, [centre, level], "middle", label),
      ];
    };
    const title = font.wrap(scale.title, length);
    const titleLine = (words, index) =>
      text(font, [left + length / 2, level + 2 + (index + 1) * font.lineHeight], "middle", words);
    this.end = level + (title.length + 1) * font.lineHeight;
    return [ticks.map(tick), title.map(titleLine)];
  }

  contents() {
    const { left, right, top, bottom } = this;
    // The best is drawn last, but a solid line would hide an equal one that it lay on.
    const isDashed = (series) => series.style.dash !== "";
    const order = this.view.shown.toReversed().sort((a, b) => isDashed(a) - isDashed(b) || a.isBold - b.isBold);
    const layer = (draw) =>
      order.map((series) => {
        const points = series.points.filter(({ x }) => !this.view.x.isLog || x > 0);
        const group = tinted(series, this.isForPaper, draw.call(this, series, points));
        group.dataset.series = series.label;
        this.layers.get(series).push(group);
        return group;
      });
    const box = { x: left, y: top, width: right - left, height: bottom - top };
    // An inner SVG clips what is in it.
    const clipped = svg(
      "svg",
      { ...box, viewBox: Object.values(box).join(" ") },
      layer(this.errors),
      layer(this.lines),
    );
    return [clipped, layer(this.edgeMarks)];
  }

  errors(series, points) {
    const hasError = ({ low, high }) => Number.isFinite(low) && Number.isFinite(high);
    const ends = (point) => [this.place(point.x, point.low), this.place(point.x, point.high)];
    if (series.hasDots) {
      const bars = points.filter((point) => hasError(point) && this.view.y.holds(point.y)).map(ends);
      return svg("path", { d: bars.map(path).join(""), stroke: "currentColor" });
    }
    // The band of a line that is out of view could still cover the plot.
    if (!this.view.followed.includes(series)) return undefined;
    return stretchesWhere(points, hasError).map((stretch) => {
      const pairs = stretch.map(ends);
      const outline = [...pairs.map(([low]) => low), ...pairs.map(([, high]) => high).reverse()];
      return svg("path", { d: `${path(outline)}Z`, opacity: 0.16 });
    });
  }

  lines(series, points) {
    const place = ({ x, y }) => this.place(x, y);
    const pieces = series.hasLine ? stretchesWhere(points, ({ y }) => Number.isFinite(y)) : [];
    const dotted = series.hasDots ? points.filter(({ y }) => this.view.y.holds(y)) : [];
    return [
      pieces.map((piece) => line(series, piece.map(place), this.isForPaper)),
      dotted.map((point) => dot(series, place(point), this.isForPaper)),
    ];
  }

  /** At each end of each stretch that is out of view. */
  edgeMarks(series, points) {
    const meaningOf = ({ y }) => {
      if (!Number.isFinite(y)) return "diverged";
      if (this.view.y.holds(y)) return undefined;
      return y > this.view.y.range[1] ? "above the scale" : "below the scale";
    };
    const marks = [];
    const meanings = new Set();
    let freeFrom = -Infinity;
    const withinX = points.filter(({ x }) => this.view.x.holds(x));
    for (const { key: meaning, items } of stretches(withinX, meaningOf)) {
      if (!meaning) continue;
      for (const end of [items[0], items.at(-1)]) {
        const place = this.placeInView(end);
        if (place[0] < freeFrom && meanings.has(meaning)) continue;
        marks.push(mark(meaning, place));
        meanings.add(meaning);
        this.marks.add(meaning);
        freeFrom = place[0] + MARK_PITCH;
      }
    }
    return marks;
  }
}
