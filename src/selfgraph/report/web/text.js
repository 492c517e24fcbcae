// Making elements and writing numbers. Users' text only ever becomes a text node.

const byId = (id) => document.getElementById(id);
const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const whole = (value) => value.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
const muted = (tag, ...children) => element(tag, { className: "muted" }, ...children);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A value from the data. A year gets no comma, and a small number does not become 0. */
function number(value, digits = 3) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e15)) return Number(value.toPrecision(digits)).toExponential();
  const maximumSignificantDigits = Math.max(digits, Math.floor(Math.log10(size)) + 1);
  return value.toLocaleString("en", { maximumSignificantDigits, useGrouping: "min2" });
}

/** Values with as many digits as it takes to tell them apart. */
function distinctNumbers(values) {
  for (let digits = 3; ; digits++) {
    const texts = values.map((value) => number(value, digits));
    if (digits === 17 || new Set(texts).size === new Set(values).size) return texts;
  }
}
