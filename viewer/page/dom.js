// Elements are built from text nodes alone, so nothing in a document can become markup.

export const byId = (id) => document.getElementById(id);

/** `tag` may carry classes, as in "span.quiet". Children that are null or false are left out. */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return parent;
}

/** Fills an element, and hides it if there is nothing to show. */
export function show(parent, ...children) {
  parent.hidden = !fill(parent, ...children).hasChildNodes();
}

/** Screen readers announce each change of a live region, even to the same words. */
export function say(region, text) {
  if (region.textContent !== text) show(region, text);
}

const FIGURES = new Intl.NumberFormat("en", { maximumSignificantDigits: 7, useGrouping: false });

export const figure = (number) => FIGURES.format(number + 0);
export const whole = (number) => number.toLocaleString("en");
export const counted = (number, one, many = `${one}s`) => `${whole(number)} ${number === 1 ? one : many}`;
