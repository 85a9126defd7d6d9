// A chart on the page. It follows the pointer, and zooms to what is dragged over.

import { Drawing } from "./drawing.js";
import { html, svg } from "./elements.js";
import { Font } from "./lettering.js";
import { pick, placeReadout, pointsBeside, readout } from "./readout.js";

const SCREEN_FONT = new Font(12, "system-ui, sans-serif");
const HEIGHT_SHARE = 0.5;
const HEIGHTS = [210, 340];
// A drag of less than this is a click. One that is less high than this zooms only x.
const LEAST_DRAG = 12;

export class Plot {
  /** `changed` is called when the plot has changed the view. */
  constructor(view, label, changed) {
    Object.assign(this, { view, label, changed });
    this.box = html("div", { class: "readout", role: "status", hidden: "" });
    this.element = html("div", {
      class: "plot",
      pointerdown: (event) => this.press(event),
      pointermove: (event) => (this.dragStart ? this.drag(event) : this.point(event)),
      pointerup: (event) => this.release(event),
      pointercancel: () => this.forget(),
      // A finger leaves as soon as it is lifted, and its readout should stay.
      pointerleave: (event) => event.pointerType !== "touch" && this.forget(),
      dblclick: () => {
        view.reset();
        changed();
      },
    });
  }

  draw() {
    const width = this.element.clientWidth;
    const height = Math.round(Math.min(Math.max(HEIGHT_SHARE * width, HEIGHTS[0]), HEIGHTS[1]));
    this.drawing = new Drawing(this.view, { width, height, font: SCREEN_FONT });
    this.cursor = svg("g", { fill: "none", stroke: "currentColor" });
    const attributes = { width, height: this.drawing.end, role: "img", "aria-label": this.label };
    this.element.replaceChildren(svg("svg", attributes, this.drawing.element, this.cursor));
    this.forget();
  }

  /** Dims all the other lines, or none. */
  highlight(chosen) {
    const isShown = this.drawing.layers.has(chosen);
    for (const [series, groups] of this.drawing.layers) {
      groups.forEach((group) => group.classList.toggle("is-dimmed", isShown && series !== chosen));
    }
  }

  placeOf(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  point(event) {
    const { drawing, view } = this;
    const picked = pick(drawing, this.placeOf(event));
    if (!picked) return;
    const [x] = drawing.placeInView(picked.point);
    const ring = ({ series, point }) => {
      const [cx, cy] = drawing.placeInView(point);
      return svg("circle", { cx, cy, r: series === picked.series ? 5 : 3 });
    };
    const rings = pointsBeside(view, picked)
      .filter(({ point }) => point)
      .map(ring);
    this.cursor.replaceChildren(svg("path", { d: `M${x} ${drawing.top}V${drawing.bottom}`, opacity: 0.4 }), ...rings);
    this.highlight(picked.series);
    this.box.replaceChildren(...readout(view, picked));
    placeReadout(this.box, event, this.element);
  }

  forget() {
    this.dragStart = undefined;
    this.box.hidden = true;
    this.cursor.replaceChildren();
    this.highlight(undefined);
  }

  press(event) {
    if (event.button !== 0) return;
    this.dragStart = this.placeOf(event);
    this.element.setPointerCapture(event.pointerId);
    this.point(event);
  }

  /** The corners of what has been dragged over, and whether it is enough to zoom each axis. */
  selection(event) {
    const corners = [this.dragStart, this.placeOf(event)];
    const [isWide, isHigh] = [0, 1].map((axis) => Math.abs(corners[1][axis] - corners[0][axis]) >= LEAST_DRAG);
    return { corners, isWide, isHigh };
  }

  drag(event) {
    const { corners, isWide, isHigh } = this.selection(event);
    if (!isWide && !isHigh) return;
    const { left, right, top, bottom } = this.drawing;
    const xs = isWide ? corners.map(([x]) => x) : [left, right];
    const ys = isHigh ? corners.map(([, y]) => y) : [top, bottom];
    const outline = `M${xs[0]} ${ys[0]}H${xs[1]}V${ys[1]}H${xs[0]}Z`;
    this.box.hidden = true;
    this.cursor.replaceChildren(svg("path", { d: outline, fill: "currentColor", opacity: 0.15 }));
  }

  release(event) {
    if (!this.dragStart) return;
    const { corners, isWide, isHigh } = this.selection(event);
    this.dragStart = undefined;
    if (!isWide && !isHigh) return;
    const shares = (axis) => corners.map((corner) => this.drawing.shares(corner)[axis]);
    this.view.zoom(isWide ? shares(0) : [0, 1], isHigh ? shares(1) : undefined);
    this.changed();
  }
}
