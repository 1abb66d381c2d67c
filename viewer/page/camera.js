// An orthographic camera that turns about a point, with Z up. Lengths are millimetres.

const QUARTER = Math.PI / 2;

/** The turn about Z from the front, and the rise. Iso is that of `render_view`. */
const VIEWS = {
  iso: [Math.atan2(0.8, 1), Math.atan2(0.75, Math.hypot(0.8, 1))],
  front: [0, 0],
  right: [QUARTER, 0],
  top: [0, QUARTER],
};

/** The share of the view that fitted parts take. */
const FILL = 0.84;
/** In CSS pixels: the height that the buttons above and below take. */
const BARS = 104;

export const dot = (one, two) => one[0] * two[0] + one[1] * two[1] + one[2] * two[2];
export const minus = (one, two) => one.map((value, axis) => value - two[axis]);
export const center = ({ min, max }) => min.map((value, axis) => (value + max[axis]) / 2);
export const size = ({ min, max }) => minus(max, min);

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export class Camera {
  target = [0, 0, 0];
  /** The length that a CSS pixel covers. */
  grain = 1;

  constructor() {
    this.face("iso");
  }

  face(view) {
    [this.turn, this.rise] = VIEWS[view];
  }

  /** To the right, up, and toward the eye. */
  get axes() {
    const [sin, cos, up, flat] = [Math.sin(this.turn), Math.cos(this.turn), Math.sin(this.rise), Math.cos(this.rise)];
    return [
      [cos, sin, 0],
      [-sin * up, cos * up, flat],
      [sin * flat, -cos * flat, up],
    ];
  }

  /** All moves are in CSS pixels, with Y down. */
  orbit(x, y) {
    this.turn -= x * 0.008;
    this.rise = clamp(this.rise + y * 0.008, -QUARTER, QUARTER);
  }

  pan(x, y) {
    const [right, up] = this.axes;
    this.target = this.target.map((value, axis) => value + (up[axis] * y - right[axis] * x) * this.grain);
  }

  /** What lies at `x` and `y` from the middle of the view stays there. */
  zoom(factor, x = 0, y = 0) {
    this.pan(-x, -y);
    this.grain = clamp(this.grain / factor, 1e-6, 1e6);
    this.pan(x, y);
  }

  fit(bounds, width, height) {
    const [across, down] = this.axes.map((axis) => dot(axis.map(Math.abs), size(bounds)));
    this.target = center(bounds);
    this.grain = clamp(
      Math.max(across / width / FILL, down / Math.max(height / 2, Math.min(FILL * height, height - BARS))),
      1e-6,
      1e6,
    );
  }
}
