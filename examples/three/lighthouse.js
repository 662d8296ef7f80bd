// The model. Any other will do that is one unit tall, with y up and its base at the origin.
import * as THREE from "three";

// From the ground up: colour, height, and the radius at the bottom and at the top.
const PARTS = [
  ["#2e9e4f", 0.05, 0.3, 0.26],
  ["#d62828", 0.16, 0.17, 0.155],
  ["#ffffff", 0.16, 0.155, 0.14],
  ["#d62828", 0.16, 0.14, 0.125],
  ["#ffffff", 0.16, 0.125, 0.11],
  ["#333a45", 0.03, 0.16, 0.16],
  ["#ffd23f", 0.14, 0.08, 0.08],
  ["#1d5fd6", 0.14, 0.12, 0],
];

export const lighthouse = new THREE.Group();
let level = 0;
for (const [color, height, bottom, top] of PARTS) {
  const shape = new THREE.CylinderGeometry(top, bottom, height, 32).translate(0, level + height / 2, 0);
  lighthouse.add(new THREE.Mesh(shape, new THREE.MeshLambertMaterial({ color })));
  level += height;
}
