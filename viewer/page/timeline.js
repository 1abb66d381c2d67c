// The journal, newest first. Pages are numbered from the oldest entry, so new entries do not shift them.

import { json } from "./api.js";
import { byId, counted, element } from "./dom.js";
import { List } from "./list.js";

const PAGE = 100;
const KEPT_PAGES = 50;

export function heading({ kind, revision }) {
  const titles = {
    commit: `Revision ${revision}`,
    outside_edit: `Outside edit, revision ${revision}`,
    refusal: "Refused",
    quarantine: "Quarantined",
    recovery: "Recovered",
    shrink: "History shortened",
  };
  return titles[kind] ?? kind[0].toUpperCase() + kind.slice(1).replaceAll("_", " ");
}

function time(text) {
  const moment = new Date(text);
  const isToday = moment.toDateString() === new Date().toDateString();
  return element("time", moment.toLocaleString([], isToday ? { timeStyle: "medium" } : { dateStyle: "medium" }));
}

/** The summary of a transaction starts with its actions. */
function summary({ kind, summary }) {
  const end = ["commit", "refusal"].includes(kind) ? summary.indexOf(": ") : -1;
  if (end < 0) return summary;
  const actions = new Set(summary.slice(0, end).split(", "));
  return [element("b", [...actions].join(", ")), " ", summary.slice(end + 2).replace(/^step 1: /, "")];
}

export class Timeline {
  /** Each has the `entries` that have arrived, how many were `asked` for, and the promise of those. */
  #pages = new Map();
  #head = null;
  #list;

  /** `onChoose` gets the promise of an entry. */
  constructor(onChoose) {
    const choose = (position) => {
      const age = this.#list.count - 1 - position;
      this.#list.reveal(position);
      onChoose(this.#page(age).loaded.then((entries) => entries[age % PAGE]));
    };
    this.#list = new List(byId("timeline"), 52, { row: (position) => this.#row(position), choose });
  }

  update(head) {
    const inserted = head.entries - this.#list.count;
    // A shrink takes entries out, and so moves the rest.
    const hasMoved = this.#head && (head.horizon !== this.#head.horizon || inserted < head.seq - this.#head.seq);
    if (hasMoved) this.#pages.clear();
    if (this.#list.chosen >= 0) this.#list.chosen = hasMoved ? -1 : this.#list.chosen + inserted;
    this.#head = head;
    this.#list.resize(head.entries, inserted);
    byId("entry-count").textContent = counted(head.entries, "entry", "entries");
  }

  /** Scrolls to the chosen entry, or with `false` lets go of it. */
  keep(isChosen) {
    this.#list.reveal(isChosen ? this.#list.chosen : -1);
  }

  #page(age) {
    const first = age - (age % PAGE);
    const page = this.#pages.get(first) ?? { entries: [], asked: 0 };
    this.#pages.delete(first);
    this.#pages.set(first, page);
    if (this.#pages.size > KEPT_PAGES) this.#pages.delete(this.#pages.keys().next().value);
    if (age - first >= page.asked) {
      page.asked = Math.min(PAGE, this.#list.count - first);
      page.loaded = json("entries", { first, count: page.asked });
      const keep = (entries) => {
        if (entries.length > page.entries.length) page.entries = entries;
        this.#list.draw();
      };
      // The next drawing asks again.
      page.loaded.then(keep, () => (page.asked = page.entries.length));
    }
    return page;
  }

  #row(position) {
    const age = this.#list.count - 1 - position;
    const entry = this.#page(age).entries[age % PAGE];
    const row = element("div.row");
    Object.assign(row, { role: "option", ariaPosInSet: position + 1, ariaSetSize: this.#list.count });
    if (entry) {
      const meta = [element("span.what", heading(entry)), element("span.clip", entry.actor), time(entry.time)];
      row.append(element("div.clip", summary(entry)), element("div.meta", meta));
      Object.assign(row.dataset, { kind: entry.kind, seq: entry.seq });
    }
    return row;
  }
}
