// A list of any length that has elements only for the rows in sight.

import { element } from "./dom.js";

/** Browsers cannot lay out an element much taller. A longer list scrolls in larger steps. */
const TALLEST = 8e6;

export class List {
  count = 0;
  /** The position of the chosen row, or -1. */
  chosen = -1;
  #sheet = element("div");

  /** `row` makes the element at a position. `choose` gets a position, and the event that led to it. */
  constructor(box, rowHeight, { row, choose }) {
    Object.assign(this, { box, rowHeight, row });
    box.append(this.#sheet);
    box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
    // Rows are replaced as they are drawn, and a click needs the same element from press to release.
    box.addEventListener("pointerup", (event) => {
      const position = event.target.closest(".row")?.dataset.position;
      if (position && event.button === 0) choose(Number(position), event);
    });
    box.addEventListener("keydown", (event) => {
      const page = Math.floor(box.clientHeight / rowHeight);
      const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
      if (!(event.key in steps) || this.count === 0) return;
      event.preventDefault();
      choose(Math.max(0, Math.min(this.count - 1, this.chosen + steps[event.key])), event);
    });
  }

  /** How many pixels of rows pass for each pixel of scrolling. */
  get #pace() {
    const [full, seen] = [this.count * this.rowHeight, this.box.clientHeight];
    return full > TALLEST ? (full - seen) / (TALLEST - seen) : 1;
  }

  /** `inserted` rows came in at the top. A reader who has scrolled down stays with the same rows. */
  resize(count, inserted = 0) {
    const offset = this.box.scrollTop * this.#pace;
    this.count = count;
    this.#sheet.style.height = `${Math.min(count * this.rowHeight, TALLEST)}px`;
    if (offset > 0 && inserted > 0) this.box.scrollTop = (offset + inserted * this.rowHeight) / this.#pace;
    this.draw();
  }

  /** Marks a row as chosen, and scrolls to it. */
  reveal(position) {
    this.chosen = position;
    if (position >= 0) {
      const [top, offset] = [position * this.rowHeight, this.box.scrollTop * this.#pace];
      this.box.scrollTop = Math.min(top, Math.max(offset, top + this.rowHeight - this.box.clientHeight)) / this.#pace;
    }
    this.draw();
  }

  draw() {
    const { box, rowHeight } = this;
    const offset = box.scrollTop * this.#pace;
    const first = Math.max(0, Math.floor(offset / rowHeight) - 4);
    const end = Math.min(this.count, Math.ceil((offset + box.clientHeight) / rowHeight) + 4);
    const rows = [];
    box.removeAttribute("aria-activedescendant");
    for (let position = first; position < end; position++) {
      const row = this.row(position);
      Object.assign(row, { id: `${box.id}-${position}`, ariaSelected: String(position === this.chosen) });
      Object.assign(row.style, { top: `${position * rowHeight - offset + box.scrollTop}px`, height: `${rowHeight}px` });
      row.dataset.position = position;
      if (position === this.chosen) box.setAttribute("aria-activedescendant", row.id);
      rows.push(row);
    }
    this.#sheet.replaceChildren(...rows);
  }
}
