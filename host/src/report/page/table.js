// The table of configurations. It holds their numbers in full, and shows a page of rows at a time.

import { button, html } from "./elements.js";
import { FilterFault, readFilter } from "./filter.js";
import { exact, fromJson, rounded } from "./numbers.js";

const PAGE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

class Column {
  /** A column with `digits` holds scores, and any other the values of a parameter, or text. */
  constructor({ name, digits }, position, rows) {
    Object.assign(this, { name, digits, position });
    const isBlank = (cell) => cell === "" || cell === "-";
    this.isNumeric =
      digits !== null || rows.every((row) => typeof row[position] === "number" || isBlank(row[position]));
    this.hasNumbers = this.isNumeric || rows.some((row) => !Number.isNaN(this.number(row)));
  }

  /** Text such as "30, 2 diverged" counts as the number that it starts with. */
  number(row) {
    const cell = row[this.position];
    return this.digits === null ? parseFloat(cell) : fromJson(cell);
  }

  text(row) {
    const cell = row[this.position];
    if (this.digits !== null) return rounded(fromJson(cell), this.digits);
    return typeof cell === "number" ? exact(cell) : cell;
  }

  /** Rows with no value come last either way. */
  sorted(rows, sign) {
    if (!this.isNumeric) return rows.toSorted((a, b) => sign * collator.compare(this.text(a), this.text(b)));
    const keyed = rows.map((row) => ({ row, key: this.number(row) }));
    const order = (a, b) => Number.isNaN(a) - Number.isNaN(b) || sign * ((a > b) - (a < b));
    return keyed.sort((a, b) => order(a.key, b.key)).map(({ row }) => row);
  }
}

export function showTable(section, data) {
  const columns = data.columns.map((column, position) => new Column(column, position, data.rows));
  const [input, output, head, body, more] = ["input", "output", "thead", "tbody", ".more"].map((selector) =>
    section.querySelector(selector),
  );
  const alignment = (column) => ({ class: column.isNumeric ? "number" : undefined });
  let ordered = data.rows;
  let matching = [];

  function addPage() {
    const cell = (row) => (column) => html("td", alignment(column), column.text(row));
    const page = matching.slice(body.rows.length, body.rows.length + PAGE_ROWS);
    body.append(...page.map((row) => html("tr", {}, columns.map(cell(row)))));
    more.hidden = body.rows.length === matching.length;
    const count = (amount) => amount.toLocaleString("en");
    const shown = more.hidden ? "" : `; the first ${count(body.rows.length)} are shown`;
    output.textContent = `${count(matching.length)} of ${count(ordered.length)}${shown}`;
  }

  function refresh() {
    body.replaceChildren();
    try {
      matching = ordered.filter(readFilter(input.value, columns));
      output.className = "";
      addPage();
    } catch (error) {
      if (!(error instanceof FilterFault)) throw error;
      more.hidden = true;
      output.className = "fault";
      output.textContent = error.message;
    }
  }

  function sortBy(position, sign) {
    const direction = sign > 0 ? "ascending" : "descending";
    headings.forEach((heading, at) => (heading.ariaSort = at === position ? direction : null));
    ordered = columns[position].sorted(data.rows, sign);
  }

  // The filter and the order are kept with this page's place in the history, for a reader who comes back.
  const state = { filter: "", ...history.state };
  const remember = (change) => {
    Object.assign(state, change);
    refresh();
    history.replaceState(state, "");
  };
  const headings = columns.map((column, position) => {
    const click = () => {
      const order = [position, headings[position].ariaSort === "ascending" ? -1 : 1];
      sortBy(...order);
      remember({ order });
    };
    return html("th", alignment(column), button(column.name, click));
  });
  head.append(html("tr", {}, headings));
  input.addEventListener("input", () => remember({ filter: input.value }));
  more.addEventListener("click", addPage);
  input.value = state.filter;
  if (state.order?.[0] < columns.length) sortBy(...state.order);
  refresh();
}
