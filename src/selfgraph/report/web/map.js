// Drawing the map: its dots, the marks of the chosen one, and names.

const MAX_NAMED = 40; // With no more dots than this in view, they get their names.
const canvas = byId("map");
const pen = canvas.getContext("2d");
let drawRequested = false;

function redraw() {
  if (!drawRequested) requestAnimationFrame(draw);
  drawRequested = true;
}

function dotRadius() {
  const crowd = (ids.length * 500_000) / (camera.width * camera.height);
  return Math.min(5.5, Math.max(1.1, 130 / Math.sqrt(crowd)) * camera.zoom ** 0.45);
}

function draw() {
  drawRequested = false;
  const [project, radius] = [projection(), dotRadius()];
  const lit = state.selection?.points ?? everyone;
  const image = pen.createImageData(canvas.width, canvas.height);
  if (state.selection) image.data.set(dimmedMap(radius).data);
  else fillBackground(image);
  // A small selection gets larger dots, so that it can be found.
  stamp(image, lit, state.selection && lit.length < 200 ? Math.max(radius, 3.5) : radius, (point) => state.colors[point]);
  pen.putImageData(image, 0, 0);

  pen.setTransform(canvas.width / camera.width, 0, 0, canvas.height / camera.height, 0, 0);
  if (state.dot !== null) markDot(state.dot, Math.max(radius, 3.5));
  const seen = lit.values().filter((point) => inView(project(point))).take(MAX_NAMED + 1).toArray();
  writeNames([...(state.dot === null ? [] : [state.dot]), ...(seen.length > MAX_NAMED ? [] : seen)], radius);
  if (state.box) drawBox(state.box);
  document.body.dataset.ready = "";
}

let dimmed = {};

/** Every dot in grey. It is kept, as each key of a search would otherwise draw it again. */
function dimmedMap(radius) {
  const key = JSON.stringify([camera, canvas.width, themed("dim")]);
  if (dimmed.key !== key) {
    const grey = [rgb(themed("dim"))];
    dimmed = { key, image: pen.createImageData(canvas.width, canvas.height) };
    fillBackground(dimmed.image);
    stamp(dimmed.image, everyone, radius, () => grey);
  }
  return dimmed.image;
}

/** A ring round the point, and lines to its neighbours. */
function markDot(point, radius) {
  const project = projection();
  const circle = (each, size, fill, lineWidth) => {
    Object.assign(pen, { fillStyle: fill, strokeStyle: themed("text"), lineWidth });
    pen.beginPath();
    pen.arc(...project(each), size, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  };
  // Among few dots, ten neighbours are most of them.
  const shown = near[point].slice(0, Math.ceil(ids.length / 5));
  Object.assign(pen, { strokeStyle: `${themed("text")}55`, lineWidth: 1 });
  pen.beginPath();
  for (const other of shown) {
    pen.moveTo(...project(point));
    pen.lineTo(...project(other));
  }
  pen.stroke();
  for (const other of shown) circle(other, radius + 0.5, "transparent", 1);
  circle(point, radius + 4, themed("card"), 2);
  circle(point, radius, `rgb(${state.colors[point][0]})`, 0.01);
}

/** A name is left out if it would run into an earlier one, or hide a dot. The chosen dot keeps its own. */
function writeNames(points, radius) {
  const [project, taken] = [projection(), []];
  const font = "12px system-ui, sans-serif";
  Object.assign(pen, { font, fillStyle: themed("text"), strokeStyle: themed("card"), lineWidth: 4, lineJoin: "round" });
  for (const point of points.filter((each) => inView(project(each)))) {
    const text = names[point].length > 32 ? `${names[point].slice(0, 30).toWellFormed()}…` : names[point];
    const [[middle, down], { width }] = [project(point), pen.measureText(text)];
    const left = Math.max(2, Math.min(middle - width / 2, camera.width - width - 2));
    const top = down - Math.max(radius, 3.5) - 9;
    if (taken.some((box) => Math.abs(box.top - top) < 13 && box.left < left + width && left < box.left + box.width)) continue;
    const hides = ([across, height]) => across > left - radius && across < left + width + radius && Math.abs(height - top + 4) < 6 + radius;
    if (point !== state.dot && points.map(project).some(hides)) continue;
    taken.push({ left, top, width });
    pen.strokeText(text, left, top);
    pen.fillText(text, left, top);
  }
}

function drawBox([[left, top], [right, bottom]]) {
  Object.assign(pen, { strokeStyle: themed("accent"), fillStyle: `${themed("accent")}22`, lineWidth: 1.5 });
  pen.fillRect(left, top, right - left, bottom - top);
  pen.strokeRect(left, top, right - left, bottom - top);
}

function resize() {
  const [width, height] = [Math.max(canvas.clientWidth, 1), Math.max(canvas.clientHeight, 1)];
  const ratio = Math.min(Math.max(devicePixelRatio, 1), 2); // More pixels cost time and add little.
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  moveCamera({ width, height });
}
