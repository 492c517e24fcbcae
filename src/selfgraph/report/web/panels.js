// The verdict, and the panels under the map.

const METRICS = {
  accuracy: "accuracy, %",
  roc_auc: "ROC-AUC, %",
  micro_f1: "micro-F1, %",
  r2: "variance explained, %",
};

/** The three cells of a row of `.bars`. */
function bar(name, percent, figure, className = "") {
  const fill = element("i", { style: `width: ${Math.max(percent, 0) || 0}%` });
  return [
    element("span", { className }, ...name),
    element("span", { className: `track ${className}` }, fill),
    element("span", { className }, ...figure),
  ];
}

function showScores({ title, metric, rows, caption, verdict }) {
  Object.assign(byId("verdict"), { className: verdict.tone, textContent: verdict.text });
  byId("scores-title").textContent = title;
  byId("metric").textContent = METRICS[metric] ?? "";
  byId("scores-caption").textContent = caption || verdict.text;
  const cells = rows.flatMap(({ name, score, std }, place) => {
    const spread = muted("small", std === null ? "" : ` ± ${std.toFixed(1)}`);
    return bar([name], score, [score.toFixed(1), spread], place ? "" : "own");
  });
  byId("scores").replaceChildren(...cells);
}

function showWorth(rows) {
  const heaviest = Math.max(1, ...rows.map(({ weight }) => weight));
  const kinds = ["column", "relation", "structure"];
  const order = (a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || b.weight - a.weight;
  for (const { kind, name, score, weight, verdict } of rows.toSorted(order)) {
    const measure = score === null ? "" : `${kind === "column" ? "R²" : "AUC"} ${score.toFixed(2)}`;
    const about = [name, muted("small", kind === "column" ? verdict : `${kind}, ${verdict}`)];
    const figures = [`× ${number(weight, 2)}`, muted("small", measure)];
    byId("worth").append(...bar(about, (100 * weight) / heaviest, figures));
  }
  byId("worth-caption").textContent = rows.length
    ? "A bar is the weight that the model gave an input. R² is how much a column explains of the " +
      "nodes' positions. AUC is how well a relation's hidden edges are found, and 0.5 is chance."
    : "This was not measured. Only the default model does so, on the nodes of one graph.";
}

function showHealth(health) {
  byId("health-caption").textContent = health
    ? "The network passed its check. A collapsed one has next to no spread, or a rank near 1."
    : "This model has no health check.";
  const measures = health ? { spread: "Spread", rank: "Effective rank" } : {};
  for (const [key, name] of Object.entries(measures)) {
    const before = muted("small", `${number(health[`untrained_${key}`])} before training`);
    byId("health").append(element("div", {}, name, element("b", {}, number(health[key])), before));
  }
}

function showLoss(losses) {
  if (!losses.length) return byId("loss").append(muted("p", "Nothing was trained."));
  byId("epochs").textContent = `loss over ${counted(losses.length, "epoch")}`;
  const sorted = losses.toSorted((a, b) => a - b);
  const [low, high] = [sorted[0], sorted.at(-1)];
  const [left, right, top, bottom] = [52, 356, 8, 82];
  const across = (epoch) => left + ((right - left) * epoch) / (losses.length - 1 || 1);
  const down = (loss) => bottom - ((bottom - top) * (loss - low)) / (high - low || 1);
  const ticks = distinctNumbers([low, high]).flatMap((text, place) => {
    const y = down([low, high][place]);
    return [
      svg("line", { x1: left, x2: right, y1: y, y2: y }),
      svg("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, text),
    ];
  });
  const points = losses.map((loss, epoch) => `${across(epoch)},${down(loss)}`);
  const curve = svg("polyline", { points: [points[0], ...points].join(" ") }); // One epoch is a dot.
  const picture = { viewBox: "0 0 360 90", role: "img", "aria-label": "Each epoch's loss" };
  byId("loss").append(svg("svg", picture, ...ticks, curve));
}

document.title = facts.title;
byId("title").append(facts.title);
byId("subtitle").append(facts.subtitle);
byId("notes").append(...facts.notes.map((note) => element("li", {}, note)));
showScores(facts.scores[0]);
showWorth(facts.worth);
showHealth(facts.health);
showLoss(facts.losses);
