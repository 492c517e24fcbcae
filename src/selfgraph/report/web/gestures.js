// Mouse, touch and keys on the map.

const ZOOM_STEP = 1.6;
const PAN_STEP = 60;
const pointers = new Map(); // Where each finger, or the pressed mouse, is now.
let gesture = null;

function placeOf({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const isSelecting = () => byId("select").ariaPressed === "true";

function setSelecting(on) {
  byId("select").ariaPressed = on;
  canvas.style.cursor = on ? "crosshair" : "grab";
}

function press(event) {
  if (event.button) return;
  const place = placeOf(event);
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, place);
  const alone = pointers.size === 1;
  gesture = { start: place, moved: !alone, selects: alone && (event.shiftKey || isSelecting()) };
  state.box = null;
}

function move(event) {
  const [place, last] = [placeOf(event), pointers.get(event.pointerId)];
  if (!last) return hover(place);
  // A tap wobbles by a few pixels.
  gesture.moved ||= apart(place, gesture.start) > (event.pointerType === "touch" ? 8 : 3);
  if (!gesture.moved) return;
  pointers.set(event.pointerId, place);
  const other = [...pointers.values()].find((each) => each !== place);
  if (other) {
    panBy((place[0] - last[0]) / 2, (place[1] - last[1]) / 2);
    const middle = place.map((value, axis) => (value + other[axis]) / 2);
    zoomBy(Math.max(apart(place, other), 1) / Math.max(apart(last, other), 1), middle);
  } else if (gesture.selects) {
    state.box = [gesture.start, place];
    redraw();
  } else {
    panBy(place[0] - last[0], place[1] - last[1]);
  }
}

function release(event) {
  if (!pointers.delete(event.pointerId)) return;
  const box = state.box;
  state.box = null;
  if (event.type === "pointercancel") return redraw();
  if (box) {
    setSelecting(false);
    update({ selection: { title: "Selected region", points: pointsWithin(box) }, showsDot: false });
  } else if (!gesture.moved) {
    // A miss changes nothing, so that a stray click does not lose the selection.
    const dot = pointAt(placeOf(event), event.pointerType === "touch" ? 24 : 10);
    if (dot !== null) update({ dot, showsDot: true });
  }
}

function hover(place) {
  const point = isSelecting() ? null : pointAt(place, 10);
  if (!isSelecting()) canvas.style.cursor = point === null ? "grab" : "pointer";
  showTip(point);
}

function wheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  // A pinch on a trackpad arrives as small steps with Ctrl.
  zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), placeOf(event));
}

const zoomIn = () => zoomBy(ZOOM_STEP);
const zoomOut = () => zoomBy(1 / ZOOM_STEP);
const resetView = () => moveCamera(HOME);
const KEYS = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: resetView, "/": () => byId("search").focus() };
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function keyDown(event) {
  const { key, target } = event;
  if (key === "Escape") return clearSelection();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
  // Elsewhere the arrows scroll.
  if (key in ARROWS && target === canvas) panBy(...ARROWS[key].map((sign) => sign * PAN_STEP));
  else if (key in KEYS) KEYS[key]();
  else return;
  event.preventDefault();
}

Object.assign(canvas, {
  onpointerdown: press,
  onpointermove: move,
  onpointerup: release,
  onpointercancel: release,
  onpointerleave: () => showTip(null),
  ondblclick: (event) => zoomBy(ZOOM_STEP ** 2, placeOf(event)),
});
canvas.addEventListener("wheel", wheel, { passive: false });
// Otherwise a quick drag counts as a fling, and the next tap on a button only stops that.
canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
document.addEventListener("keydown", keyDown);
byId("zoom-in").onclick = zoomIn;
byId("zoom-out").onclick = zoomOut;
byId("reset").onclick = resetView;
byId("select").onclick = () => setSelecting(!isSelecting());
