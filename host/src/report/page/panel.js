// A section's figures, of which the reader's choices pick one.

import { html } from "./elements.js";
import { showFigure } from "./figure.js";

/** What the reader has chosen, by the name of the choice. Every part of the page follows it. */
export class Choices extends EventTarget {
  wanted = new Map();

  /** The value that is wanted or, if that is not on offer, the first. */
  among(name, values) {
    return values.includes(this.wanted.get(name)) ? this.wanted.get(name) : values[0];
  }

  menu(name, values) {
    const chosen = this.among(name, values);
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
      if (values.length > 1) offered.push(choices.menu(name, values));
      left = left.filter((figure) => valueOf(figure) === choices.among(name, values));
    });
    if (left[0] === shown) return;
    [shown] = left;
    const focused = menus.querySelector(":focus")?.name;
    menus.replaceChildren(...offered);
    menus.querySelector(`[name="${focused}"]`)?.focus();
    showFigure(container, shown);
  });
}
