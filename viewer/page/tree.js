// The model's entities. A row is known by its route: the ids that lead to it, since an instance shows shared members.

import { byId, counted, element, say } from "./dom.js";
import { List } from "./list.js";

const DEEPEST_INDENT = 8;

export const title = ({ name, kind, id }) => name ?? `${kind} ${id}`;

export class Tree {
  #entities = new Map();
  #members = new Map();
  #open = new Set();
  #rows = [];
  #route = null;
  #filter = byId("filter");
  #list;

  /** `onChoose` gets a route. */
  constructor(onChoose) {
    const choose = (position, event) => {
      const row = this.#rows[position];
      if (event.target.matches(".twisty") && this.#isBranch(row)) return this.#toggle(row);
      onChoose(row.route);
    };
    this.#list = new List(byId("tree"), 26, { row: (position) => this.#row(position), choose });
    this.#filter.addEventListener("input", () => this.#layOut());
    this.#list.box.addEventListener("keydown", ({ key }) => {
      const row = this.#rows[this.#list.chosen];
      if (!row || !["ArrowLeft", "ArrowRight"].includes(key)) return;
      if (this.#isBranch(row) && this.#open.has(row.route.join()) === (key === "ArrowLeft")) this.#toggle(row);
      else if (key === "ArrowLeft" && row.route.length > 1) onChoose(row.route.slice(0, -1));
    });
  }

  update(entities) {
    this.#entities = new Map(entities.map((entity) => [entity.id, entity]));
    this.#members = Map.groupBy(entities, (entity) => entity.parent);
    // Definitions are not in the scene, and come after what is.
    this.#members.get(null)?.sort((one, two) => (one.kind === "definition") - (two.kind === "definition"));
    byId("entity-count").textContent = counted(entities.length, "entity", "entities");
    this.#layOut();
  }

  has(route) {
    return route.every((id) => this.#entities.has(id));
  }

  /** Opens what holds a row, and scrolls to it. Null chooses nothing. */
  reveal(route) {
    this.#route = route;
    const before = this.#open.size;
    for (let length = 1; length < route?.length; length++) this.#open.add(route.slice(0, length).join());
    if (this.#open.size > before) this.#layOut();
    this.#list.reveal(this.#chosen());
  }

  #chosen() {
    const route = this.#route;
    return route ? this.#rows.findIndex((row) => row.entity.id === route.at(-1) && `${row.route}` === `${route}`) : -1;
  }

  #membersOf(entity) {
    return this.#members.get(entity.definition ?? entity.id) ?? [];
  }

  #isBranch({ entity }) {
    return !this.#filter.value.trim() && this.#membersOf(entity).length > 0;
  }

  #toggle({ route }) {
    if (!this.#open.delete(route.join())) this.#open.add(route.join());
    this.#layOut();
  }

  #routeTo(entity) {
    const parent = this.#entities.get(entity.parent);
    return [...(parent ? this.#routeTo(parent) : []), entity.id];
  }

  #layOut() {
    const wanted = this.#filter.value.trim().toLowerCase();
    const add = (entities, outer) => {
      for (const entity of entities) {
        const route = [...outer, entity.id];
        this.#rows.push({ entity, route, depth: outer.length });
        const members = this.#membersOf(entity);
        if (members.length > 0 && this.#open.has(route.join())) add(members, route);
      }
    };
    this.#rows = [];
    if (wanted) {
      const matches = (entity) => title(entity).toLowerCase().includes(wanted) || `${entity.id}` === wanted;
      const found = [...this.#entities.values()].filter(matches);
      this.#rows = found.map((entity) => ({ entity, route: this.#routeTo(entity), depth: 0 }));
    } else {
      add(this.#members.get(null) ?? [], []);
    }
    say(byId("tree-note"), this.#rows.length > 0 ? "" : wanted ? "Nothing matches." : "No entities.");
    this.#list.chosen = this.#chosen();
    this.#list.resize(this.#rows.length);
  }

  #row(position) {
    const { entity, route, depth } = this.#rows[position];
    const name = element(entity.hidden ? "span.clip.quiet" : "span.clip", title(entity));
    const kind = element("span.kind.quiet", [
      entity.hidden && "hidden ",
      entity.name !== null && `${entity.kind} ${entity.id}`,
    ]);
    const row = element("div.row", element("span.twisty"), name, kind);
    Object.assign(row, { role: "treeitem", ariaLevel: depth + 1, title: `${title(entity)} (id ${entity.id})` });
    if (this.#isBranch({ entity })) row.ariaExpanded = String(this.#open.has(route.join()));
    row.style.setProperty("--depth", Math.min(depth, DEEPEST_INDENT));
    return row;
  }
}
