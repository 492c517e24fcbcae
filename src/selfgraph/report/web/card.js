// The card beside the map: a dot, a selection, or when there is neither, the groups.

const PAGE = 20;
const sampled = ids.length < facts.count;
const heading = (...parts) => element("h4", {}, ...parts.map((part) => element("span", {}, part)));
const link = (text, onclick) => element("button", { className: "link", onclick }, text);

function showCard() {
  const card = byId("card");
  const hadFocus = card.contains(document.activeElement);
  const { dot, selection, showsDot } = state;
  const parts = dot !== null && (showsDot || !selection) ? dotCard(dot) : selection ? selectionCard(selection) : groupsCard();
  card.replaceChildren(...parts);
  card.scrollTop = 0;
  // The button that was pressed is gone, and the keyboard would start again from the page's top.
  if (hadFocus) card.focus({ preventScroll: true });
}

/** A number means nothing without its name. */
function shortText(coloring, point) {
  const text = valueText(coloring, point);
  return text && (!coloring.classes || Number.isFinite(Number(text))) ? `${coloring.name}: ${text}` : text;
}

/** A point's labels, or if it has none, its type or its group. */
function classText(point) {
  const texts = (wanted) => colorings.filter(({ kind }) => kind === wanted).map((each) => shortText(each, point));
  return [...texts("type"), ...texts("label")].filter(Boolean).join(" · ") || valueText(byGroup, point);
}

function row(lead, title, detail, figure, onclick) {
  const what = element("span", { className: "what" }, element("span", { className: "name" }, title), muted("small", detail));
  const last = element("span", { className: "figure" }, figure);
  return element("button", { className: "row", title: `${title}\n${detail}`, onclick }, ...lead, what, last);
}

function pointRow(point, figure = "", withId = false) {
  const detail = withId && names[point] !== ids[point] ? `${ids[point]} · ${classText(point)}` : classText(point);
  return row([swatch(state.colors[point][0]), ...moleculeOf(point)], names[point], detail, figure, () => visit(point));
}

/** The first of the points, and a button for more. */
function pointRows(points, withId, start = 0) {
  const rows = points.slice(start, start + PAGE).map((point) => pointRow(point, "", withId));
  if (start + PAGE >= points.length) return rows;
  const more = link(`Show more (${whole(points.length - start - PAGE)} left)`, () => {
    const next = pointRows(points, withId, start + PAGE);
    more.replaceWith(...next);
    next[0].focus();
  });
  return [...rows, more];
}

function dotCard(point) {
  const entry = (name, value) => [element("dt", {}, name), element("dd", {}, value)];
  const entries = colorings
    .filter(({ values }) => values[point] !== null)
    .flatMap((coloring) => {
      const text = valueText(coloring, point);
      const toGroup = coloring === byGroup && link(text, () => openGroup(coloring.values[point]));
      return entry(coloring.name, toGroup || text);
    });
  const aliases = Object.entries({ id: ids[point], SMILES: smiles?.[point] })
    .filter(([, text]) => text && text !== names[point])
    .flatMap(([name, text]) => entry(name, text));
  const back = state.selection ? [link(`‹ ${state.selection.title}`, () => update({ showsDot: false }))] : [];
  return [
    ...back,
    element("h3", {}, names[point]),
    ...moleculeOf(point),
    element("dl", {}, ...aliases, ...entries),
    heading(sampled ? "Nearest of those drawn" : "Nearest", "cosine"),
    ...near[point].map((other, place) => pointRow(other, (cosines[point][place] / 1000).toFixed(3))),
  ];
}

function selectionCard({ title, points, coloring, place, query }) {
  if (query) return [element("h3", {}, title), ...pointRows(points, true)];
  const group = coloring === byGroup ? groups[place] : null;
  const traits = group?.traits.length ? group.traits : traitsOf(points, coloring);
  const members = group ? [...new Set([...group.typical, ...points])] : fromTheMiddle(points);
  const size = `${counted(points.length, facts.noun)}, ${percent(points.length / ids.length)} of the map`;
  return [
    element("h3", {}, title),
    muted("p", group && sampled ? `${counted(group.size, facts.noun)}, of which ${whole(points.length)} are drawn` : size),
    element("ul", {}, ...traits.map((trait) => element("li", {}, trait))),
    ...(points.length ? [heading(group ? "Members, the most typical first" : "Members")] : []),
    ...pointRows(members, false),
  ];
}

function fromTheMiddle(points) {
  const [left, top] = [x, y].map((values) => quantile(sortedValues({ values }, points), 0.5));
  const distance = (point) => (x[point] - left) ** 2 + (y[point] - top) ** 2;
  return points.toSorted((a, b) => distance(a) - distance(b));
}

function groupsCard() {
  // Swatches are shown only while they mean the same on the map.
  const colors = state.coloring === byGroup && classColors(byGroup);
  const rows = groups.map(({ size, traits, typical }, place) => {
    const title = `${place} · ${typical.slice(0, 3).map((point) => names[point]).join("; ")}`;
    return row(colors ? [swatch(colors[place])] : [], title, traits.join("; "), whole(size), () => openGroup(place));
  });
  return [element("h3", {}, counted(groups.length, "group")), muted("p", "Choose one to see what it holds."), heading("Typical members", "size"), ...rows];
}

/** The tip goes on the side of the dot that has more room, so that it never covers it. */
function showTip(point) {
  const tip = byId("tip");
  tip.hidden = point === null;
  if (point === null) return;
  const known = classText(point);
  const colored = shortText(state.coloring, point);
  const details = known.includes(colored) ? [known] : [known, colored];
  tip.replaceChildren(element("strong", {}, names[point]), ...moleculeOf(point), ...details.map((text) => muted("p", text)));
  const [left, top] = projection()(point);
  tip.style.left = `${Math.max(0, Math.min(left + 12, camera.width - tip.offsetWidth))}px`;
  tip.style.top = `${top < camera.height / 2 ? top + 14 : top - 14 - tip.offsetHeight}px`;
}
