// Draws a scene with WebGL 2.

import { center, dot, minus, size } from "./camera.js";
import { BUDGET, plan } from "./plan.js";
import { COME, GONE, SAME } from "./scene.js";
import { FRAGMENT, PARTS_IN_A_ROW, PASS, TEXELS, VERTEX } from "./shaders.js";

const VERTEX_BYTES = 32;
/** In CSS pixels. */
const STROKE = 1.1;
/** A mesh with more lines would be all ink. */
const MOST_LINES = 200_000;
/** A line without faces must show on any surface, and on a light or a dark ground. */
const INK = { edges: [0.12, 0.14, 0.18], wires: [0.55, 0.42, 0.88] };

/** A cube from -1 to 1, laid out as the server lays out a mesh. */
function cube() {
  const [vertices, triangles, lines] = [new DataView(new ArrayBuffer(24 * VERTEX_BYTES)), [], []];
  for (let face = 0; face < 6; face++) {
    const [axis, side, first] = [face >> 1, face % 2 ? 1 : -1, 4 * face];
    for (let corner = 0; corner < 4; corner++) {
      const start = (first + corner) * VERTEX_BYTES;
      const place = [side, side * (corner % 3 ? 1 : -1), corner < 2 ? -1 : 1];
      place.forEach((value, at) => vertices.setFloat32(start + 4 * ((axis + at) % 3), value, true));
      vertices.setInt8(start + 16 + axis, 127 * side);
      if (axis < 2) lines.push(first + corner, first + ((corner + 1) % 4));
    }
    triangles.push(...[0, 1, 2, 0, 2, 3].map((corner) => first + corner));
  }
  return [
    { closed: true, triangles: 12, lines: 16 },
    new Uint8Array(vertices.buffer),
    new Uint32Array([...triangles, ...lines]),
  ];
}

/** Two triangles for each line, since WebGL's own lines are one pixel of the screen wide, however small that is. */
function strokes({ triangles, lines }, vertices, indices) {
  const words = VERTEX_BYTES / 4;
  const numbers = new Float32Array(vertices.buffer, vertices.byteOffset, vertices.byteLength / 4);
  const corners = new Float32Array(lines * 6 * words);
  for (let corner = 0; corner < lines * 6; corner++) {
    const [line, end] = [3 * triangles + 2 * Math.floor(corner / 6), [0, 0, 1, 1, 1, 0][corner % 6]];
    for (let axis = 0; axis < 3; axis++) {
      corners[corner * words + axis] = numbers[indices[line + end] * words + axis];
      corners[corner * words + 4 + axis] = numbers[indices[line + 1 - end] * words + axis];
    }
    corners[corner * words + 3] = corner % 3 === 1 ? -1 : 1;
  }
  return corners;
}

export class Painter {
  /** By key. */
  meshes = new Map();
  #scene = null;
  #uniforms = {};
  #gaugeSize = "";

  constructor(gl) {
    this.gl = gl;
    this.canCompare = ["EXT_color_buffer_float", "EXT_float_blend"].every((name) => gl.getExtension(name));
    const program = gl.createProgram();
    for (const [kind, source] of Object.entries({ VERTEX_SHADER: VERTEX, FRAGMENT_SHADER: FRAGMENT })) {
      const shader = gl.createShader(gl[kind]);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
    gl.useProgram(program);
    for (let at = 0; at < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); at++) {
      const { name } = gl.getActiveUniform(program, at);
      this.#uniforms[name] = gl.getUniformLocation(program, name);
    }
    // Texture units: 0 holds the parts, 1 the gauge, 2 the pixel that a pick draws, and 3 a frame's order.
    [, this.gauge, this.picked] = [0, 1, 2, 3].map((unit) => this.#target(unit));
    gl.uniform1i(this.#uniforms.order, 3);
    this.box = this.#upload(...cube());
    gl.depthFunc(gl.LEQUAL);
  }

  /** A texture of one pixel on a unit, and a framebuffer that draws into it. */
  #target(unit) {
    const { gl } = this;
    const [texture, target] = [gl.createTexture(), gl.createFramebuffer()];
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, 1, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    gl.bindFramebuffer(gl.FRAMEBUFFER, target);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    if (unit === 2) {
      const depth = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, depth);
      gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_COMPONENT24, 1, 1);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, depth);
    }
    return target;
  }

  #upload(facts, vertices, indices) {
    const { gl } = this;
    const mesh = { ...facts, lines: facts.triangles > 0 && facts.lines > MOST_LINES ? 0 : facts.lines, buffers: [] };
    const send = (kind, data) => {
      mesh.buffers.push(gl.createBuffer());
      gl.bindBuffer(kind, mesh.buffers.at(-1));
      gl.bufferData(kind, data, gl.STATIC_DRAW);
    };
    const layout = (data, types) => {
      const made = gl.createVertexArray();
      gl.bindVertexArray(made);
      send(gl.ARRAY_BUFFER, data);
      types.forEach((type, at) => {
        gl.enableVertexAttribArray(at);
        gl.vertexAttribPointer(at, at === 1 ? 3 : 4, type, true, VERTEX_BYTES, at && 12 + 4 * at);
      });
      return made;
    };
    mesh.strokes = layout(strokes(mesh, vertices, indices), [gl.FLOAT, gl.FLOAT]);
    mesh.surfaces = layout(vertices, [gl.FLOAT, gl.BYTE, ...Array(3).fill(gl.UNSIGNED_BYTE)]);
    send(gl.ELEMENT_ARRAY_BUFFER, indices.subarray(0, 3 * mesh.triangles));
    return mesh;
  }

  addMesh(key, facts, vertices, indices) {
    if (!this.meshes.has(key)) this.meshes.set(key, this.#upload(facts, vertices, indices));
  }

  /** Frees the meshes that none of these scenes has. */
  keepFor(scenes) {
    const wanted = new Set(scenes.flatMap((scene) => scene?.keys ?? []));
    for (const [key, mesh] of this.meshes) {
      if (wanted.has(key)) continue;
      mesh.buffers.forEach((buffer) => this.gl.deleteBuffer(buffer));
      [mesh.surfaces, mesh.strokes].forEach((layout) => this.gl.deleteVertexArray(layout));
      this.meshes.delete(key);
    }
  }

  /** Sends a scene's parts, again whenever its meshes or its selection change. */
  place(scene) {
    const { gl } = this;
    const { placements, bounds, looks } = scene;
    const rows = Math.max(1, Math.ceil(scene.count / PARTS_IN_A_ROW));
    const texels = new Float32Array(rows * PARTS_IN_A_ROW * TEXELS * 4);
    // 32 bits are most exact near zero, so that is put where the change is.
    this.origin = scene.whole ? center(scene.changed ?? scene.whole) : [0, 0, 0];
    for (const batch of scene.batches) {
      const own = this.meshes.get(scene.keys[batch.mesh])?.center ?? [0, 0, 0];
      batch.parts.forEach((part) => {
        const start = part * TEXELS * 4;
        for (let axis = 0; axis < 3; axis++) {
          let shift = placements[12 * part + 9 + axis] - this.origin[axis];
          for (let column = 0; column < 3; column++) {
            texels[start + 4 * axis + column] = placements[12 * part + 3 * column + axis];
            shift += placements[12 * part + 3 * column + axis] * own[column];
          }
          const half = (bounds[6 * part + 3 + axis] - bounds[6 * part + axis]) / 2;
          texels[start + 4 * axis + 3] = shift;
          texels[start + 12 + axis] = looks[4 * part + axis] / 255;
          texels[start + 16 + axis] = bounds[6 * part + axis] + half - this.origin[axis];
          texels[start + 20 + axis] = half;
        }
        texels[start + 15] = batch.fate;
        texels[start + 23] = scene.selected[part];
      });
    }
    gl.activeTexture(gl.TEXTURE0);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, PARTS_IN_A_ROW * TEXELS, rows, 0, gl.RGBA, gl.FLOAT, texels);
    gl.uniform1i(this.#uniforms.chosenFace, scene.face);
    this.#scene = scene;
  }

  #plan(camera, budget) {
    const { gl } = this;
    const { order, shapes, boxes, depths, ...rest } = plan(this.#scene, this.meshes, camera, gl.canvas, budget);
    const rows = Math.max(1, Math.ceil(order.length / PARTS_IN_A_ROW));
    const texels = new Int32Array(rows * PARTS_IN_A_ROW);
    texels.set(order);
    gl.activeTexture(gl.TEXTURE3);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.R32I, PARTS_IN_A_ROW, rows, 0, gl.RED_INTEGER, gl.INT, texels);
    this.#aim(camera, depths);
    const calls = [...shapes, ...boxes.map((call) => ({ ...call, mesh: this.box }))];
    return { ...rest, calls, boxes: boxes.reduce((sum, { count }) => sum + count, 0) };
  }

  #aim({ axes, target, grain }, [far, near]) {
    const [{ gl }, { whole, changed }, uniforms] = [this, this.#scene, this.#uniforms];
    const radius = (bounds) => 0.51 * Math.hypot(...size(bounds)) + 1e-3;
    const [x, y] = axes.map((axis) => dot(axis, minus(target, this.origin)));
    const { clientWidth, clientHeight, width } = gl.canvas;
    gl.uniformMatrix3fv(uniforms.rotation, true, axes.flat());
    gl.uniform3f(uniforms.middle, x, y, (far + near) / 2 - dot(axes[2], this.origin));
    gl.uniform3f(uniforms.scale, 2 / (grain * clientWidth), 2 / (grain * clientHeight), -1.9 / (near - far));
    gl.uniform2f(uniforms.heights, 0.5 / radius(changed ?? whole), 1.5);
    gl.uniform1f(uniforms.pixel, (grain * clientWidth) / width);
    gl.uniform1f(uniforms.stroke, grain * STROKE);
  }

  #pass(pass, calls, { asLines = false } = {}) {
    const [{ gl }, uniforms] = [this, this.#uniforms];
    gl.uniform1i(uniforms.pass, pass);
    gl.uniform1i(uniforms.isLine, asLines);
    // A pass may not read the texture that it draws into.
    gl.uniform1i(uniforms.gauge, pass === PASS.gauge ? 0 : 1);
    for (const { mesh, first, count } of calls) {
      gl.uniform1i(uniforms.first, first);
      gl.uniform1i(uniforms.isBox, mesh === this.box);
      gl.uniform1i(uniforms.isDot, !mesh);
      gl.bindVertexArray(mesh ? mesh[asLines ? "strokes" : "surfaces"] : null);
      if (!mesh) {
        gl.drawArrays(gl.POINTS, 0, count);
        continue;
      }
      gl.uniform1i(uniforms.isClosed, asLines ? mesh.triangles > 0 : mesh.closed);
      if (asLines) {
        gl.uniform3fv(uniforms.ink, mesh.triangles > 0 ? INK.edges : INK.wires);
        gl.drawArraysInstanced(gl.TRIANGLES, 0, 6 * mesh.lines, count);
      } else {
        gl.drawElementsInstanced(gl.TRIANGLES, 3 * mesh.triangles, gl.UNSIGNED_INT, 0, count);
      }
    }
  }

  #begin(target, x = 0, y = 0) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, target);
    gl.viewport(-x, -y, gl.canvas.width, gl.canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
  }

  /** Measures, along each line of sight, what is gone against what has come. */
  #measure(calls) {
    const { gl } = this;
    const { width, height } = gl.canvas;
    if (this.#gaugeSize !== `${width} ${height}`) {
      gl.activeTexture(gl.TEXTURE1);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, width, height, 0, gl.RGBA, gl.FLOAT, null);
      this.#gaugeSize = `${width} ${height}`;
    }
    this.#begin(this.gauge);
    gl.enable(gl.BLEND);
    gl.blendEquationSeparate(gl.MAX, gl.FUNC_ADD);
    gl.blendFunc(gl.ONE, gl.ONE);
    this.#pass(PASS.gauge, calls);
  }

  /** Gives how many parts it drew as `boxes`, and the meshes that it found `missing`. */
  draw(camera, budget) {
    const { gl } = this;
    if (!this.#scene?.whole) {
      this.#begin(null);
      return { boxes: 0, missing: [] };
    }
    const { calls, dots, boxes, missing } = this.#plan(camera, budget);
    const isDiff = this.#scene.asked.from !== null && this.canCompare;
    const [gone, present] = [true, false].map((isGone) => calls.filter(({ fate }) => (fate === GONE) === isGone));
    const [changed, selected] = [calls.filter((it) => it.fate >= COME), present.filter((it) => it.hasSelected)];
    gl.uniform1i(this.#uniforms.isDiff, isDiff);
    if (isDiff) this.#measure(changed);
    this.#begin(null);
    this.#pass(PASS.surfaces, present);
    this.#pass(
      PASS.dots,
      dots.filter(({ fate }) => fate === SAME),
    );
    gl.depthMask(false);
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    if (isDiff) {
      this.#pass(PASS.ghosts, gone);
      this.#pass(PASS.ghostLines, gone, { asLines: true });
    }
    this.#pass(PASS.lines, present, { asLines: true });
    gl.disable(gl.DEPTH_TEST);
    this.#pass(PASS.selection, selected, { asLines: true });
    this.#pass(
      PASS.marks,
      dots.filter(({ fate, hasSelected }) => hasSelected || fate !== SAME),
    );
    return { boxes, missing };
  }

  /** The route to what is at a pixel of the canvas, counted from its lower left corner; or null. */
  pick(camera, x, y) {
    const { gl } = this;
    if (!this.#scene?.whole) return null;
    const [{ calls, dots }, found] = [this.#plan(camera, BUDGET.still), new Uint8Array(4)];
    const present = [...calls, ...dots].filter(({ fate }) => fate !== GONE);
    const [part, face] = [PASS.pickPart, PASS.pickFace].map((pass) => {
      this.#begin(this.picked, x, y);
      this.#pass(pass, present);
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, found);
      return new DataView(found.buffer).getUint32(0, true);
    });
    const route = part > 0 ? [...this.#scene.route(part - 1), face].filter(Boolean) : [];
    return route.length > 0 ? route : null;
  }
}
