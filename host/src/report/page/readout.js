// What a pointer picks in a chart, and the box that gives every line's value there.

import { SAMPLE_WIDTH, sample } from "./drawing.js";
import { html, svg } from "./elements.js";
import { rounded } from "./numbers.js";

// From the pointer to the box.
const OFFSET = 16;

export function legendSample(draw) {
  return svg(
    "svg",
    { class: "sample", width: SAMPLE_WIDTH, height: 12, fill: "currentColor" },
    draw([SAMPLE_WIDTH / 2, 6]),
  );
}

/** From a place to the straight line between two others. */
function distance([x, y], [fromX, fromY], [toX, toY]) {
  const [across, down] = [toX - fromX, toY - fromY];
  const along = ((x - fromX) * across + (y - fromY) * down) / (across ** 2 + down ** 2) || 0;
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(fromX + share * across - x, fromY + share * down - y);
}

/** The line that passes nearest to a place, and its point that is nearest there. Of equals, the best line. */
export function pick(drawing, place) {
  let picked;
  for (const series of drawing.view.shown) {
    const points = series.points.filter(({ x }) => drawing.view.x.holds(x));
    const places = points.map((point) => drawing.placeInView(point));
    places.forEach((from, index) => {
      const next = series.hasLine && index + 1 < places.length ? index + 1 : index;
      const away = distance(place, from, places[next]);
      if (picked && away >= picked.away) return;
      const isNearerNext = Math.abs(places[next][0] - place[0]) < Math.abs(from[0] - place[0]);
      picked = { series, point: points[isNearerNext ? next : index], away };
    });
  }
  return picked;
}

function valueText({ y, low, high }) {
  if (!Number.isFinite(y)) return ["diverged", ""];
  if (!Number.isFinite(high - low) || high === low) return [rounded(y, 4), ""];
  const isEven = Math.abs(high - y - (y - low)) <= 1e-6 * (high - low);
  return [rounded(y, 4), isEven ? `± ${rounded(high - y, 2)}` : `[${rounded(low, 3)}, ${rounded(high, 3)}]`];
}

/** Each line's point at the same x, if it has one. */
export function pointsBeside(view, picked) {
  // Points of one category may stand side by side.
  const key = (x) => (view.chart.x.categories.length > 0 ? Math.round(x) : x);
  return view.shown.map((series) => ({ series, point: series.points.find(({ x }) => key(x) === key(picked.point.x)) }));
}

export function readout(view, picked) {
  const { family, x } = view.chart;
  // The legend has the settings, so they are repeated only to tell two lines apart.
  const isShared = (label) => view.shown.filter((series) => series.label === label).length > 1;
  const entryName = (series) => (isShared(series.label) ? series.legend : series.label);
  const name = (series) => (family ? `${family}=${series.legend}` : entryName(series));
  const row = ({ series, point }) => {
    const [value, error] = point ? valueText(point) : ["-", ""];
    return html(
      "tr",
      { class: series === picked.series ? "is-picked" : undefined },
      html(
        "td",
        {},
        legendSample((at) => sample(series, at)),
      ),
      html("td", {}, name(series)),
      html("td", { class: "number" }, value),
      html("td", { class: "error" }, error),
    );
  };
  const heading = html("div", {}, `${x.label} = ${view.x.show(picked.point.x)}`);
  return [heading, html("table", {}, pointsBeside(view, picked).map(row))];
}

/** Puts the box beside the pointer, in the other half of `plot`, or else below that. */
export function placeReadout(box, event, plot) {
  box.hidden = false;
  box.style.left = "0";
  const figure = box.parentElement.getBoundingClientRect();
  const { top, bottom, height } = plot.getBoundingClientRect();
  const x = event.clientX - figure.left;
  const sides = [x + OFFSET, x - OFFSET - box.offsetWidth];
  const beside = sides.find((side) => side >= 0 && side + box.offsetWidth <= figure.width);
  const level = event.clientY > top + height / 2 ? top : Math.max(top, bottom - box.offsetHeight);
  const isClear = beside !== undefined || event.clientY < level || event.clientY > level + box.offsetHeight;
  box.style.left = `${beside ?? (figure.width - box.offsetWidth) / 2}px`;
  box.style.top = `${(isClear ? level : bottom) - figure.top}px`;
}
