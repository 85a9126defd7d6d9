// Numbers as text, as the host's tables have them.

/** The data has null for a value that there is none of, and text for infinity. */
export function fromJson(value) {
  return value === null ? NaN : Number(value);
}

/** The shortest text that reads back as the same number. */
export function exact(number) {
  if (Number.isNaN(number)) return "";
  return String(number).replace("Infinity", "inf");
}

export function rounded(number, digits) {
  if (Number.isNaN(number)) return "-";
  if (number === 0 || !Number.isFinite(number)) return exact(number);
  const size = Math.abs(number);
  if (size < 1e-4 || size >= 1e6) return number.toExponential(digits - 1).replace("+", "");
  return number.toFixed(Math.max(0, digits - 1 - Math.floor(Math.log10(size))));
}

export function tickLabel(number) {
  const size = Math.abs(number);
  return size === 0 || (size >= 1e-3 && size < 1e6) ? exact(number) : number.toExponential().replace("+", "");
}

/** Without the many digits that a logarithmic range gives a value. */
export function shortened(number) {
  return Number.isInteger(number) ? exact(number) : exact(Number(number.toPrecision(4)));
}

/** The least and the greatest. Undefined if there are none. */
export function extent(numbers) {
  if (numbers.length === 0) return undefined;
  return [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
}
