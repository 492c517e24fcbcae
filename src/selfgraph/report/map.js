// The map. Plotly gets only numbers and colours: the tip, the legend and the search are ours.

const PALETTE = [
  "#4c78e8", "#f28e2b", "#2fb380", "#e5534f", "#a371e0", "#27b3d4",
  "#e377c2", "#c9b21f", "#9c6b4e", "#86c440", "#2b7f8c", "#b5447a",
];
const RAMP = ["#5b4bc4", "#2f8fd0", "#2fb380", "#d9c22b", "#f2762b"];
const MAX_MATCHES = 8;
const { ids, x, y, near, colorings } = facts.map;
const everyone = ids.map((_, point) => point);
const folded = ids.map((id) => id.normalize().toLowerCase());
const canvas = document.createElement("canvas");
// SVG is sharper and works everywhere, but is slow for many points.
const type = ids.length > 3000 && canvas.getContext("webgl") ? "scattergl" : "scatter";
const size = Math.max(3.5, Math.min(11, 260 / Math.sqrt(ids.length)));
const view = { coloring: colorings[0], alone: null, marked: [], focus: null };

/** The points by colour. The largest classes get the palette, and the rest share a grey. */
function groupsOf({ values, classes }) {
  const grey = themed("faint");
  const known = everyone.filter((point) => values[point] !== null);
  const blank = { name: "no label", color: grey, points: everyone.filter((p) => values[p] === null) };
  if (!classes) return [{ points: known, color: ranks(known.map((p) => values[p])) }, blank];
  const groups = classes.map((name) => ({ name, points: [] }));
  for (const point of known) groups[values[point]].points.push(point);
  const largest = [...groups].sort((a, b) => b.points.length - a.points.length);
  const rest = largest.slice(PALETTE.length);
  const others = { name: `${whole(rest.length)} others`, color: themed("muted") };
  return [
    ...groups.filter((group) => !rest.includes(group)).map((g, i) => ({ ...g, color: PALETTE[i] })),
    { ...others, points: rest.flatMap((group) => group.points) },
    blank,
  ];
}

/** Numbers are coloured by rank, so that a few extremes cannot wash out the rest. */
function ranks(values) {
  const places = new Map([...values].sort((a, b) => a - b).map((value, place) => [value, place]));
  return values.map((value) => places.get(value));
}

function trace(points, marker, more) {
  const [xs, ys] = [x, y].map((axis) => points.map((point) => axis[point]));
  return { type, mode: "markers", hoverinfo: "none", x: xs, y: ys, customdata: points, marker, ...more };
}

function draw() {
  const groups = groupsOf(view.coloring).filter((group) => group.points.length);
  const colorscale = RAMP.map((color, place) => [place / (RAMP.length - 1), color]);
  const dots = groups.map(({ points, color }, place) => {
    const dimmed = view.marked.length || (view.alone !== null && view.alone !== place);
    return trace(points, { color, colorscale, size, opacity: dimmed ? 0.25 : 0.85 });
  });
  const ring = { color: "rgba(0,0,0,0)", size: size + 5, line: { color: themed("text"), width: 1.5 } };
  const focus = view.focus === null ? [] : [view.focus];
  const marks = [trace(view.marked, ring), trace(focus, { color: themed("text"), size: size + 5 })];
  const layout = {
    margin: { l: 0, r: 0, t: 0, b: 0 },
    xaxis: { visible: false },
    yaxis: { visible: false },
    dragmode: "pan",
    hovermode: "closest",
    uirevision: 1, // Keeps the zoom.
  };
  byId("legend").replaceChildren(...groups.flatMap(legendEntry));
  for (const [place, button] of [...byId("colorings").children].entries()) {
    button.ariaPressed = colorings[place] === view.coloring;
  }
  return plot("map", [...dots.reverse(), ...marks], layout, { scrollZoom: true, doubleClick: "autosize" });
}

function legendEntry({ name, color, points }, place) {
  if (Array.isArray(color)) {
    const values = points.map((point) => view.coloring.values[point]);
    const style = `background: linear-gradient(90deg, ${RAMP})`;
    const [low, high] = [Math.min(...values), Math.max(...values)].map(whole);
    return [element("span", {}, low), element("i", { className: "ramp", style }), element("span", {}, high)];
  }
  const onclick = () => update({ alone: view.alone === place ? null : place });
  const ariaPressed = view.alone === null || view.alone === place;
  const count = element("small", { className: "muted" }, ` (${whole(points.length)})`);
  return element("button", { onclick, ariaPressed }, element("i", { style: `background: ${color}` }), name, count);
}

function update(changes) {
  Object.assign(view, changes);
  draw();
}

function describe(point) {
  const lines = colorings
    .filter(({ values }) => values[point] !== null)
    .map(({ name, values, classes }) => {
      const value = classes ? classes[values[point]] : whole(values[point]);
      return element("p", { className: "muted" }, `${name}: ${value}`);
    });
  return [element("strong", {}, ids[point]), ...lines];
}

function list(heading, points) {
  const links = points.map((point) => element("button", { onclick: () => choose(point) }, ids[point]));
  byId("found").replaceChildren(...heading, ...links);
  byId("found").hidden = false;
}

function choose(point) {
  byId("search").value = ids[point];
  list([...describe(point), element("p", {}, ids.length < facts.count ? "Nearest of those drawn:" : "Nearest:")], near[point]);
  update({ focus: point, marked: near[point] });
}

function search() {
  const wanted = byId("search").value.trim().normalize().toLowerCase();
  const exact = everyone.filter((point) => folded[point] === wanted);
  const others = everyone.filter((point) => folded[point] !== wanted && folded[point].includes(wanted));
  const matches = wanted ? [...exact, ...others] : [];
  const among = ids.length < facts.count ? ` among the ${whole(ids.length)} drawn` : "";
  const heading = `${whole(matches.length)} ${matches.length === 1 ? "match" : "matches"}${among}`;
  list([element("p", { className: "muted" }, heading)], matches.slice(0, MAX_MATCHES));
  byId("found").hidden = !wanted;
  update({ focus: exact[0] ?? null, marked: matches });
}

function showTip({ points, event }) {
  const [tip, stage] = [byId("tip"), byId("stage").getBoundingClientRect()];
  tip.replaceChildren(...describe(points[0].customdata));
  tip.hidden = false;
  tip.style.left = `${Math.min(event.clientX - stage.left + 14, stage.width - tip.offsetWidth)}px`;
  tip.style.top = `${event.clientY - stage.top + 14}px`;
}

/** The labels' colourings come first, in the order of their scores. */
function colorBy(place) {
  if (facts.scores[place]) showScores(facts.scores[place]);
  update({ coloring: colorings[place], alone: null });
}

byId("colorings").append(
  ...colorings.map(({ name }, place) => element("button", { onclick: () => colorBy(place) }, name)),
);
byId("map-caption").append(
  ids.length < facts.count
    ? `A random ${whole(ids.length)} of the ${whole(facts.count)} ${facts.noun}s. `
    : `Each dot is a ${facts.noun}. `,
  "Similar vectors lie close; long distances mean little. Scroll to zoom, and click a dot for its neighbours.",
);
byId("search").addEventListener("input", search);
dark.addEventListener("change", draw);
draw().then((map) => {
  map.on("plotly_hover", showTip);
  map.on("plotly_unhover", () => (byId("tip").hidden = true));
  map.on("plotly_click", ({ points }) => choose(points[0].customdata));
  new ResizeObserver(() => Plotly.Plots.resize(map)).observe(byId("stage"));
  document.body.dataset.ready = "";
});
