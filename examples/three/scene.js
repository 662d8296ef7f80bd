// From spotter's poses to a three.js scene. The camera stays at the origin, and the pages move.
import * as THREE from "three";
import { lighthouse } from "./lighthouse.js";

// The scene's unit is the page's height, since not every page has a size in millimetres.
const MODEL_HEIGHT = 0.2, NEAR = 0.01, FAR = 100;
const canvas = document.getElementById("models");
const renderer = new THREE.WebGLRenderer({ canvas, alpha: true, antialias: true });
const camera = new THREE.Camera();
const scene = new THREE.Scene().add(new THREE.AmbientLight(0xffffff, 1.2));
scene.add(new THREE.DirectionalLight(0xffffff, 2).translateX(1).translateZ(1));
const pages = new Map(); // By the id of the spot, which lasts while the page stays in view.

function setIntrinsics([fx, fy, cx, cy], [width, height]) {
  // Pixel centres are at whole numbers, so the frame begins at -0.5.
  const left = -0.5 - cx, top = 0.5 + cy;
  const [x, y] = [NEAR / fx, NEAR / fy];
  camera.projectionMatrix.makePerspective(x * left, x * (left + width), y * top, y * (top - height), NEAR, FAR);
}

// spotter's camera has y down and z forward, and that of three.js has y up and z backward.
function setPose(page, { rotation: r, translation: t, page_size: [, height] }) {
  const row = (i, sign) => [...r[i], t[i] / height].map((value) => sign * value);
  page.matrix.set(...row(0, 1), ...row(1, -1), ...row(2, -1), 0, 0, 0, 1);
}

// A page's axes start at its top left corner, with x to the right, y down and z into the paper.
// The model stands in the middle of the part that is first seen.
function newPage({ region, mirrored, pose }) {
  const middle = (axis) => region.reduce((sum, corner) => sum + corner[axis], 0) / region.length;
  const [width, height] = pose.page_size;
  const model = lighthouse.clone();
  model.position.set(middle(0) * width / height, middle(1), 0);
  model.rotation.x = mirrored ? Math.PI / 2 : -Math.PI / 2; // A mirrored page is seen from behind.
  model.scale.setScalar(MODEL_HEIGHT);
  return Object.assign(new THREE.Group(), { matrixAutoUpdate: false }).add(model);
}

export function draw(size, spots) {
  for (const [id, page] of pages) {
    if (spots.some((spot) => spot.id === id)) continue;
    scene.remove(page);
    pages.delete(id);
  }
  for (const spot of spots) {
    if (!pages.has(spot.id)) scene.add(pages.set(spot.id, newPage(spot)).get(spot.id));
    setPose(pages.get(spot.id), spot.pose);
    setIntrinsics(spot.pose.intrinsics, size);
  }
  if (canvas.width !== size[0] || canvas.height !== size[1]) renderer.setSize(...size, false);
  renderer.render(scene, camera);
}
