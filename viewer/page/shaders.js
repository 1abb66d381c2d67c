// One program draws every pass. The light and the colours are those of `render_view`.

import { COME, GONE, SAME, TOUCHED } from "./scene.js";

export const PASS = {
  surfaces: 0,
  lines: 1,
  gauge: 2,
  ghosts: 3,
  ghostLines: 4,
  selection: 5,
  dots: 6,
  marks: 7,
  pickPart: 8,
  pickFace: 9,
};

/** Each part has six texels: three rows of its placement, its look, and the middle and the half of its box. */
export const TEXELS = 6;
export const PARTS_IN_A_ROW = 512;

const HEAD = `#version 300 es
precision highp float;
precision highp int;
uniform int pass;
uniform bool isBox;
// The scale and the offset that take a length toward the eye to a height of 1 to 2 over what changed.
uniform vec2 heights;
uniform float pixel;
`;

const SHARED = ["vec3 normal", "float height", "float slack"];
const FLAT = [
  "vec3 front",
  "vec3 back",
  "int fate",
  "int part",
  "int face",
  "int selected",
  "float size",
  "float hand",
];
const varyings = (way) =>
  [...SHARED.map((it) => `${way} ${it};`), ...FLAT.map((it) => `flat ${way} ${it};`)].join("\n");

export const VERTEX = `${HEAD}
// For a line, W is the side of the stroke, and the normal is its other end.
layout(location = 0) in vec4 positionAndDeviation;
layout(location = 1) in vec3 ownNormal;
layout(location = 2) in vec4 ownFront;
layout(location = 3) in vec4 ownBack;
layout(location = 4) in vec4 faceBytes;
uniform int chosenFace;
uniform highp sampler2D parts;
uniform highp isampler2D order;
uniform int first;
uniform bool isDot;
uniform bool isLine;
uniform float stroke;
uniform mat3 rotation;
uniform vec3 middle;
uniform vec3 scale;
${varyings("out")}

vec4 texel(int index) {
  return texelFetch(parts, ivec2(part % ${PARTS_IN_A_ROW} * ${TEXELS} + index, part / ${PARTS_IN_A_ROW}), 0);
}

void main() {
  int at = first + (isDot ? gl_VertexID : gl_InstanceID);
  part = texelFetch(order, ivec2(at % ${PARTS_IN_A_ROW}, at / ${PARTS_IN_A_ROW}), 0).r;
  vec4 x = texel(0), y = texel(1), z = texel(2), look = texel(3), box = texel(4), reach = texel(5);
  mat3 linear = isBox ? mat3(reach.x, 0, 0, 0, reach.y, 0, 0, 0, reach.z) : mat3(x.xyz, y.xyz, z.xyz);
  vec3 seen = rotation * (positionAndDeviation.xyz * linear + (isBox ? box.xyz : vec3(x.w, y.w, z.w)));
  if (isDot) seen = rotation * box.xyz;
  gl_Position = vec4((seen - middle) * scale, 1.0);
  gl_PointSize = max(pass == ${PASS.marks} ? 5.0 * stroke : stroke, length(reach.xyz)) / pixel;
  if (isLine) {
    vec2 along = (rotation * ((ownNormal - positionAndDeviation.xyz) * linear)).xy;
    along /= max(length(along), 1e-20);
    // It is lifted toward the eye, clear of the faces that it lies on.
    vec3 shift = vec3(0.5 * positionAndDeviation.w * vec2(-along.y, along.x) - 0.25 * along, 1.6) * stroke * scale;
    gl_Position.xyz += vec3(shift.xy, clamp(shift.z, -0.01, -1e-6));
  }

  vec3 across = cross(y.xyz, z.xyz);
  hand = isBox ? 1.0 : sign(dot(x.xyz, across));
  vec3 turned = hand * (ownNormal * mat3(across, cross(z.xyz, x.xyz), cross(x.xyz, y.xyz)));
  normal = rotation * (isBox ? ownNormal : turned);
  height = seen.z * heights.x + heights.y;
  slack = positionAndDeviation.w * max(length(x.xyz), max(length(y.xyz), length(z.xyz)));
  front = mix(look.rgb, ownFront.rgb, ownFront.a);
  back = mix(look.rgb, ownBack.rgb, ownBack.a);
  fate = int(look.a);
  ivec4 bytes = ivec4(round(255.0 * faceBytes)) << ivec4(0, 8, 16, 24);
  face = isLine || isDot ? 0 : bytes.x | bytes.y | bytes.z | bytes.w;
  selected = chosenFace == 0 || chosenFace == face ? int(reach.w) : 0;
  size = 2.0 * length(reach.xyz) / stroke;
}`;

export const FRAGMENT = `${HEAD}
// Along each line of sight: the nearest height before and after, the slack in those, and the material gained.
uniform highp sampler2D gauge;
uniform bool isDiff;
uniform bool isClosed;
uniform vec3 ink;
${varyings("in")}
out vec4 colour;

const vec3 GREY = vec3(222, 225, 230) / 255.0;
const vec3 ADDED = vec3(52, 205, 150) / 255.0;
const vec3 REMOVED = vec3(255, 84, 56) / 255.0;
const vec3 PROPERTIES = vec3(250, 208, 96) / 255.0;
const vec3 ACCENT = vec3(64, 148, 255) / 255.0;

vec3 shade(vec3 paint, bool isBack) {
  float facing = dot(normalize(isBack ? -normal : normal), vec3(-0.36, 0.48, 0.8));
  float light = (0.48 + 0.44 * facing + 0.08 * facing * facing * facing) * (isBack ? 0.75 : 1.0);
  return min(paint * mix(vec3(0.24, 0.27, 0.33), vec3(1.06), light), 1.0);
}

vec4 sightAt(vec2 offset) {
  return texelFetch(gauge, ivec2(gl_FragCoord.xy + offset), 0);
}

bool isRemoved(vec4 sight) {
  return sight.r > sight.g + sight.b;
}

vec3 changed(vec3 paint, float margin) {
  vec4 sight = sightAt(vec2(0));
  if (sight.g > sight.r + sight.b) return mix(paint, ADDED, fate == ${COME} ? 1.0 : 0.34);
  if (isRemoved(sight)) return height > sight.r + margin ? mix(paint, REMOVED, 0.34) : paint;
  return abs(sight.a) > 4.0 * sight.b ? mix(paint, sight.a > 0.0 ? ADDED : REMOVED, 0.34) : paint;
}

void main() {
  bool isBack = gl_FrontFacing == (hand < 0.0);
  float slope = fwidth(height);
  if (pass == ${PASS.surfaces}) {
    vec3 paint = isDiff ? changed(fate == ${TOUCHED} ? PROPERTIES : GREY, slope) : isBack ? back : front;
    colour = vec4(shade(selected > 0 ? mix(paint, ACCENT, isDiff ? 0.25 : 0.7) : paint, isBack), 1.0);
  } else if (pass == ${PASS.lines}) {
    // The lines of small parts fade, or a crowd of them would be all ink.
    colour = vec4(isClosed || fate != ${COME} ? ink : ADDED * 0.7, isClosed ? min(size / 70.0, 1.0) : 1.0);
  } else if (pass == ${PASS.gauge}) {
    // Two facetings of one surface lie farther apart along a line that grazes it.
    float margin = 4e-6 + 0.15 * (slope + pixel * heights.x) + 2.0 * slack * (heights.x + slope / pixel);
    float gain = isClosed ? (isBack == (fate == ${COME}) ? -height : height) : 0.0;
    colour = fate == ${COME} ? vec4(0.0, height, margin, gain) : vec4(height, 0.0, margin, gain);
  } else if (pass == ${PASS.ghosts}) {
    vec4 sight = sightAt(vec2(0));
    if (!isRemoved(sight) || height < sight.r - sight.b) discard;
    colour = vec4(shade(REMOVED, isBack), 0.62);
  } else if (pass == ${PASS.ghostLines}) {
    bool isNear = isRemoved(sightAt(vec2(1, 0))) || isRemoved(sightAt(vec2(-1, 0)));
    if (isClosed && !(isNear || isRemoved(sightAt(vec2(0, 1))) || isRemoved(sightAt(vec2(0, -1))))) discard;
    colour = vec4(REMOVED * 0.72, 0.8);
  } else if (pass == ${PASS.selection}) {
    if (selected == 0) discard;
    colour = vec4(0.0, 0.36, 0.94, 0.45);
  } else if (pass == ${PASS.dots}) {
    colour = vec4(0.72 * (isDiff ? GREY : front), 1.0);
  } else if (pass == ${PASS.marks}) {
    // A dot that changed or is chosen would be lost among the others.
    if (fate == ${SAME} && selected == 0) discard;
    colour = vec4(selected > 0 ? ACCENT : fate == ${GONE} ? REMOVED : fate == ${COME} ? ADDED : PROPERTIES, 1.0);
  } else {
    colour = vec4(ivec4(pass == ${PASS.pickPart} ? part + 1 : face) >> ivec4(0, 8, 16, 24) & 255) / 255.0;
  }
}`;
