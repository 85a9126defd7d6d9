// A section's figures, of which the reader's choices pick one.

import { html } from "./elements.js";
import { showFigure } from "./figure.js";

/** What the reader has chosen, by the name of the choice. Every part of the page follows it. */
export class Choices extends EventTarget {
  wanted = new Map();

  /** The value that is wanted or, if that is not on offer, the present one or the first. */
  among(name, values, present) {
    return [this.wanted.get(name), present].find((value) => values.includes(value)) ?? values[0];
  }

  menu(name, values, chosen) {
    const option = (value) => html("option", { value, selected: value === chosen ? "" : undefined }, value);
    const change = ({ target }) => {
      this.wanted.set(name, target.value);
      this.dispatchEvent(new Event("change"));
    };
    return html("label", {}, name, html("select", { name, change }, values.map(option)));
  }

  follow(show) {
    this.addEventListener("change", show);
    show();
  }
}

export function showPanel(panel, figures, choices) {
  const menus = html("div", { class: "choices" });
  const container = html("figure");
  panel.append(menus, container);
  let shown;
  choices.follow(() => {
    const offered = [];
    let left = figures;
    // Each choice offers only what is left after those before it.
    figures[0].choices.forEach(([name], position) => {
      const valueOf = (figure) => figure.choices[position][1];
      const values = [...new Set(left.map(valueOf))];
      const chosen = choices.among(name, values, shown && valueOf(shown));
      if (values.length > 1) offered.push(choices.menu(name, values, chosen));
      left = left.filter((figure) => valueOf(figure) === chosen);
    });
    if (left[0] === shown) return;
    [shown] = left;
    const focused = menus.querySelector(":focus")?.name;
    menus.replaceChildren(...offered);
    menus.querySelector(`[name="${focused}"]`)?.focus();
    showFigure(container, shown);
  });
}
