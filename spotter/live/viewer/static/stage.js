// A canvas that shows the camera, the flattened view or the clean pages, fitted and turned.
//
// Each scene leaves `sheets`: for each page on it {page, spot, toScreen, toPage}, between page fractions
// and CSS pixels. Marks and pointing go through those, so they are the same in every scene.

import { WHOLE, around, centre, corners, through, toFrame, toPage } from "./geometry.js";
import { Labels } from "./labels.js";
import { colourOf } from "./marks.js";
import { AS_IT_IS } from "./orientation.js";

const SMALLEST = 0.001; // Of the page. A region can shrink to a line as the page leaves the frame.
const GUTTER = 0.015; // Between pages, in page heights.

export class Stage {
  /** Whether a page's spotted region fills the canvas, rather than the whole page. */
  zoomed = false;
  sheets = [];
  labels = new Labels(this);
  /** "camera" or "pages", or null while it is empty. */
  scene = null;
  /** The box that the scene covers, in CSS pixels. */
  bounds = WHOLE;
  #scaled = new WeakMap();

  constructor(canvas, resized, margin = 0) {
    Object.assign(this, { canvas, margin, context: canvas.getContext("2d") });
    new ResizeObserver(resized).observe(canvas);
  }

  /** The canvas's longer side in device pixels, in steps so that resizing does not flood the server. */
  get side() {
    return Math.ceil(Math.max(this.canvas.clientWidth, this.canvas.clientHeight) * devicePixelRatio / 320) * 320;
  }

  clear() {
    const { canvas, context } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.restore();
    context.save();
    context.clearRect(0, 0, width, height);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineJoin = "round";
    Object.assign(this, { sheets: [], labels: new Labels(this), scene: null });
  }

  /** Begins a scene of this size, and gives the matrix that puts it in the middle of the canvas. */
  #begin(scene, width, height, { turns, mirrored }) {
    this.clear();
    const { clientWidth, clientHeight } = this.canvas, [across, down] = turns % 2 ? [height, width] : [width, height];
    const scale = Math.min((clientWidth - 2 * this.margin) / across, (clientHeight - 2 * this.margin) / down);
    const matrix = new DOMMatrix().translate(clientWidth / 2, clientHeight / 2).rotate(90 * turns)
      .scale(mirrored ? -scale : scale, scale).translate(-width / 2, -height / 2);
    Object.assign(this, { scene, bounds: around(corners([0, 0, width, height]).map(through(matrix))) });
    return matrix;
  }

  #picture(picture, { a, b, c, d, e, f }, [left, top, right, bottom] = WHOLE) {
    const { context } = this;
    context.save();
    context.transform(a, b, c, d, e, f);
    context.drawImage(picture, left, top, right - left, bottom - top);
    context.restore();
  }

  /** Adds a closed polygon to a path. One that reaches behind the camera is left out. */
  trace(points, path = new Path2D()) {
    if (!points.length || points.includes(null)) return path;
    points.forEach(([x, y], i) => (i ? path.lineTo(x, y) : path.moveTo(x, y)));
    path.closePath();
    return path;
  }

  paint(path, { fill, stroke, width = 2, dash = [], blend = "source-over" }) {
    const { context } = this;
    context.setLineDash(dash);
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    context.globalCompositeOperation = blend;
    if (fill) context.fill(path, "evenodd");
    context.globalCompositeOperation = "source-over";
    if (stroke) context.stroke(path);
  }

  /** The picture at the size at which it is shown. Shrinking it well takes too long to do for every frame. */
  #atSize(picture, { a, b, c, d }) {
    const [width, height] = [Math.hypot(a, b), Math.hypot(c, d)].map((side) => Math.ceil(side * devicePixelRatio) || 1);
    if (this.#scaled.get(picture)?.width !== width) {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(picture, 0, 0, width, height);
      this.#scaled.set(picture, canvas);
    }
    return this.#scaled.get(picture);
  }

  /** A frame of this size, with its picture if there is one. `views` has {page, spot} for each page in it. */
  showCamera([width, height], picture, views, orientation) {
    const frame = this.#begin("camera", width, height, orientation), pixels = frame.translate(0.5, 0.5);
    const fromPixel = through(pixels), toPixel = through(pixels.inverse());
    this.context.clip(this.trace(corners(this.bounds)));
    if (picture) this.#picture(picture, frame.scale(width, height));
    this.fromPixel = fromPixel;
    this.sheets = views.map(({ page, spot }) => ({
      page,
      spot,
      edge: spot.outline.map(fromPixel),
      toScreen: (point) => {
        const pixel = toFrame(spot, point);
        return pixel && fromPixel(pixel);
      },
      toPage: (point) => toPage(spot, toPixel(point)),
    }));
  }

  /** Clean pages side by side. What the camera sees of each is `marked`, and with `flat` it is filled in. */
  showPages(views, { flat = false, marked = true, turns = 0 } = {}) {
    const parts = views.map(({ page, spot }) => {
      const box = this.zoomed && spot?.region.length ? around(spot.region) : WHOLE;
      return { page, spot, box, size: [page.aspect * (box[2] - box[0]), box[3] - box[1]].map((side) => Math.max(side, SMALLEST)) };
    });
    const width = parts.reduce((sum, { size }) => sum + size[0] + GUTTER, -GUTTER);
    const height = Math.max(...parts.map(({ size }) => size[1]));
    const row = this.#begin("pages", width, height, { ...AS_IT_IS, turns });
    let left = 0;
    this.sheets = parts.map(({ page, spot, box, size }) => {
      const matrix = row.translate(left + size[0] / 2, height / 2).scale(page.aspect, 1).translate(...centre(box).map((at) => -at));
      const sheet = { page, spot, toScreen: through(matrix), toPage: through(matrix.inverse()) };
      // Zoomed pages would lie over each other.
      if (parts.length > 1 && box !== WHOLE) sheet.clip = this.trace(corners(box).map(sheet.toScreen));
      left += size[0] + GUTTER;
      this.within(sheet, () => this.#page(sheet, matrix, flat && spot?.flat, marked));
      return sheet;
    });
  }

  /** Runs `draw`, keeping it to a sheet's own part of the canvas. */
  within({ clip }, draw) {
    this.context.save();
    if (clip) this.context.clip(clip);
    draw();
    this.context.restore();
  }

  #page({ page, spot, toScreen }, matrix, flat, marked) {
    const paper = this.trace(corners(WHOLE).map(toScreen));
    this.paint(paper, { fill: "#fff", stroke: "#0003" });
    if (page.picture) this.#picture(this.zoomed ? page.picture : this.#atSize(page.picture, matrix), matrix);
    if (!spot) return;
    const region = this.trace(spot.region.map(toScreen));
    paper.addPath(region);
    if (flat || marked) this.paint(paper, { fill: flat ? "#07090c99" : "#1d2b3a38" });
    if (flat) this.within({ clip: region }, () => this.#picture(flat, matrix, spot.flattened));
    if (marked) this.paint(region, { stroke: colourOf(spot), width: flat ? 1.5 : 3 });
  }
}
