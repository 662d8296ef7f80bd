// Between page fractions and frame pixels, as spotter.geometry.warp does it. A box is [left, top, right, bottom].

const UNBEND_STEPS = 8;

export const WHOLE = [0, 0, 1, 1];
export const clamp = (value) => Math.min(Math.max(value, 0), 1);
export const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
export const corners = ([left, top, right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];
export const contains = ([left, top, right, bottom], [u, v]) => left <= u && u <= right && top <= v && v <= bottom;

export const overlap = (one, other) => one[0] < other[2] && other[0] < one[2] && one[1] < other[3] && other[1] < one[3];

export function around(points) {
  const us = points.map(([u]) => u), vs = points.map(([, v]) => v);
  return [Math.min(...us), Math.min(...vs), Math.max(...us), Math.max(...vs)];
}

const sides = (polygon) => polygon.map((point, i) => [point, polygon[(i + 1) % polygon.length]]);

export const areaOf = (polygon) => Math.abs(sides(polygon).reduce((sum, [[x, y], [nextX, nextY]]) => sum + x * nextY - y * nextX, 0)) / 2;

export function isInside(polygon, [u, v]) {
  const crossed = ([[x, y], [nextX, nextY]]) => y > v !== nextY > v && u < x + (nextX - x) * (v - y) / (nextY - y);
  return sides(polygon).filter(crossed).length % 2 === 1;
}

/** The polygon with each side cut into pieces, so that it can follow bent paper. */
export function subdivide(polygon, pieces) {
  return polygon.flatMap(([u, v], i) => {
    const [nextU, nextV] = polygon[(i + 1) % polygon.length];
    return Array.from({ length: pieces }, (_, k) => [u + (nextU - u) * k / pieces, v + (nextV - v) * k / pieces]);
  });
}

/** A DOMMatrix as a function of points. */
export const through = ({ a, b, c, d, e, f }) => ([x, y]) => [a * x + c * y + e, b * x + d * y + f];

function project(matrix, [u, v]) {
  const [x, y, w] = matrix.map(([a, b, c]) => a * u + b * v + c);
  return w > 0 ? [x / w, y / w] : null;
}

function invert([[a, b, c], [d, e, f], [g, h, i]]) {
  const determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g);
  return [
    [e * i - f * h, c * h - b * i, b * f - c * e],
    [f * g - d * i, a * i - c * g, c * d - a * f],
    [d * h - e * g, b * g - a * h, a * e - b * d],
  ].map((row) => row.map((value) => value / determinant));
}

function shift(bend, [u, v]) {
  if (!bend) return [0, 0];
  const rows = bend.length - 1, columns = bend[0].length - 1;
  const i = Math.min(Math.floor(clamp(v) * rows), rows - 1), j = Math.min(Math.floor(clamp(u) * columns), columns - 1);
  const x = clamp(u) * columns - j, y = clamp(v) * rows - i;
  return [0, 1].map((k) =>
    (1 - y) * ((1 - x) * bend[i][j][k] + x * bend[i][j + 1][k]) + y * ((1 - x) * bend[i + 1][j][k] + x * bend[i + 1][j + 1][k]));
}

/** Null for a point behind the camera. */
export function toFrame(spot, point) {
  const [du, dv] = shift(spot.bend, point);
  return project(spot.homography, [point[0] + du, point[1] + dv]);
}

/** Null for a point beyond the paper's horizon. */
export function toPage(spot, pixel) {
  const bent = project((spot.inverse ??= invert(spot.homography)), pixel);
  let point = bent;
  for (let step = 0; bent && spot.bend && step < UNBEND_STEPS; step++) {
    const [du, dv] = shift(spot.bend, point);
    point = [bent[0] - du, bent[1] - dv];
  }
  return point;
}

export function isInView(spot, [width, height], point) {
  const pixel = toFrame(spot, point);
  return pixel !== null && contains([-0.5, -0.5, width - 0.5, height - 0.5], pixel);
}
