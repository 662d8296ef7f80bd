// A worker that paces and encodes the camera's frames. On the page itself, JPEGs would be made only in idle
// time, and the timer would be slowed whenever /present is in front of the viewer.

const QUALITY = 0.85;
const canvas = new OffscreenCanvas(1, 1);

onmessage = async ({ data: { interval, frame } }) => {
  if (interval) return setInterval(() => postMessage("tick"), interval);
  Object.assign(canvas, { width: frame.width, height: frame.height });
  canvas.getContext("2d").drawImage(frame, 0, 0);
  frame.close();
  postMessage(await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY }).catch(() => null));
};
