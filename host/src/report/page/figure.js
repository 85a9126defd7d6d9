// One figure on the page, with its legend, its tools and its caption.

import { mark, sample } from "./drawing.js";
import { button, html } from "./elements.js";
import { Plot } from "./plot.js";
import { legendSample, placeReadout } from "./readout.js";
import { download, toCsv, toSvg } from "./saving.js";
import { View } from "./view.js";

/** `figure` is the host's description. */
export function showFigure(container, figure) {
  if (figure.chart) showChart(container, figure);
  else showPicture(container, figure);
}

function savingButtons(figure, svgText, csvText) {
  const csvName = `${figure.name}${figure.isPartial ? "-thinned" : ""}.csv`;
  return [
    button("Save SVG", () => download(`${figure.name}.svg`, "image/svg+xml", svgText())),
    button("Save CSV", () => download(csvName, "text/csv", csvText())),
  ];
}

function caption(figure, notes) {
  const whole = figure.isPartial ? [`All the data is in ${figure.file ?? "the results folder"}.`] : [];
  return [figure.caption, ...notes, ...whole].join(" ");
}

/** A map, which the host has drawn with its text escaped. */
function showPicture(container, figure) {
  const picture = html("div", { class: "picture" });
  picture.innerHTML = figure.svg;
  // The browser would show these only after a wait, and not at all to a finger.
  for (const title of picture.querySelectorAll("title")) {
    title.parentElement.dataset.readout = title.textContent;
    title.remove();
  }
  const box = html("div", { class: "readout", role: "status", hidden: "" });
  const point = (event) => {
    box.textContent = event.target.closest("[data-readout]")?.dataset.readout ?? "";
    placeReadout(box, event, picture);
    box.hidden = box.textContent === "";
  };
  picture.addEventListener("pointermove", point);
  picture.addEventListener("pointerdown", point);
  picture.addEventListener("pointerleave", (event) => (box.hidden ||= event.pointerType !== "touch"));
  const tools = html(
    "div",
    { class: "tools" },
    savingButtons(
      figure,
      () => figure.svg,
      () => figure.csv,
    ),
  );
  container.replaceChildren(picture, box, tools, html("figcaption", {}, caption(figure, [])));
}

function showChart(container, figure) {
  const view = new View(figure.chart);
  const plot = new Plot(view, figure.title, update);
  // Each makes one control say how the view now stands.
  const refreshers = [];
  const control = (label, act, refresh, attributes) => {
    const click = () => {
      act();
      update();
    };
    const element = button(label, click, attributes);
    refreshers.push(() => refresh?.(element));
    return element;
  };
  const logSwitch = (name, toggle) =>
    control(`Log ${name}`, toggle, (element) => {
      element.ariaPressed = view[name].isLog;
      element.disabled = !view[name].isLog && !view.canBeLog(name);
    });
  const item = (series) => {
    const name = [legendSample((at) => sample(series, at)), series.legend];
    const showsIt = (element) => (element.ariaPressed = !view.hidden.has(series));
    return html(
      "li",
      { pointerenter: () => plot.highlight(series), pointerleave: () => plot.highlight(undefined) },
      control(name, () => view.toggle(series), showsIt, { class: "name", title: "Hide or show this line" }),
      control("only", () => view.isolate(series), undefined, { class: "only", "aria-label": `Only ${series.legend}` }),
    );
  };

  const { family } = figure.chart;
  const legend = html(
    "ul",
    { class: "legend" },
    family ? html("li", {}, `${family}:`) : undefined,
    view.series.map(item),
  );
  const key = html("ul", { class: "legend note" });
  const words = html("figcaption");
  const tools = html(
    "div",
    { class: "tools" },
    logSwitch("x", () => view.toggleLogX()),
    logSwitch("y", () => view.toggleLogY()),
    control(
      "Fit all",
      () => view.toggleShowsAll(),
      (element) => (element.ariaPressed = view.showsAll),
    ),
    control(
      "Reset",
      () => view.reset(),
      (element) => (element.disabled = !view.isChanged),
    ),
    savingButtons(
      figure,
      () => toSvg(figure, view),
      () => toCsv(figure, view),
    ),
  );

  function update() {
    plot.draw();
    refreshers.forEach((refresh) => refresh());
    const explained = (meaning) =>
      html(
        "li",
        {},
        legendSample((at) => mark(meaning, at)),
        meaning,
      );
    key.replaceChildren(...[...plot.drawing.marks].map(explained));
    words.textContent = caption(figure, [...figure.notes, ...view.notes]);
  }

  container.replaceChildren(
    html("p", { class: "title" }, figure.title),
    plot.element,
    plot.box,
    legend,
    key,
    tools,
    words,
  );
  update();
  new ResizeObserver(() => {
    const width = plot.element.clientWidth;
    // In the next frame, as drawing changes the size that is being watched.
    if (width > 0 && width !== plot.drawing.width) requestAnimationFrame(update);
  }).observe(plot.element);
}
