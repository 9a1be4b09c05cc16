// A software rasteriser with a depth buffer, so that clips play without a GPU.

import { cross, dot, getRotationMatrix, normalize, subtract, transformPoint } from "./geometry.js";

const ZOOM = 1.8;
const KEY_LIGHT = normalize([0.35, -0.3, 1]), FILL_LIGHT = normalize([-0.8, -0.45, 0.2]);
const MAX_PIXEL_COUNT = 900_000, SHADOW_SCALE = 0.2, TRANSLUCENT_ALPHA = 90;

export class SceneRenderer {
  /** `target` and `distance` in metres; `elevation`, and `azimuth` from the arm's forward axis, in radians. */
  camera = null;

  constructor(canvas) {
    this.canvas = canvas;
    this.solidLayer = document.createElement("canvas");
    this.shadowLayer = document.createElement("canvas");
  }

  drawScene(meshes, poses) {
    if (!this.#resizeBuffers()) return;
    this.#updateProjection();
    const context = this.canvas.getContext("2d"), { width, height } = this.canvas;
    const transformed = meshes.map(({ link, vertices }) => {
      const matrix = getRotationMatrix(poses[link]);
      return { matrix, points: vertices.map((vertex) => transformPoint(matrix, poses[link], vertex)) };
    });
    this.#drawTable(context);
    context.globalAlpha = 0.17;
    context.drawImage(this.#drawShadows(transformed), 0, 0, width, height);
    context.globalAlpha = 1;
    this.colours.fill(0);
    // The opaque pass starts with an empty depth buffer, so it overwrites the translucent one.
    for (const isTranslucent of [true, false]) {
      this.depths.fill(0);
      this.alphaBits = (isTranslucent ? TRANSLUCENT_ALPHA : 255) << 24;
      meshes.forEach(({ link, faces }, index) => {
        if ((link < this.camera.translucentLinkCount) === isTranslucent) this.#drawMesh(faces, transformed[index]);
      });
    }
    this.solidLayer.getContext("2d").putImageData(this.image, 0, 0);
    context.drawImage(this.solidLayer, 0, 0);
  }

  /** Supersample by up to 2 for anti-aliasing. Returns 0 if the canvas is hidden. */
  #resizeBuffers() {
    const { clientWidth, clientHeight } = this.canvas;
    const scale = Math.min(2, Math.sqrt(MAX_PIXEL_COUNT / (clientWidth * clientHeight)));
    const width = Math.round(clientWidth * scale), height = Math.round(clientHeight * scale);
    if (width && height && (this.image?.width !== width || this.image.height !== height)) {
      for (const canvas of [this.canvas, this.solidLayer]) Object.assign(canvas, { width, height });
      Object.assign(this.shadowLayer, { width: width * SHADOW_SCALE, height: height * SHADOW_SCALE });
      this.image = new ImageData(width, height);
      this.colours = new Uint32Array(this.image.data.buffer);
      this.depths = new Float32Array(width * height);
    }
    return width && height;
  }

  #updateProjection() {
    const { width, height } = this.canvas, { target, distance, elevation, azimuth } = this.camera;
    const horizontal = Math.cos(elevation);
    const back = [horizontal * Math.cos(azimuth), horizontal * Math.sin(azimuth), Math.sin(elevation)];
    const right = normalize(cross([0, 0, 1], back)), up = cross(back, right);
    const eye = target.map((value, axis) => value + distance * back[axis]);
    const focalLength = ZOOM * Math.min(height, width / 1.35);
    /** The canvas coordinates of `point`, and its inverse depth. */
    this.projectPoint = (point) => {
      const ray = subtract(point, eye), inverseDepth = 1 / Math.max(0.05, -dot(ray, back));
      const scale = focalLength * inverseDepth;
      return [width / 2 + scale * dot(ray, right), height / 2 - scale * dot(ray, up), inverseDepth];
    };
  }

  #drawTable(context) {
    const { width, height } = this.canvas;
    const gradient = context.createRadialGradient(width / 2, height * 0.65, 0, width / 2, height * 0.65, width * 0.75);
    gradient.addColorStop(0, "#f7f2e6");
    gradient.addColorStop(1, "#d9d3c5");
    context.fillStyle = gradient;
    context.fillRect(0, 0, width, height);
    context.strokeStyle = "#1d273314";
    context.lineWidth = height / 400;
    context.beginPath();
    for (let step = -4; step <= 4; step++) {
      const offset = step / 10;
      for (const ends of [[[0.5 + offset, -0.4], [0.5 + offset, 0.4]], [[0.1, offset], [0.9, offset]]]) {
        const [from, to] = ends.map((end) => this.projectPoint([...end, 0]));
        context.moveTo(from[0], from[1]);
        context.lineTo(to[0], to[1]);
      }
    }
    context.stroke();
    Object.assign(context, { fillStyle: "#7d7665", textAlign: "center", font: `italic ${height / 26}px Georgia, serif` });
    const [along, across] = this.camera.labelOffsets;
    const labels = { away: [0.49 + along, 0], toward: [0.49 - along, 0], left: [0.49, across], right: [0.49, -across] };
    for (const [name, position] of Object.entries(labels)) context.fillText(name, ...this.projectPoint([...position, 0]).slice(0, 2));
  }

  /** Shadows are drawn at low resolution, so that upscaling blurs them. */
  #drawShadows(transformed) {
    const context = this.shadowLayer.getContext("2d");
    context.resetTransform();
    context.clearRect(0, 0, this.shadowLayer.width, this.shadowLayer.height);
    context.scale(this.shadowLayer.width / this.canvas.width, this.shadowLayer.height / this.canvas.height);
    for (const { points } of transformed) {
      const shadowPoints = points.map(([x, y, z]) => this.projectPoint([x - (z * KEY_LIGHT[0]) / KEY_LIGHT[2], y - (z * KEY_LIGHT[1]) / KEY_LIGHT[2], 0]));
      context.beginPath();
      for (const [x, y] of computeConvexHull(shadowPoints)) context.lineTo(x, y);
      context.fill();
    }
    return this.shadowLayer;
  }

  #drawMesh(faces, { matrix, points }) {
    const projected = points.map(this.projectPoint);
    const [keyLight, fillLight] = [KEY_LIGHT, FILL_LIGHT].map((light) => [0, 1, 2].map((i) => dot(matrix.map((row) => row[i]), light)));
    const computeBrightness = (normal) => 0.6 + 0.27 * dot(normal, keyLight) + 0.2 * Math.max(0, dot(normal, fillLight));
    for (const { indices, normals, colour } of faces) {
      const a = projected[indices[0]], b = projected[indices[1]], c = projected[indices[2]];
      const area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
      if (area < -1e-3) this.#drawTriangle(a, b, c, area, normals.map(computeBrightness), colour);
    }
  }

  #drawTriangle(a, b, c, area, lights, [red, green, blue]) {
    const { colours, depths, alphaBits, image: { width, height } } = this;
    const computeGradient = (u, v, w) => [
      ((v - u) * (c[1] - a[1]) - (w - u) * (b[1] - a[1])) / area,
      ((w - u) * (b[0] - a[0]) - (v - u) * (c[0] - a[0])) / area,
    ];
    const [depthSlopeX, depthSlopeY] = computeGradient(a[2], b[2], c[2]), [lightX, lightY] = computeGradient(...lights);
    const [top, middle, bottom] = [a, b, c].sort((p, q) => p[1] - q[1]);
    for (let y = Math.max(0, Math.ceil(top[1])); y < bottom[1] && y < height; y++) {
      const long = interpolateX(top, bottom, y);
      const short = y < middle[1] ? interpolateX(top, middle, y) : interpolateX(middle, bottom, y);
      const end = Math.min(width, Math.max(long, short));
      let x = Math.max(0, Math.ceil(Math.min(long, short)));
      let inverseDepth = a[2] + depthSlopeX * (x - a[0]) + depthSlopeY * (y - a[1]);
      let light = lights[0] + lightX * (x - a[0]) + lightY * (y - a[1]);
      for (let pixel = y * width + x; x < end; x++, pixel++, inverseDepth += depthSlopeX, light += lightX) {
        if (inverseDepth <= depths[pixel]) continue;
        depths[pixel] = inverseDepth;
        const shade = Math.min(1, light + 0.06);
        colours[pixel] = alphaBits | ((blue * shade) << 16) | ((green * shade) << 8) | (red * shade);
      }
    }
  }
}

const interpolateX = (p, q, y) => p[0] + ((q[0] - p[0]) * (y - p[1])) / (q[1] - p[1]);

/** The convex hull, by Andrew's monotone chain. */
function computeConvexHull(points) {
  const buildChain = (sorted) => {
    const chain = [];
    for (const p of sorted) {
      for (; chain.length > 1; chain.pop()) {
        const o = chain[chain.length - 2], q = chain[chain.length - 1];
        if ((q[0] - o[0]) * (p[1] - o[1]) > (q[1] - o[1]) * (p[0] - o[0])) break;
      }
      chain.push(p);
    }
    return chain;
  };
  points.sort((p, q) => p[0] - q[0] || p[1] - q[1]);
  return [...buildChain(points), ...buildChain(points.reverse())];
}
