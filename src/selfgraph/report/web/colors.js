// The dots' data, and how a colouring turns it into colours. A point is a dot's row number.

const { ids, x, y, near, cosines, colorings, groups, molecules, smiles } = facts.map;
const names = facts.map.names ?? ids;
const everyone = ids.map((_, point) => point);
const byGroup = colorings.find(({ kind }) => kind === "group");

const PALETTE = [
  "#4c78e8", "#f28e2b", "#2fb380", "#e5534f", "#a371e0", "#27b3d4", "#e377c2", "#c9b21f",
  "#9c6b4e", "#86c440", "#2b7f8c", "#b5447a", "#8fb0f5", "#f0a99a", "#6a4fb8", "#7d8a2e",
];
const RAMP = ["#5b4bc4", "#2f8fd0", "#2fb380", "#d9c22b", "#f2762b"].map(rgb);

function rgb(hex) {
  return [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
}

/** A point's classes: none, one, or for tags several. */
function classesOf({ values }, point) {
  const value = values[point];
  return value === null ? [] : Array.isArray(value) ? value : [value];
}

function className({ kind, classes }, place) {
  return kind === "group" ? `Group ${classes[place]}` : classes[place];
}

function valueText(coloring, point) {
  if (coloring.classes) return classesOf(coloring, point).map((place) => className(coloring, place)).join(", ");
  return coloring.values[point] === null ? "" : number(coloring.values[point], 6);
}

/** For each class, the points that have it. */
function membersOf(coloring) {
  if (!coloring.members) {
    coloring.members = coloring.classes.map(() => []);
    for (const point of everyone) {
      for (const place of classesOf(coloring, point)) coloring.members[place].push(point);
    }
  }
  return coloring.members;
}

/** The classes that have a colour of their own, which are the largest. The rest share a grey. */
function coloredClasses(coloring) {
  const members = membersOf(coloring);
  const places = members.map((_, place) => place).sort((a, b) => members[b].length - members[a].length);
  return places.slice(0, PALETTE.length).sort((a, b) => a - b);
}

function classColors(coloring) {
  const colors = Array(coloring.classes.length).fill(rgb(themed("muted")));
  coloredClasses(coloring).forEach((place, slot) => (colors[place] = rgb(PALETTE[slot])));
  return colors;
}

function sortedValues({ values }, points) {
  return Float64Array.from(points.map((point) => values[point]).filter((value) => value !== null)).sort();
}

const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];

/** The values at even steps of the ramp. They are quartiles, so that extremes cannot wash out the rest. */
function stopsOf(coloring) {
  if (!coloring.stops) {
    const sorted = sortedValues(coloring, everyone);
    const quartiles = [0, 0.25, 0.5, 0.75, 1].map((share) => quantile(sorted, share));
    coloring.stops = sorted.length ? [...new Set(quartiles)] : [];
  }
  return coloring.stops;
}

function rampColor(value, stops) {
  if (stops.length < 2) return RAMP[0];
  const step = Math.min(stops.findLastIndex((stop) => stop <= value), stops.length - 2);
  const share = (step + (value - stops[step]) / (stops[step + 1] - stops[step])) / (stops.length - 1);
  const place = share * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  return RAMP[low].map((part, channel) => part + (place - low) * (RAMP[low + 1][channel] - part));
}

/** For each point a list of colours, which has one for each of its tags. */
function dotColors(coloring) {
  const blank = [rgb(themed("faint"))];
  const colors = coloring.classes && classColors(coloring);
  return coloring.values.map((value, point) => {
    if (value === null) return blank;
    if (!colors) return [rampColor(value, stopsOf(coloring))];
    return classesOf(coloring, point).map((place) => colors[place]);
  });
}

function swatch(color) {
  return element("i", { className: "swatch", style: `background: rgb(${color})` });
}
