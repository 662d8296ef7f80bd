// A canvas that shows the camera, the flattened view or the clean page, fitted and turned.
//
// Each scene leaves `sheets`: for each page on it {page, spot, toScreen, toPage}, between page fractions
// and CSS pixels. Marks and pointing go through those, so they are the same in every scene.

import { WHOLE, around, centre, corners, subdivide, toFrame, toPage } from "./geometry.js";

const ACCENT = "#12d6a5";
const HELD = "#ffb74a";
const SIDE_PIECES = 12;
const SMALLEST = 0.001; // Of the page. A region can shrink to a line as the page leaves the frame.

export class Stage {
  /** Quarter turns, clockwise. */
  turns = 0;
  /** Whether a page's spotted region fills the canvas, rather than the whole page. */
  zoomed = false;
  sheets = [];
  #matrix = new DOMMatrix();
  #bounds = WHOLE;
  #scaled = {};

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
    this.sheets = [];
  }

  /** Maps the unit square, for content of this shape, so that a box of it fills the middle of the canvas. */
  #fit(aspect, box = WHOLE) {
    this.clear();
    const { clientWidth, clientHeight } = this.canvas;
    const sides = [aspect * (box[2] - box[0]), box[3] - box[1]].map((side) => Math.max(side, SMALLEST));
    const [across, down] = this.turns % 2 ? sides.reverse() : sides;
    const scale = Math.min((clientWidth - 2 * this.margin) / across, (clientHeight - 2 * this.margin) / down);
    this.#matrix = new DOMMatrix().translate(clientWidth / 2, clientHeight / 2).rotate(90 * this.turns)
      .scale(scale * aspect, scale).translate(...centre(box).map((at) => -at));
    this.#bounds = [0, 0, clientWidth, clientHeight];
    const inverse = this.#matrix.inverse();
    const through = (matrix) => ([x, y]) => {
      const point = matrix.transformPoint({ x, y });
      return [point.x, point.y];
    };
    return { toScreen: through(this.#matrix), toPage: through(inverse) };
  }

  #picture(picture, [left, top, right, bottom] = WHOLE) {
    const { context } = this, { a, b, c, d, e, f } = this.#matrix;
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

  /** Upright text on a plate to the right of a point, or `before` it, moved if need be to stay in the picture. */
  label(text, [x, y], ground, ink, before = false) {
    const { context } = this, size = Math.max(this.canvas.clientWidth < 500 ? 11 : 13, this.canvas.clientHeight / 48);
    const [left, top, right, bottom] = this.#bounds, gap = size / 2;
    context.font = `600 ${size}px system-ui, sans-serif`;
    context.textBaseline = "middle";
    const width = Math.min(context.measureText(text).width + 2 * gap, right - left - 2 * gap), height = 1.8 * size;
    x = Math.max(left + gap, Math.min(before ? x - width - gap : x + gap, right - width - gap));
    y = Math.max(top + gap, Math.min(y - height / 2, bottom - height - gap));
    const plate = new Path2D();
    plate.roundRect(x, y, width, height, 6);
    this.paint(plate, { fill: ground });
    context.fillStyle = ink;
    context.fillText(text, x + gap, y + height / 2, width - 2 * gap);
  }

  /** The picture at the size at which it is shown. Shrinking it well takes too long to do for every frame. */
  #atSize(picture) {
    const { a, b, c, d } = this.#matrix;
    const [width, height] = [Math.hypot(a, b), Math.hypot(c, d)].map((side) => Math.ceil(side * devicePixelRatio) || 1);
    if (this.#scaled.picture !== picture || this.#scaled.canvas.width !== width) {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(picture, 0, 0, width, height);
      this.#scaled = { picture, canvas };
    }
    return this.#scaled.canvas;
  }

  /** The frame, if it came with a picture, and the outline and name of each page in it. */
  showCamera(shot, spots, pages) {
    const [width, height] = shot.size, frame = this.#fit(width / height);
    const fromPixel = (pixel) => pixel && frame.toScreen([(pixel[0] + 0.5) / width, (pixel[1] + 0.5) / height]);
    this.#bounds = around(corners(WHOLE).map(frame.toScreen));
    this.context.clip(this.trace(corners(this.#bounds)));
    if (shot.picture) this.#picture(shot.picture);
    this.sheets = spots.map((spot) => ({
      spot,
      page: pages.get(spot),
      toScreen: (point) => fromPixel(toFrame(spot, point)),
      toPage: (point) => {
        const [x, y] = frame.toPage(point);
        return toPage(spot, [x * width - 0.5, y * height - 0.5]);
      },
    }));
    for (const { spot, page, toScreen } of this.sheets) {
      const edge = subdivide(corners(WHOLE), SIDE_PIECES).map(toScreen), held = spot.state === "held";
      const outline = this.trace(edge.includes(null) ? spot.outline.map(fromPixel) : edge);
      this.paint(outline, { stroke: "#0008", width: 5.5 });
      this.paint(outline, { stroke: held ? HELD : ACCENT, width: 3, dash: held ? [10, 8] : [] });
      const seen = spot.region.map(toScreen).filter(Boolean);
      const [corner] = seen.sort((one, other) => one[0] + 2 * one[1] - other[0] - 2 * other[1]);
      if (corner) this.label(page.title, corner, held ? HELD : ACCENT, "#04241d", true);
    }
  }

  /** The clean page, with what the camera sees of it marked, and filled in with `flat` if that is given. */
  showPage(page, spot, flat) {
    const box = this.zoomed && spot?.region.length ? around(spot.region) : WHOLE;
    const sheet = { page, spot, ...this.#fit(page.aspect, box) };
    const paper = this.trace(corners(WHOLE).map(sheet.toScreen));
    this.paint(paper, { fill: "#fff", stroke: "#0003" });
    if (page.picture) this.#picture(box === WHOLE ? this.#atSize(page.picture) : page.picture);
    this.sheets = [sheet];
    if (!spot) return;
    const region = this.trace(spot.region.map(sheet.toScreen));
    paper.addPath(region);
    this.paint(paper, { fill: flat ? "#07090c99" : "#1d2b3a38" });
    if (flat) {
      this.context.save();
      this.context.clip(region);
      this.#picture(flat.picture, flat.box);
      this.context.restore();
    }
    this.paint(region, { stroke: spot.state === "held" ? HELD : ACCENT, width: flat ? 1.5 : 3 });
  }

  /** The flattened view; false if there is none to show. */
  showFlat(shot, spots, pages) {
    const spot = shot.flat && spots.find(({ id }) => id === shot.flattened.id), page = spot && pages.get(spot);
    if (page?.loaded) this.showPage(page, spot, { picture: shot.flat, box: shot.flattened.box });
    return Boolean(page?.loaded);
  }
}
