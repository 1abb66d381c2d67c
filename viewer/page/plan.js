// What one frame draws. A part out of sight is left out, a tiny one is a dot, and one past the budget is a box.

import { dot } from "./camera.js";

/** What a frame may cost, in triangles. A draw call counts as `CALL` of them. */
export const BUDGET = { moving: 3e6, still: 20e6 };
const CALL = 1000;

/** In CSS pixels. */
const LARGEST_DOT = 4;

/**
 * `order` lists the parts to draw. Each of `shapes`, `boxes` and `dots` is a list of calls, which take runs of `order`.
 * `missing` has the meshes that were wanted, and are not in `meshes`. `depths` bounds what is in sight.
 */
export function plan(scene, meshes, { axes: [right, up, eye], target, grain }, { clientWidth, clientHeight }, budget) {
  const { bounds, selected } = scene;
  const [x, y, halfWidth, halfHeight] = [
    dot(right, target),
    dot(up, target),
    (grain * clientWidth) / 2,
    (grain * clientHeight) / 2,
  ];
  const [order, missing, shapes, boxed, dotted, middle] = [
    [],
    new Set(),
    [],
    [[], [], [], []],
    [[], [], [], []],
    [0, 0, 0],
  ];
  const call = (parts, facts) => {
    parts.forEach((part) => order.push(part));
    return {
      ...facts,
      first: order.length - parts.length,
      count: parts.length,
      hasSelected: parts.some((part) => selected[part]),
    };
  };
  let [far, near] = [Infinity, -Infinity];
  for (const { mesh: number, fate, parts } of scene.batches) {
    const [mesh, whole] = [meshes.get(scene.keys[number]), []];
    for (const part of parts) {
      for (let axis = 0; axis < 3; axis++) middle[axis] = (bounds[6 * part + axis] + bounds[6 * part + 3 + axis]) / 2;
      const radius = scene.radii[part];
      if (Math.abs(dot(right, middle) - x) > halfWidth + radius || Math.abs(dot(up, middle) - y) > halfHeight + radius)
        continue;
      far = Math.min(far, dot(eye, middle) - radius - grain);
      near = Math.max(near, dot(eye, middle) + radius + grain);
      if (2 * radius < LARGEST_DOT * grain) {
        dotted[fate].push(part);
      } else if (mesh && budget > 0) {
        budget -= mesh.triangles + 2 * mesh.lines + (whole.length > 0 ? 0 : CALL);
        whole.push(part);
      } else {
        if (budget > 0 && !missing.has(number)) {
          missing.add(number);
          budget -= CALL;
        }
        boxed[fate].push(part);
      }
    }
    if (whole.length > 0) shapes.push(call(whole, { mesh, fate }));
  }
  const [boxes, dots] = [boxed, dotted].map((byFate) =>
    byFate.map((parts, fate) => call(parts, { fate })).filter(({ count }) => count > 0),
  );
  return { order, shapes, boxes, dots, missing: [...missing], depths: far < near ? [far, near] : [0, 1] };
}
