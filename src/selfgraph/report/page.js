// Everything but the map. `facts` holds users' text, which only ever becomes a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const whole = (value) => value.toLocaleString("en");
const dark = matchMedia("(prefers-color-scheme: dark)");
const METRICS = {
  accuracy: "accuracy, %",
  roc_auc: "ROC-AUC, %",
  micro_f1: "micro-F1, %",
  r2: "variance explained, %",
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function plot(id, traces, layout, config) {
  const clear = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
  const font = { color: themed("muted"), family: "system-ui, sans-serif", size: 11 };
  return Plotly.react(
    id,
    traces,
    { ...clear, font, showlegend: false, ...layout },
    { responsive: true, displayModeBar: false, showTips: false, ...config },
  );
}

function showScores({ title, metric, rows, caption }) {
  byId("scores-title").replaceChildren(title);
  byId("metric").replaceChildren(METRICS[metric] ?? "");
  byId("scores-caption").replaceChildren(caption);
  byId("scores").replaceChildren();
  rows.forEach(({ name, score, std }, place) => {
    const className = place ? "" : "own";
    const spread = std === undefined ? "" : ` ± ${std.toFixed(1)}`;
    byId("scores").append(
      element("span", { className }, name),
      element(
        "span",
        { className: `track ${className}` },
        element("i", { style: `width: ${Math.max(score, 0)}%` }),
      ),
      element("span", { className }, score.toFixed(1), element("small", { className: "muted" }, spread)),
    );
  });
}

function showHealth(health) {
  byId("health-caption").append(
    health
      ? "The network passed its check. A collapsed one has next to no spread, or a rank near 1."
      : "This model's file holds no health check.",
  );
  const measures = health ? { spread: "Spread", rank: "Effective rank" } : {};
  for (const [key, name] of Object.entries(measures)) {
    const before = `${number(health[`untrained_${key}`])} before training`;
    byId("health").append(
      element("div", {}, name, element("b", {}, number(health[key])), element("small", { className: "muted" }, before)),
    );
  }
}

function showLoss() {
  const losses = facts.losses;
  if (!losses.length) {
    byId("loss").replaceChildren(element("p", { className: "muted" }, "Nothing was trained."));
    return;
  }
  byId("epochs").textContent = `${whole(losses.length)} epoch${losses.length > 1 ? "s" : ""}`;
  const axis = { gridcolor: themed("line"), zeroline: false, fixedrange: true, nticks: 5 };
  const curve = {
    x: losses.map((_, epoch) => epoch + 1),
    y: losses,
    mode: losses.length > 1 ? "lines" : "markers",
    line: { color: themed("accent"), width: 2 },
    hovertemplate: "epoch %{x}: %{y:.4g}<extra></extra>",
  };
  plot("loss", [curve], {
    height: 130,
    margin: { l: 40, r: 8, t: 4, b: 20 },
    xaxis: { ...axis, showgrid: false },
    yaxis: { ...axis, ticklabelstandoff: 6 },
  });
}

document.title = facts.title;
byId("title").append(facts.title);
byId("subtitle").append(facts.subtitle);
byId("notes").append(...facts.notes.map((note) => element("li", {}, note)));
showScores(facts.scores[0]);
showHealth(facts.health);
showLoss();
dark.addEventListener("change", showLoss);
