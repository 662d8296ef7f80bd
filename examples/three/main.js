// Sends the camera's frames to spotter, one at a time, and draws each with the poses that come back.
import { draw } from "./scene.js";

const port = Number(new URLSearchParams(location.search).get("port") ?? 8470);
const [frame, status] = ["frame", "status"].map((id) => document.getElementById(id));
const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
const sent = new OffscreenCanvas(1, 1);

function copy(picture, canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
}

async function send(socket) {
  await new Promise(requestAnimationFrame);
  copy(video, sent, video.videoWidth, video.videoHeight);
  socket.send(await sent.convertToBlob({ type: "image/jpeg", quality: 0.85 }));
}

function show({ size, spots }) {
  // The frame that was sent is shown, and not the live video, so that the model never lags behind the page.
  copy(sent, frame, ...size);
  const posed = spots.filter((spot) => spot.pose);
  draw(size, posed);
  if (!posed.length) return "Show the camera a page of the library.";
  const { document, page, pose } = posed[0];
  const focal = `${Math.round(pose.intrinsics[0])} px ± ${Math.ceil(100 * pose.focal_uncertainty)}%`;
  return `${document}, page ${page}. The focal length is about ${focal}.`;
}

async function start() {
  status.textContent = "Waiting for the camera.";
  video.srcObject = await navigator.mediaDevices.getUserMedia({
    video: { facingMode: "environment", width: 1280, height: 720 },
  });
  await video.play();
  const socket = new WebSocket(`ws://127.0.0.1:${port}/api/track?include=pose`);
  socket.onopen = () => send(socket);
  socket.onmessage = ({ data }) => {
    const reply = JSON.parse(data);
    status.textContent = reply.error ?? show(reply);
    send(socket);
  };
  socket.onclose = () => {
    status.textContent = `There is no connection to spotter on port ${port}. Start it with `
      + `"spotter watch LIBRARY browser --allow-origin ${location.origin}", and reload this page.`;
  };
}

start().catch((error) => { status.textContent = `The example could not start: ${error.message}`; });
