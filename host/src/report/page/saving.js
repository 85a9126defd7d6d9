// Saving a figure from the page alone.

import { Drawing, SAMPLE_WIDTH, mark, sample, text } from "./drawing.js";
import { html, svg } from "./elements.js";
import { Font } from "./lettering.js";
import { exact } from "./numbers.js";

// A paper's column, in hundredths of an inch, with letters of 8 points. The host's own files are the same.
const COLUMN = { width: 340, height: 170, font: new Font(11, "Helvetica, Arial, sans-serif", 1.15), isForPaper: true };
const EDGE = 4;
const ITEM_GAP = 12;

export function download(name, type, content) {
  const url = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href: url, download: name }).click();
  // The browser may not have read it yet.
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** The chart as it is now shown. */
export function toSvg(figure, view) {
  const { width, font } = COLUMN;
  const parts = [];
  let bottom = EDGE;
  const write = (words, x = EDGE) => {
    for (const line of font.wrap(words, width - EDGE - x)) {
      parts.push(text(font, [x, bottom + font.lineHeight / 2], "start", line));
      bottom += font.lineHeight;
    }
  };
  // The legend's items flow like words. This is where the next of the last row would start.
  let next = width;
  const addItem = (label, draw) => {
    const indent = draw ? SAMPLE_WIDTH + EDGE : 0;
    const fits = next + indent + font.width(label) <= width - EDGE;
    const x = fits ? next : EDGE;
    bottom -= fits ? font.lineHeight : 0;
    parts.push(draw?.([x + SAMPLE_WIDTH / 2, bottom + font.lineHeight / 2]));
    write(label, x + indent);
    next = x + indent + font.width(label) + ITEM_GAP;
  };

  write(figure.title);
  const drawing = new Drawing(view, { ...COLUMN, start: bottom });
  bottom = drawing.end;
  if (view.chart.family) addItem(`${view.chart.family}:`);
  view.shown.forEach((series) => addItem(series.legend, (at) => sample(series, at, true)));
  drawing.marks.forEach((meaning) => addItem(meaning, (at) => mark(meaning, at)));
  [...figure.notes, ...view.notes].forEach((note) => write(note));

  const height = Math.ceil(bottom + EDGE);
  const size = { width: `${width / 100}in`, height: `${height / 100}in`, viewBox: `0 0 ${width} ${height}` };
  const lettering = { "font-family": font.family, "font-size": font.size, color: "#222", fill: "currentColor" };
  const paper = svg("rect", { width, height, fill: "#fff" });
  const root = svg("svg", { ...size, ...lettering }, svg("desc", {}, figure.caption), paper, drawing.element, parts);
  return new XMLSerializer().serializeToString(root);
}

function csvCell(cell) {
  // A spreadsheet would take this for a formula.
  const guarded = /^\s*[=+\-@]/.test(cell) && Number.isNaN(Number(cell)) && cell !== "-inf" ? `'${cell}` : cell;
  return /[",\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

/** Every line that the page holds, hidden or not, with the columns of the host's own file. */
export function toCsv(figure, view) {
  const { x, y, family } = view.chart;
  const [names, values] = [0, 1].map((side) => figure.context.map((pair) => pair[side]));
  const row = (series, point) => {
    const place = x.categories[Math.round(point.x)] ?? exact(point.x);
    return [series.label, place, ...[point.y, point.low, point.high].map(exact), series.settings, ...values];
  };
  const header = [family ?? "series", x.label, y.label, "low", "high", "settings", ...names];
  const rows = view.series.flatMap((series) => series.points.map((point) => row(series, point)));
  return [header, ...rows].map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
}
