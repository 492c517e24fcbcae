// Finding points by id or name, whatever their letter case and accents.

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().trim();
const foldedIds = ids.map(fold);
const foldedNames = names === ids ? foldedIds : names.map(fold);

/** The matches, the best first, and how many of them are exact. */
function find(query) {
  const wanted = fold(query);
  // Letter case can matter, as it does in SMILES, so what is spelled as typed goes first.
  const [sameId, sameName, alike, starting, containing, allWords] = [[], [], [], [], [], []];
  const words = smiles ? [] : (wanted.match(/[\p{L}\p{N}]+/gu) ?? []);
  for (const point of everyone) {
    const id = foldedIds[point];
    const name = foldedNames[point];
    const formula = smiles?.[point]; // "c" and "C" are different atoms, so it is not folded.
    if (!name.includes(wanted) && !id.includes(wanted) && !formula?.includes(query)) {
      if (words.length > 1 && words.every((word) => name.includes(word))) allWords.push(point);
    } else if (ids[point] === query) sameId.push(point);
    else if (names[point] === query || formula === query) sameName.push(point);
    else if (id === wanted || name === wanted) alike.push(point);
    else (name.startsWith(wanted) || id.startsWith(wanted) ? starting : containing).push(point);
  }
  const exact = sameId.concat(sameName, alike);
  return { points: exact.concat(starting, containing, allWords), exact: exact.length };
}

function search() {
  const query = byId("search").value.trim();
  if (!query) return update({ selection: null, dot: null });
  const { points, exact } = find(query);
  const title = counted(points.length, "match", "matches") + (sampled ? " among those drawn" : "");
  const dot = exact ? points[0] : null;
  // A lone exact match needs no list.
  const lone = exact === 1 && points.length === 1;
  update({ selection: lone ? null : { title, points, query }, dot, showsDot: lone });
  if (exact) goTo(dot);
}

const searchHint = smiles ? "Find a name, id or SMILES" : facts.map.names ? "Find a name or an id" : "Find an id";
Object.assign(byId("search"), { placeholder: searchHint, ariaLabel: searchHint, oninput: search });
byId("search").addEventListener("keydown", ({ key }) => {
  const first = state.selection?.query ? state.selection.points[0] : state.dot;
  if (key === "Enter" && Number.isInteger(first)) visit(first);
});
