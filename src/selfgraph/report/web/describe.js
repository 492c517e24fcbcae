// What sets some points apart from the rest, in phrases.

const MAX_WORDS = 6;
const MAX_NAMES_READ = 5000;

const percent = (share) => (share > 0 && share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`);

/** `known` is the colouring that the points were chosen by, which would say nothing new. */
function traitsOf(points, known) {
  const traits = colorings
    .filter((coloring) => coloring !== known)
    .map((coloring) => (coloring.classes ? classTrait : numberTrait)(coloring, points));
  return [wordTrait(points), ...traits].filter(Boolean);
}

/** The commonest classes. A column's are given only if they are unusual. */
function classTrait(coloring, points) {
  const counts = Array(coloring.classes.length).fill(0);
  for (const point of points) for (const place of classesOf(coloring, point)) counts[place]++;
  const phrases = membersOf(coloring)
    .map((all, place) => ({ place, share: counts[place] / points.length, overall: all.length / ids.length }))
    .filter(({ share, overall }) => share >= 0.1 && (coloring.kind !== "column" || share > 1.5 * overall))
    .sort((a, b) => b.share - a.share)
    .slice(0, 3)
    .map(({ place, share, overall }) => `${percent(share)} ${className(coloring, place)} (${percent(overall)} overall)`);
  return phrases.length && `${coloring.name}: ${phrases.join(", ")}`;
}

/** The middle half of the values. A column's is given only if it misses the overall median. */
function numberTrait(coloring, points) {
  const own = sortedValues(coloring, points);
  if (!own.length) return null;
  coloring.median ??= quantile(sortedValues(coloring, everyone), 0.5);
  const [low, high] = [quantile(own, 0.25), quantile(own, 0.75)];
  if (coloring.kind === "column" && low <= coloring.median && coloring.median <= high) return null;
  const [from, to, median] = distinctNumbers([low, high, coloring.median]);
  return `${coloring.name}: typically ${low === high ? from : `${from} to ${to}`} (median ${median} overall)`;
}

/** For each word, the share of the points' names that have it. */
function wordShares(points) {
  const stride = Math.ceil(points.length / MAX_NAMES_READ);
  const sample = points.filter((_, place) => place % stride === 0);
  const shares = new Map();
  for (const point of sample) {
    for (const word of new Set(names[point].toLowerCase().match(/\p{L}[\p{L}\p{M}]{2,}/gu))) {
      shares.set(word, (shares.get(word) ?? 0) + 1 / sample.length);
    }
  }
  return shares;
}

let overallWords;

function wordTrait(points) {
  if (smiles) return null; // Their names are often SMILES.
  overallWords ??= wordShares(everyone);
  const lift = (word, share) => share / (overallWords.get(word) ?? 1 / MAX_NAMES_READ);
  const words = [...wordShares(points)]
    .filter(([word, share]) => share * points.length > 2.5 && share > 0.02 && lift(word, share) > 2)
    .map(([word, share]) => ({ word, score: share * Math.log(lift(word, share)) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_WORDS);
  return words.length && `words in names: ${words.map(({ word }) => word).join(", ")}`;
}
