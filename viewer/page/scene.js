// One revision's parts, in the order in which they are drawn.

import { packet } from "./api.js";

/** What became of a part, as the server numbers it. */
export const [SAME, TOUCHED, COME, GONE] = [0, 1, 2, 3];

export class Scene {
  /** `asked` has the `revision`, and the one to compare it with as `from`, or null. */
  static async load(asked) {
    return new Scene(asked, await packet("scene", asked));
  }

  constructor(asked, { header, array }) {
    this.asked = asked;
    this.keys = header.keys;
    this.entities = header.entities.map(([id, parent, kind, name, hidden, definition]) => {
      return { id, parent, kind, name, hidden, definition };
    });
    this.placements = array(Float64Array, header.placements);
    this.bounds = array(Float64Array, header.bounds);
    this.looks = array(Uint8Array, header.looks);
    this.routes = array(Uint32Array, header.routes);
    const meshOf = array(Uint32Array, header.meshOf);
    this.count = meshOf.length;
    this.selected = new Uint8Array(this.count);
    this.routeStarts = [0];
    this.routes.forEach((id, at) => id === 0 && this.routeStarts.push(at + 1));
    const side = (part, axis) => this.bounds[6 * part + 3 + axis] - this.bounds[6 * part + axis];
    this.radii = Float64Array.from(meshOf, (_, part) => Math.hypot(side(part, 0), side(part, 1), side(part, 2)) / 2);
    this.#batch(meshOf);
    this.whole = this.boundsOf(() => true);
    this.changed = this.boundsOf((part) => this.fate(part) >= COME);
    this.touched = this.boundsOf((part) => this.fate(part) === TOUCHED);
  }

  fate(part) {
    return this.looks[4 * part + 3];
  }

  route(part) {
    return this.routes.subarray(this.routeStarts[part], this.routeStarts[part + 1] - 1);
  }

  /** Parts with one mesh and one fate are drawn together. What changed comes first, and then what is large. */
  #batch(meshOf) {
    const batches = new Map();
    meshOf.forEach((mesh, part) => {
      const [fate, key] = [this.fate(part), 4 * mesh + this.fate(part)];
      if (!batches.has(key)) batches.set(key, { mesh, fate, parts: [], size: this.radii[part] });
      batches.get(key).parts.push(part);
    });
    this.batches = [...batches.values()].sort((one, two) => two.fate - one.fate || two.size - one.size);
  }

  /** Null if no part is wanted. */
  boundsOf(isWanted) {
    const [min, max] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
    for (let part = 0; part < this.count; part++) {
      if (!isWanted(part)) continue;
      for (let axis = 0; axis < 3; axis++) {
        min[axis] = Math.min(min[axis], this.bounds[6 * part + axis]);
        max[axis] = Math.max(max[axis], this.bounds[6 * part + 3 + axis]);
      }
    }
    return min[0] <= max[0] ? { min, max } : null;
  }

  /** Marks the parts under a route of the tree. One that starts in a definition leads into each of its instances. */
  select(route) {
    const isFace = this.entities.find(({ id }) => id === route?.at(-1))?.kind === "face";
    // A loose face is a piece of its container's part.
    const [wanted, first] = [isFace ? route.slice(0, -1) : route, route?.[0]];
    const users = new Set(this.entities.filter(({ definition }) => definition === first).map(({ id }) => id));
    const isAt = (ids, start) => wanted.every((id, at) => ids[start + at] === id || (!at && users.has(ids[start])));
    const holdsFace = (ids) => (wanted.length > 0 ? isAt(ids, ids.length - wanted.length) : ids.length === 0);
    const isUnder = isFace ? holdsFace : (ids) => ids.some((_, start) => isAt(ids, start));
    this.face = isFace ? route.at(-1) : 0;
    for (let part = 0; part < this.count; part++) {
      this.selected[part] = Boolean(route) && this.fate(part) !== GONE && isUnder(this.route(part));
    }
  }
}
