// Dots are stamped into pixels, which is fast enough for 200,000 of them without WebGL.

function fillBackground({ data }) {
  const [pixel] = new Uint32Array(Uint8Array.of(...rgb(themed("card")), 255).buffer);
  new Uint32Array(data.buffer).fill(pixel);
}

/** The pixels of a disc: each one's offset, its opacity, and how far round the disc it is. */
function disc(radius) {
  const [pixels, reach] = [[], Math.ceil(radius)];
  for (let down = -reach; down <= reach; down++) {
    for (let right = -reach; right <= reach; right++) {
      const opacity = 0.88 * Math.min(1, radius + 0.5 - Math.hypot(right, down));
      const turn = (Math.atan2(right, down) / (2 * Math.PI) + 1) % 1;
      if (opacity > 0.05) pixels.push({ right, down, opacity, turn });
    }
  }
  return pixels;
}

/** A dot with several colours is a pie. */
function stamp({ data, width, height }, points, radius, colorsOf) {
  const [project, ratio] = [projection(), width / camera.width];
  const pixels = disc(radius * ratio);
  const bytes = new Uint8Array(data.buffer); // A blend needs no clamping, which is slow.
  for (const point of points) {
    const place = project(point);
    if (!inView(place, -radius)) continue;
    const left = Math.round(place[0] * ratio);
    const top = Math.round(place[1] * ratio);
    const colors = colorsOf(point);
    for (let each = 0; each < pixels.length; each++) {
      const { right, down, opacity, turn } = pixels[each];
      const column = left + right;
      const row = top + down;
      if (column < 0 || row < 0 || column >= width || row >= height) continue;
      const at = 4 * (row * width + column);
      const color = colors[(turn * colors.length) | 0];
      bytes[at] += opacity * (color[0] - bytes[at]) + 0.5;
      bytes[at + 1] += opacity * (color[1] - bytes[at + 1]) + 0.5;
      bytes[at + 2] += opacity * (color[2] - bytes[at + 2]) + 0.5;
    }
  }
}
