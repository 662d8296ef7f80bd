// Lays a page's pins on the paper: in perspective, along its bend, and under the hand.
//
// A canvas maps only affinely, so the screen is cut into squares that are small enough for that. They begin and end at
// whole pixels, which leaves no seams, and need no WebGL, which a machine without a graphics driver lacks.

import { make } from "./dom.js";
import { WHOLE, around, overlap } from "./geometry.js";

const LARGEST = 1024, SMALLEST = 8; // Device pixels on a square's side.
const BENDING = 128; // Five points can miss a bend in a larger square, so that must fit exactly, as on the clean page.
const TOLERANCE = 0.4; // Device pixels by which a square's affine map may miss.
const MARGIN = 0.006; // Of the page: a mark reaches beyond its box, and a square's sides may bulge.

const layer = make("canvas").getContext("2d"), still = make("canvas").getContext("2d");

/** The squares that show any of the `boxes`, each with the matrix from page fractions to device pixels. */
function squaresOver(stage, { toPage }, boxes) {
  const squares = [], known = new Map(), { width, height } = stage.canvas;
  const at = (x, y) => {
    const key = x * 65536 + y;
    if (!known.has(key)) known.set(key, toPage([x / devicePixelRatio, y / devicePixelRatio]));
    return known.get(key);
  };
  function cover(x, y, side, near) {
    const half = side / 2, points = [at(x, y), at(x + side, y), at(x, y + side), at(x + side, y + side), at(x + half, y + half)];
    if (x >= width || y >= height || (side <= BENDING && !points.some(Boolean))) return;
    if (points.every(Boolean)) {
      const box = around(points).map((edge, i) => edge + (i < 2 ? -MARGIN : MARGIN));
      near = near.filter((other) => overlap(box, other));
      if (!near.length) return;
      const { matrix, error } = fit(points, x + half, y + half, side);
      if (error <= (side > BENDING ? 1e-6 : TOLERANCE) || side <= SMALLEST) return squares.push({ x, y, side, box, matrix });
    }
    if (side > SMALLEST) for (const i of [0, 1, 2, 3]) cover(x + half * (i & 1), y + half * (i >> 1), half, near);
  }
  for (let y = 0; y < height; y += LARGEST) for (let x = 0; x < width; x += LARGEST) cover(x, y, LARGEST, boxes);
  return squares;
}

/** The affine map that takes the page's points at a square's corners and its middle, (x, y), nearest to those. */
function fit(points, x, y, side) {
  const [one, two, three, four, middle] = points;
  const [[uX, uY, u], [vX, vY, v]] = [0, 1].map((k) => [
    (two[k] - one[k] + four[k] - three[k]) / (2 * side),
    (three[k] - one[k] + four[k] - two[k]) / (2 * side),
    (one[k] + two[k] + three[k] + four[k]) / 8 + middle[k] / 2,
  ]);
  const determinant = uX * vY - uY * vX, [a, b, c, d] = [vY, -vX, -uY, uX].map((value) => value / determinant);
  const miss = (point, i) => Math.hypot(
    a * (point[0] - u) + c * (point[1] - v) - (i < 4 ? (i & 1) - 0.5 : 0) * side,
    b * (point[0] - u) + d * (point[1] - v) - (i < 4 ? (i >> 1) - 0.5 : 0) * side);
  return { matrix: [a, b, c, d, x - a * u - c * v, y - b * u - d * v], error: Math.max(...points.map(miss)) };
}

/** Draws a picture that is stretched over a box of the page. */
function stretch(context, squares, picture, box = WHOLE) {
  for (const { x, y, side, matrix } of squares.filter((square) => overlap(square.box, box))) {
    context.save();
    context.resetTransform();
    context.beginPath();
    context.rect(x, y, side, side);
    context.clip();
    context.setTransform(...matrix);
    context.drawImage(picture, box[0], box[1], box[2] - box[0], box[3] - box[1]);
    context.restore();
  }
}

function blank(context, width, height) {
  if (context.canvas.width !== width || context.canvas.height !== height) Object.assign(context.canvas, { width, height });
  else context.clearRect(0, 0, width, height);
  return context;
}

/** `videos` has {video, box} for each that plays. A `mask` over the page is opaque where a hand hides it. */
export function layPins(stage, sheet, videos, mask) {
  const { pins, sheets } = sheet.page;
  const squares = sheets.length ? squaresOver(stage, sheet, pins.filter(({ shown }) => shown).map(({ box }) => box)) : [];
  if (!squares.length) return;
  const [a, b, c, d] = squares[squares.length >> 1].matrix, span = [Math.hypot(a, b), Math.hypot(c, d)];
  const context = mask ? blank(layer, stage.canvas.width, stage.canvas.height) : stage.context;
  stage.within(sheet, () => {
    stretch(context, squares, sheets.findLast(({ height }) => height >= span[1]) ?? sheets[0]);
    for (const { video, box } of videos) {
      // Its frame is converted and shrunk once, rather than for each square.
      const size = [video.videoWidth, video.videoHeight].map((side, k) => Math.min(side, 32 * Math.ceil(span[k] * (box[k + 2] - box[k]) / 32)));
      blank(still, ...size).drawImage(video, 0, 0, ...size);
      stretch(context, squares, still.canvas, box);
    }
    if (!mask) return;
    layer.globalCompositeOperation = "destination-out";
    stretch(layer, squares, mask);
    layer.globalCompositeOperation = "source-over";
    stage.context.resetTransform();
    stage.context.drawImage(layer.canvas, 0, 0);
  });
}
