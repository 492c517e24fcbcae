// Which part of the map is in view. Screen positions are CSS pixels from the canvas's corner.

const MIN_ZOOM = 0.5;
const MAX_ZOOM = 500;
const largest = (values) => values.reduce((a, b) => Math.max(a, b));
const bounds = { width: largest(x), height: largest(y) };
const HOME = { x: bounds.width / 2, y: bounds.height / 2, zoom: 1 };
const camera = { ...HOME, width: 1, height: 1 };

/** Pixels for one unit of the layout. */
function scale() {
  const margin = ids.length > 100 ? 32 : 110; // Few dots get room for their names.
  const fits = (side) => Math.max(camera[side] - margin, 1) / (bounds[side] || 1);
  return camera.zoom * Math.min(fits("width"), fits("height"));
}

/** A function from a point to its position on the screen, as the view is now. */
function projection() {
  const factor = scale();
  const [left, top] = [camera.width / 2 - camera.x * factor, camera.height / 2 - camera.y * factor];
  return (point) => [left + x[point] * factor, top + y[point] * factor];
}

function inView([left, top], margin = 0) {
  return left >= margin && top >= margin && left <= camera.width - margin && top <= camera.height - margin;
}

function moveCamera(changes) {
  Object.assign(camera, changes);
  byId("reset").ariaDisabled = Object.keys(HOME).every((key) => camera[key] === HOME[key]);
  byId("tip").hidden = true;
  redraw();
}

function panBy(right, down) {
  moveCamera({ x: camera.x - right / scale(), y: camera.y - down / scale() });
}

/** What is at `anchor` stays there. By default that is the chosen dot, or the middle. */
function zoomBy(factor, anchor = defaultAnchor()) {
  const [right, down] = [anchor[0] - camera.width / 2, anchor[1] - camera.height / 2];
  panBy(-right, -down);
  moveCamera({ zoom: Math.min(Math.max(camera.zoom * factor, MIN_ZOOM), MAX_ZOOM) });
  panBy(right, down);
}

function defaultAnchor() {
  const dot = state.dot !== null && projection()(state.dot);
  return dot && inView(dot) ? dot : [camera.width / 2, camera.height / 2];
}

/** Centre a point, from close enough to tell it from those around. */
function goTo(point) {
  const zoom = Math.max(camera.zoom, Math.min(Math.sqrt(ids.length) / 25, 8));
  if (zoom > 1 || !inView(projection()(point), 12)) moveCamera({ x: x[point], y: y[point], zoom });
}

/** The point nearest to a place on the screen, or null if none is within `reach`. */
function pointAt([left, top], reach) {
  const project = projection();
  let [best, least] = [null, reach ** 2];
  for (const point of everyone) {
    const [across, down] = project(point);
    const distance = (across - left) ** 2 + (down - top) ** 2;
    if (distance <= least) [best, least] = [point, distance];
  }
  return best;
}

function pointsWithin([from, to]) {
  const project = projection();
  const between = (value, axis) => (value - from[axis]) * (value - to[axis]) <= 0;
  return everyone.filter((point) => project(point).every(between));
}
