// The choice of a colouring, and its legend. Buttons are updated in place, so they keep the focus.

const tabs = colorings
  .filter(({ kind }) => kind !== "column")
  .map((coloring) => element("button", { coloring, onclick: () => colorBy(coloring) }, coloring.name));
const columns = colorings.filter(({ kind }) => kind === "column");
const columnMenu = element(
  "select",
  { ariaLabel: "Colour by a column", hidden: !columns.length, onchange: () => colorBy(columns[columnMenu.value]) },
  element("option", { value: "", disabled: true }, "column"),
  ...columns.map(({ name }, value) => element("option", { value }, name)),
);
byId("colorings").append(...tabs, columnMenu);

function showLegend(coloring) {
  for (const tab of tabs) tab.ariaPressed = tab.coloring === coloring;
  const isColumn = columns.includes(coloring);
  Object.assign(columnMenu, { value: isColumn ? columns.indexOf(coloring) : "", className: isColumn ? "chosen" : "" });
  const entries = coloring.classes ? classEntries(coloring) : rampEntries(coloring);
  if (coloring.values.includes(null)) entries.push(legendButton(coloring, null, rgb(themed("faint"))));
  if (coloring.values.some((value) => value?.length > 1)) {
    entries.push(muted("small", "A dot has a slice for each of its tags."));
  }
  byId("legend").replaceChildren(...entries);
}

function classEntries(coloring) {
  const colors = classColors(coloring);
  const places = new Set([...coloredClasses(coloring), ...coloring.classes.keys()]);
  return [...places]
    .filter((place) => membersOf(coloring)[place].length)
    .map((place) => legendButton(coloring, place, colors[place]));
}

function legendButton(coloring, place, color) {
  const { title, points } = classSelection(coloring, place);
  const onclick = () => (isIsolated(coloring, place) ? update({ selection: null }) : isolate(coloring, place));
  return element("button", { place, onclick }, swatch(color), title, muted("small", ` ${whole(points.length)}`));
}

/** Each label stands under the colour of its value. */
function rampEntries(coloring) {
  const stops = stopsOf(coloring);
  const colors = (stops.length > 1 ? RAMP : [RAMP[0], RAMP[0]]).map((color) => `rgb(${color})`);
  const strip = element("i", { style: `background: linear-gradient(90deg, ${colors}); min-width: 10px` });
  const ticks = element("div", {}, ...distinctNumbers(stops).map((text) => element("span", {}, text)));
  const ramp = element("div", { className: "ramp", style: `--stops: ${stops.length}` }, strip, ticks);
  return [ramp, muted("small", stops.length > 2 ? "Steps are quartiles." : "")];
}

function markLegend() {
  for (const button of byId("legend").querySelectorAll("button")) {
    button.ariaPressed = isIsolated(state.coloring, button.place);
  }
}
