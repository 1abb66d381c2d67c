// The 3D view: what it shows, and how the pointer and the keys move it.

import { packet } from "./api.js";
import { Camera } from "./camera.js";
import { byId, counted, element, show } from "./dom.js";
import { Painter } from "./painter.js";
import { BUDGET, plan } from "./plan.js";

const MESHES_IN_A_CALL = 1000;
/** In milliseconds: the pause after which a view is drawn in full, and the wait for meshes before boxes stand in. */
const SETTLING = 200;
const PATIENCE = 700;
/** In CSS pixels: how far a click may slip, and how far a key moves the view. */
const SLIP = 4;
const KEY_STEP = 24;

const VIEW_KEYS = { 1: "iso", 2: "front", 3: "right", 4: "top" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Stage {
  scene = null;
  #canvas = byId("canvas");
  #camera = new Camera();
  #painter = null;
  /** Until a person moves the view, it keeps everything in sight. */
  #isFitting = true;
  #frame = 0;
  #settling = 0;
  /** The scene whose meshes are being fetched. */
  #loading = null;
  #onError;

  /** `onPick` gets a route, or null. `onReset` is called when the browser has dropped the meshes. */
  constructor({ onPick, onReset, onError }) {
    this.#onError = onError;
    const gl = this.#canvas.getContext("webgl2");
    if (!gl) {
      this.note("There is no 3D view", "It needs WebGL 2, which this browser lacks or has turned off.");
      return;
    }
    this.#painter = new Painter(gl);
    this.#canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.#canvas.addEventListener("webglcontextrestored", () => {
      this.#painter = new Painter(gl);
      onReset();
    });
    new ResizeObserver(() => this.#redraw(true)).observe(this.#canvas);
    this.#followPointer(onPick);
    this.#followKeys();
  }

  note(title, text) {
    show(byId("stage-note"), title && [element("h3", title), element("p", text)]);
  }

  /** Shows a scene once it has its meshes, or has waited long enough. `getRoute` says what is chosen by then. */
  async present(scene, getRoute) {
    const isDiff = scene.asked.from !== null;
    if (this.#painter) {
      this.#painter.keepFor([this.scene, scene]);
      this.#keepInSight(scene);
      await Promise.race([this.#load(scene), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
      if (scene.whole) this.note();
      else this.note("Nothing to show yet", "Shapes appear here as they are committed, unless they are hidden.");
    }
    this.scene = scene;
    byId("legend").hidden = !(isDiff && this.#painter?.canCompare && (scene.changed || scene.touched));
    byId("legend-touched").hidden = !scene.touched;
    byId("to-change").hidden = !(scene.changed || scene.touched);
    this.select(getRoute());
  }

  /** Fetches the meshes that the view needs, until another scene takes over. */
  async #load(scene) {
    this.#loading = scene;
    try {
      while (this.#loading === scene) {
        const { missing } = plan(scene, this.#painter.meshes, this.#camera, this.#canvas, BUDGET.still);
        if (missing.length === 0) break;
        const shapes = missing.slice(0, MESHES_IN_A_CALL);
        const { header, array } = await packet("meshes", { ...scene.asked, shapes });
        header.forEach(({ vertices, indices, ...facts }, at) => {
          this.#painter.addMesh(
            scene.keys[shapes[at]],
            facts,
            array(Uint8Array, vertices),
            array(Uint32Array, indices),
          );
        });
        if (this.scene) this.#place(true);
      }
      if (this.#loading === scene) this.#loading = null;
    } catch (error) {
      // It still counts as loading, or every frame would ask again.
      this.#onError(error);
    }
  }

  #keepInSight({ whole }) {
    if (this.#isFitting && whole) this.#camera.fit(whole, this.#canvas.clientWidth, this.#canvas.clientHeight);
  }

  select(route) {
    this.scene?.select(route);
    if (this.scene) this.#place();
  }

  #place(isMoving) {
    this.#painter?.place(this.scene);
    this.#redraw(isMoving);
  }

  /** Without bounds it fits what is selected, or else everything. */
  fit(bounds = this.scene?.boundsOf((part) => this.scene.selected[part])) {
    this.#isFitting = !bounds;
    if (bounds) this.#camera.fit(bounds, this.#canvas.clientWidth, this.#canvas.clientHeight);
    this.#redraw();
  }

  #face(view) {
    this.#camera.face(view);
    this.#redraw();
  }

  #move(how, ...amounts) {
    this.#isFitting = false;
    this.#camera[how](...amounts);
    this.#redraw(true);
  }

  #redraw(isMoving = false) {
    if (!this.#painter) return;
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#settling);
    this.#canvas.ariaBusy = "true";
    this.#frame = requestAnimationFrame(() => {
      const canvas = this.#canvas;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
        Math.round(side * devicePixelRatio),
      );
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      if (this.scene) this.#keepInSight(this.scene);
      const { boxes, missing } = this.#painter.draw(this.#camera, isMoving ? BUDGET.moving : BUDGET.still);
      this.#drawTriad();
      if (missing.length > 0 && !this.#loading) this.#load(this.scene);
      if (isMoving && boxes > 0) {
        this.#settling = setTimeout(() => this.#redraw(), SETTLING);
      } else {
        byId("rough").textContent = boxes > 0 ? `Drawn as boxes: ${counted(boxes, "part")}` : "";
        canvas.ariaBusy = String(missing.length > 0);
      }
    });
  }

  #drawTriad() {
    const [right, up] = this.#camera.axes;
    [...byId("triad").children].forEach(({ children: [line, text] }, axis) => {
      const [x, y] = [right[axis], -up[axis]];
      const reach = 22 + 9 / Math.hypot(x, y);
      line.setAttribute("x2", 22 * x);
      line.setAttribute("y2", 22 * y);
      // An axis along the view is a dot, named on the side that the other two leave free.
      text.setAttribute("x", reach < 70 ? reach * x : -8);
      text.setAttribute("y", reach < 70 ? reach * y : 8);
    });
  }

  #followPointer(onPick) {
    const [canvas, pointers] = [this.#canvas, new Map()];
    let travel = 0;
    const fromMiddle = ({ offsetX, offsetY }) => [offsetX - canvas.clientWidth / 2, offsetY - canvas.clientHeight / 2];
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, fromMiddle(event));
      travel = pointers.size > 1 ? Infinity : 0;
    });
    canvas.addEventListener("pointermove", (event) => {
      const [was, is] = [pointers.get(event.pointerId), fromMiddle(event)];
      if (!was) return;
      const [x, y] = [is[0] - was[0], is[1] - was[1]];
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      const apart = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
      pointers.set(event.pointerId, is);
      travel += Math.hypot(x, y);
      if (travel <= SLIP) return;
      if (other) this.#move("zoom", apart(is) / apart(was), ...other);
      else this.#move(event.buttons === 1 && !event.shiftKey ? "orbit" : "pan", x, y);
    });
    canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (travel > SLIP) return;
      const [x, y] = [offsetX, canvas.clientHeight - offsetY].map((length) => Math.floor(length * devicePixelRatio));
      onPick(this.#painter.pick(this.#camera, x, y));
    });
    const zoom = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      this.#move("zoom", Math.exp(-0.0015 * pixels), ...fromMiddle(event));
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
  }

  #followKeys() {
    byId("fit").addEventListener("click", () => this.fit());
    byId("to-change").addEventListener("click", () => this.fit(this.scene.changed ?? this.scene.touched));
    for (const button of document.querySelectorAll("[data-view]")) {
      button.addEventListener("click", () => this.#face(button.dataset.view));
    }
    document.addEventListener("keydown", (event) => {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input")) return;
      if (key in VIEW_KEYS) this.#face(VIEW_KEYS[key]);
      else if (key.toLowerCase() === "f") this.fit();
      else if (["+", "=", "-"].includes(key)) this.#move("zoom", key === "-" ? 0.8 : 1.25);
      else if (key in ARROWS && target === this.#canvas) {
        this.#move(event.shiftKey ? "pan" : "orbit", ...ARROWS[key].map((way) => way * KEY_STEP));
      } else return;
      event.preventDefault();
    });
  }
}
