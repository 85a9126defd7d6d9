// Measuring text, and fitting it into a width.

const ruler = document.createElement("canvas").getContext("2d");

export class Font {
  /** `slack` makes room for a wider font, where the reader's is not known. */
  constructor(size, family, slack = 1) {
    this.size = size;
    this.family = family;
    this.slack = slack;
    this.lineHeight = Math.round(1.3 * size);
  }

  width(text) {
    ruler.font = `${this.size}px ${this.family}`;
    return this.slack * ruler.measureText(text).width;
  }

  /** The longest start of the text that fits, or else its first letter. */
  start(text, room) {
    const letters = [...text];
    const fitting = letters.findIndex((_, index) => this.width(letters.slice(0, index + 1).join("")) > room);
    return fitting < 0 ? text : letters.slice(0, Math.max(fitting, 1)).join("");
  }

  cutShort(text, room) {
    return this.width(text) <= room ? text : `${this.start(text, room - this.width("…"))}…`;
  }

  /** A word is broken only if it does not fit alone. */
  wrap(text, room) {
    if (this.width(text) <= room) return [text];
    const start = this.start(text, room);
    const space = text.lastIndexOf(" ", start.length);
    const line = space > 0 ? text.slice(0, space) : start;
    const rest = text.slice(line.length).trimStart();
    return rest ? [line, ...this.wrap(rest, room)] : [line];
  }
}
