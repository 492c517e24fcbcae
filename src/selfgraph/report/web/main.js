// What is chosen, and the actions that change it.

const state = {
  coloring: null,
  colors: null, // Each point's, by that colouring.
  selection: null, // A class, a region or a search's matches. The other dots are dimmed.
  dot: null, // It is chosen apart from the selection, so neither undoes the other.
  showsDot: false, // Which of the two the card is about.
  box: null, // The corners of a region that is being dragged.
};

function update(changes) {
  Object.assign(state, changes);
  byId("clear").ariaDisabled = state.dot === null && !state.selection;
  markLegend();
  showCard();
  redraw();
}

function colorBy(coloring) {
  // The labels' colourings come first, in the order of their scores.
  if (coloring.kind === "label") showScores(facts.scores[colorings.indexOf(coloring)]);
  showLegend(coloring);
  update({ coloring, colors: dotColors(coloring) });
}

/** The place null stands for the points that have no value. */
function classSelection(coloring, place) {
  if (place !== null) return { title: className(coloring, place), points: membersOf(coloring)[place], coloring, place };
  const points = everyone.filter((point) => coloring.values[point] === null);
  return { title: coloring.kind === "label" ? "no label" : "no value", points, coloring, place };
}

function isIsolated(coloring, place) {
  return state.selection?.coloring === coloring && state.selection.place === place;
}

function isolate(coloring, place) {
  update({ selection: classSelection(coloring, place), showsDot: false });
}

function openGroup(place) {
  colorBy(byGroup);
  isolate(byGroup, place);
}

/** Go to a point from a list. On a phone, the map may have scrolled out of sight. */
function visit(dot) {
  update({ dot, showsDot: true });
  goTo(dot);
  canvas.scrollIntoView({ block: "nearest" });
}

function clearSelection() {
  byId("search").value = "";
  setSelecting(false);
  update({ dot: null, selection: null });
}

byId("map-caption").append(
  sampled ? `A random ${whole(ids.length)} of the ${counted(facts.count, facts.noun)}. ` : `Each dot is a ${facts.noun}. `,
  facts.map.byDistance
    ? "Distances follow the vectors' as well as two dimensions allow. "
    : "Similar vectors lie close; long distances mean little. ",
  "Click a dot for its neighbours. Zoom by scrolling, pinching, or + and −.",
);
byId("clear").onclick = clearSelection;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => colorBy(state.coloring));
setSelecting(false);
colorBy(colorings[0]);
resize();
new ResizeObserver(resize).observe(canvas);
