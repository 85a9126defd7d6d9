// The filter of the table of configurations: terms such as `alpha < 0.5` or `diverged`, which must all hold.

const RELATIONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};
const SPELLINGS = { "≤": "<=", "≥": ">=", "≠": "!=", "==": "=", "<>": "!=" };
const WORD = String.raw`"[^"]*"|[^\s,;&<>=!≤≥≠"]+`;
// A word, and perhaps a relation and another word.
const TERM = new RegExp(String.raw`[\s,;&]*(?:(${WORD})(?:\s*([<>=!≤≥≠]+)\s*(${WORD})?)?|$)`, "y");

/** Its message is for the reader. */
export class FilterFault extends Error {}

const unquoted = (word) => word.replace(/^"(.*)"$/, "$1").toLowerCase();

/** Also as a scenario may write it: `2^-5` or `1/8`. NaN if it is no number. */
function readNumber(word) {
  const plain = (part) => (part === "" ? NaN : Number(part.replace(/^(-?)inf$/, "$1Infinity")));
  const [, first, operator, second] = word.match(/^(.+?)([/^])(.+)$/) ?? [];
  if (!operator) return plain(word);
  return operator === "^" ? plain(first) ** plain(second) : plain(first) / plain(second);
}

function comparison(columns, name, written, word) {
  const column = columns.find((column) => column.name.toLowerCase() === name);
  const relation = SPELLINGS[written] ?? written;
  if (!column) {
    throw new FilterFault(`No column is called “${name}”. There are: ${columns.map((it) => it.name).join(", ")}.`);
  }
  if (word === undefined) throw new FilterFault(`“${name} ${written}” needs a value after it.`);
  const value = unquoted(word);
  const number = readNumber(value);
  const isEquality = relation === "=" || relation === "!=";
  if (!isEquality && !(relation in RELATIONS))
    throw new FilterFault(`Write =, !=, <, <=, > or >=, and not “${written}”.`);
  if (Number.isNaN(number) && (!isEquality || column.isNumeric)) throw new FilterFault(`“${value}” is not a number.`);
  if (!isEquality) {
    if (!column.hasNumbers) throw new FilterFault(`“${name}” holds text, so only = and != apply to it.`);
    return (row) => RELATIONS[relation](column.number(row), number);
  }
  // A number is also equal to what it is shown as.
  const isEqual = (row) =>
    column.number(row) === number ||
    column.text(row).toLowerCase() === value ||
    Number(column.text(row) || NaN) === number;
  return (row) => isEqual(row) === (relation === "=");
}

/** A test for a row. Anything that cannot be read is a fault, and is never passed over. */
export function readFilter(filter, columns) {
  const [commaNumber] = filter.match(/(?<=[<>=≤≥≠]\s*)-?\d+,\d+/) ?? [];
  if (commaNumber) throw new FilterFault(`Write “${commaNumber}” with a point.`);
  const tests = [];
  for (TERM.lastIndex = 0; TERM.lastIndex < filter.length;) {
    const rest = filter.slice(TERM.lastIndex).trim();
    const [matched, word, relation, value] = TERM.exec(filter) ?? [];
    if (matched === undefined) throw new FilterFault(`“${rest}” cannot be read. Write a term such as alpha<0.5.`);
    if (word?.toLowerCase() === "or") throw new FilterFault("All terms must hold, so there is no “or”.");
    if (relation) tests.push(comparison(columns, unquoted(word), relation, value));
    else if (word !== undefined && word.toLowerCase() !== "and") tests.push(search(columns, unquoted(word)));
  }
  return (row) => tests.every((passes) => passes(row));
}

function search(columns, words) {
  // Writing out every number of a large table takes a while.
  const searched = /^[\d.e+-]+$|^-?inf$/.test(words) ? columns : columns.filter((column) => !column.isNumeric);
  return (row) => searched.some((column) => column.text(row).toLowerCase().includes(words));
}
