// A molecule's skeletal formula, from the coordinates that RDKit gave its atoms.

const BOND_SPACING = 2.4;
const LABEL_GAP = 4.4;

/** A list that has the point's drawing, if it is a molecule. */
function moleculeOf(point) {
  if (!molecules?.[point]) return [];
  const { xy, bonds, text } = molecules[point];
  const xs = xy.filter((_, place) => place % 2 === 0);
  const ys = xy.filter((_, place) => place % 2).map((value) => -value);
  const lines = [];
  for (let start = 0; start < bonds.length; start += 3) {
    const [from, to, order] = bonds.slice(start, start + 3);
    const length = Math.hypot(xs[to] - xs[from], ys[to] - ys[from]) || 1;
    const [dx, dy] = [(xs[to] - xs[from]) / length, (ys[to] - ys[from]) / length];
    const [before, after] = [from, to].map((atom) => (atom in text ? LABEL_GAP : 0));
    for (let line = 0; line < order; line++) {
      const aside = (line - (order - 1) / 2) * BOND_SPACING;
      const [x1, y1] = [xs[from] + dx * before - dy * aside, ys[from] + dy * before + dx * aside];
      const [x2, y2] = [xs[to] - dx * after - dy * aside, ys[to] - dy * after + dx * aside];
      lines.push(svg("line", { x1, y1, x2, y2 }));
    }
  }
  const labels = Object.entries(text).map(([atom, label]) => atomLabel(label, Number(atom), xs, ys, bonds));
  const [[left, width], [top, height]] = [extent(xs, 18, 60), extent(ys, 7, 44)];
  const viewBox = `${left} ${top} ${width} ${height}`;
  return [svg("svg", { class: "molecule", viewBox, "aria-hidden": true }, ...lines, ...labels)];
}

/** The symbol is on the atom, and its hydrogens are on the side away from the bonds. */
function atomLabel(label, atom, xs, ys, bonds) {
  const [, symbol, hydrogens = "", charge] = label.match(/^(.[a-z]*)(H[₀-₉]?)?(.*)/);
  let toRight = 0;
  for (let start = 0; start < bonds.length; start += 3) {
    const [from, to] = bonds.slice(start, start + 2);
    if (from === atom || to === atom) toRight += xs[from + to - atom] - xs[atom];
  }
  const flipped = hydrogens && (toRight > 3 || label === "OH₂");
  const half = 2.5 * symbol.length ** 0.6;
  const place = { x: xs[atom] + (flipped ? half : -half), y: ys[atom] + 2.5, "text-anchor": flipped ? "end" : "start" };
  return svg("text", { class: symbol, ...place }, flipped ? hydrogens + symbol + charge : label);
}

/** The start and the length of a range that holds the values. Small molecules are not blown up. */
function extent(values, margin, least) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const length = Math.max(high - low + 2 * margin, least);
  return [(low + high - length) / 2, length];
}
