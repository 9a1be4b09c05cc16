// Plays a clip and its Petri net on one timeline.

import { getElement, h, renderTag, setChildren } from "./dom.js";
import { dot, getMesh } from "./geometry.js";
import { NetDiagram } from "./net.js";
import { SceneRenderer } from "./renderer.js";

const LOOP_COUNT = 3, LOOP_PAUSE_SECONDS = 0.9;
/** The timeline continues past the last frame, until the last tokens have arrived. */
const TAIL_SECONDS = 0.3;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** Interpolate linearly. A quaternion and its negation are the same rotation, so use the nearer. */
function interpolatePose(start, end, fraction) {
  const sign = Math.sign(dot(start.slice(3), end.slice(3)) + start[6] * end[6]);
  return start.map((value, index) => value + fraction * ((index > 2 ? sign : 1) * end[index] - value));
}

/**
 * Look from behind the arm, so that its left is the left of the screen.
 * The first `translucentLinkCount` links of the arm are then in the way, and are drawn translucent.
 */
function selectCamera({ features, table }) {
  if (table) {
    return { target: [0.49, 0, 0.03], distance: 1.3, elevation: 0.8, azimuth: -2.9, labelOffsets: [0.33, 0.45], translucentLinkCount: 5 };
  }
  // These azimuths keep the hand from hiding the object that it moves.
  const direction = features.find(({ name }) => name === "direction")?.value;
  const azimuth = { left: 2.6, right: -2.6, away: -2 }[direction] ?? -2.35;
  return { target: [0.48, 0, 0.14], distance: 1.02, elevation: 0.38, azimuth, labelOffsets: [0.23, 0.23], translucentLinkCount: 3 };
}

export class ClipPlayer {
  /** Insert a player at the start of `parent`. */
  constructor(parent, { meshes, idle_clip: idleClip }) {
    const fragment = getElement("player-template").content.cloneNode(true);
    Object.assign(this, { meshes, idleClip });
    [this.toggle, this.slider, this.speed, this.caption, this.features, this.canvas, this.netFrame] =
      [".play-toggle", "input", "select", ".caption", ".features", "canvas", ".net-frame"].map((selector) => fragment.querySelector(selector));
    this.renderer = new SceneRenderer(this.canvas);
    this.net = new NetDiagram(this.netFrame);
    this.toggle.onclick = () => (this.isPlaying ? this.pause() : this.resume());
    this.slider.oninput = () => this.#seek(this.slider.valueAsNumber);
    this.canvas.onpointermove = ({ buttons, movementX }) => {
      if (!buttons || !this.clip) return;
      this.renderer.camera.azimuth -= movementX / 150;
      if (!this.isPlaying) this.#drawFrame();
    };
    new ResizeObserver(() => this.#drawFrame()).observe(this.canvas);
    parent.prepend(fragment);
  }

  /** Play `clip` LOOP_COUNT times, or once if it changes a persistent table. */
  playClip(clip) {
    this.#loadClip(clip);
    this.#seek(0);
    if (this.duration) this.resume();
  }

  /** Show the arm at an empty table. */
  clearClip(caption = "") {
    this.playClip({ ...this.idleClip, caption });
  }

  seekToEnd() {
    this.#seek(this.duration + TAIL_SECONDS);
  }

  pause() {
    cancelAnimationFrame(this.frameRequestId);
    this.isPlaying = false;
    this.toggle.textContent = "Play";
  }

  resume() {
    this.pause();
    if (!this.clip) return;
    if (this.time >= this.duration) this.time = 0;
    this.isPlaying = true;
    this.toggle.textContent = "Pause";
    this.remainingLoops = reducedMotion.matches || this.clip.table ? 1 : LOOP_COUNT;
    this.#scheduleFrame(performance.now());
  }

  #seek(time) {
    this.pause();
    this.time = time;
    this.#drawFrame();
  }

  #scheduleFrame(previousTimestamp) {
    this.frameRequestId = requestAnimationFrame((timestamp) => {
      if (!this.canvas.clientWidth) return this.pause();
      const hasEnded = this.time > this.duration + TAIL_SECONDS;
      this.time += Math.min(0.1, Math.max(0, timestamp - previousTimestamp) / 1000) * (hasEnded ? 1 : this.speed.value);
      if (this.time > this.duration + LOOP_PAUSE_SECONDS) {
        if (!--this.remainingLoops) return this.pause();
        this.time = 0;
      }
      if (!hasEnded) this.#drawFrame();
      this.#scheduleFrame(timestamp);
    });
  }

  #loadClip(clip) {
    Object.assign(this, { clip, duration: (clip.frames.length - 1) / clip.fps });
    this.clipMeshes = clip.solids.map((solid) => getMesh(solid, this.meshes));
    this.renderer.camera = selectCamera(clip);
    this.net.loadNet(clip.net, clip.markings);
    this.slider.max = this.duration + TAIL_SECONDS;
    this.toggle.disabled = this.slider.disabled = !this.duration;
    this.caption.textContent = clip.caption;
    const featureText = clip.features.map(({ name, value }) => `${name} ${value}`).join(", ");
    this.canvas.ariaLabel = ["The arm", clip.table ?? clip.caption, featureText].filter(Boolean).join(". ");
    // The caption already shows the world features.
    setChildren(this.features, clip.features.filter(({ kind }) => kind !== "world")
      .map(({ name, value, meaning }) => h("li", { title: meaning }, renderTag(name, value))));
  }

  #drawFrame() {
    if (!this.clip) return;
    const { frames, fps } = this.clip, position = Math.min(this.time * fps, frames.length - 1);
    const previous = frames[Math.floor(position)], next = frames[Math.ceil(position)];
    this.renderer.drawScene(this.clipMeshes, previous.map((pose, link) => interpolatePose(pose, next[link], position % 1)));
    this.net.drawMarking(this.time);
    this.slider.value = this.time;
  }
}
