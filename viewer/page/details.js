// The panels that describe a chosen entry and a chosen entity.

import { element, figure, whole } from "./dom.js";
import { heading } from "./timeline.js";
import { title } from "./tree.js";

const SIGNS = { created: "+", deleted: "−", modified: "~", passed: "✓", failed: "✕" };

function value(data) {
  if (typeof data === "number") return figure(data);
  if (Array.isArray(data)) return `[${data.map(value).join(", ")}]`;
  if (data === null || typeof data !== "object") return String(data ?? "none");
  return Object.entries(data)
    .flatMap(([key, inner]) => (inner === null ? [] : `${key} ${value(inner)}`))
    .join(", ");
}

function line(kind, ...content) {
  const sign = Object.assign(element("span.sign", SIGNS[kind] ?? "·"), { role: "img", ariaLabel: kind });
  return element(`li.line.${kind}`, sign, ...content);
}

/** What a check wants may be a range. */
function wish(expected) {
  const { min, max, ...other } = Object(expected);
  if (Object.keys(other).length > 0 || ![min, max].some(Number.isFinite)) return value(expected);
  if (![min, max].every(Number.isFinite))
    return Number.isFinite(min) ? `at least ${figure(min)}` : `at most ${figure(max)}`;
  return `${figure(min)} to ${figure(max)}`;
}

function check({ passed, source, field, actual, expected, tolerance }) {
  const margin = tolerance > 0 ? ` ± ${Number(tolerance.toPrecision(3))}` : "";
  const isPlain = typeof actual === "boolean" && expected === true;
  return line(
    passed ? "passed" : "failed",
    element("span", source === "expect" ? `expect.${field}` : field),
    !isPlain && element("span.actual", value(actual)),
    !isPlain && value(actual) !== wish(expected) && element("span.wanted.quiet", `wanted ${wish(expected)}${margin}`),
  );
}

function checks(items) {
  const step = ({ step, action }) => (step ? `Step ${step}${action ? `: ${value(action)}` : ""}` : "Rules");
  return [...Map.groupBy(items, step)].flatMap(([name, group]) => [
    element("h5", name),
    element("ul", group.map(check)),
  ]);
}

/** A list under a heading, unless it is empty. */
function part(name, aside, { items, total }, content) {
  const rest = total > items.length && element("p.quiet", `and ${whole(total - items.length)} more`);
  return total > 0 && [element("h4", name, element("span.quiet", aside)), content, rest].flat();
}

function outcome(rollback) {
  if (!rollback) return "Nothing was changed.";
  return rollback.verified
    ? "Rolled back, and verified: the model is as it was."
    : "Nothing was committed, but the host's rollback could not be verified.";
}

export function reviewOf(review) {
  const { entry, error, changes, notes } = review;
  const failed = review.checks.items.filter((check) => !check.passed).length;
  const verdict =
    failed > 0 ? `${failed} of ${whole(review.checks.total)} failed` : `${whole(review.checks.total)} passed`;
  const operation = entry.operation_id ? `, operation ${entry.operation_id}` : "";
  const change = ({ verb, text }) => line(verb, element("span", text));
  return [
    element("h3", heading(entry), error?.step && ` at step ${error.step}`),
    element("p.quiet", `${entry.actor}, ${new Date(entry.time).toLocaleString()}${operation}`),
    error && element("div.error", element("p", element("b", error.kind), " ", error.message), element("p", error.hint)),
    error && element("p", outcome(review.rollback)),
    !error && changes.total === 0 && element("p", entry.summary),
    review.lost && element("p.quiet", `${review.lost}, so this change cannot be shown.`),
    part("Changes", whole(changes.total), changes, element("ul", changes.items.map(change))),
    part("Checks", `${verdict}, in ${review.unit}`, review.checks, checks(review.checks.items)),
    part(
      "Notes",
      "",
      notes,
      notes.items.map((note) => element("p", note)),
    ),
  ].flat();
}

export function entityOf({ state, unit }) {
  const id = state.persistent_id;
  const measure = (number, power) => number !== null && `${figure(number)} ${unit}${power}`;
  const facts = {
    Size: state.bounds && `${state.bounds.size.map(figure).join(" × ")} ${unit}`,
    Centre: state.bounds?.center.map(figure).join(", "),
    Volume: measure(state.volume, "³"),
    Area: measure(state.area, "²"),
    Pieces: state.solids > 1 && whole(state.solids),
    Defect: state.defect,
    Material: state.material,
    Tag: state.tag,
  };
  const about = [state.kind, `id ${id}`, state.hidden && "hidden", state.locked && "locked"];
  const rows = Object.entries(facts).flatMap(([key, text]) => (text ? [element("dt", key), element("dd", text)] : []));
  return [
    element("h3", title({ ...state, id })),
    element("p.quiet", about.filter(Boolean).join(", ")),
    element("dl", rows),
  ];
}
