// Triangle meshes with vertex normals, and the vector algebra that they need.

export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) =>
  [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

export function normalize(v) {
  const length = Math.sqrt(dot(v, v)) || 1;
  return [v[0] / length, v[1] / length, v[2] / length];
}

/** The rotation matrix of a pose, as rows. The quaternion need not be normalised. */
export function getRotationMatrix([, , , x, y, z, w]) {
  const s = 2 / (x * x + y * y + z * z + w * w);
  return [
    [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
    [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
    [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
  ];
}

export const transformPoint = (rows, translation, v) =>
  [dot(rows[0], v) + translation[0], dot(rows[1], v) + translation[1], dot(rows[2], v) + translation[2]];

const MIN_SMOOTH_COSINE = Math.cos(0.9);
const meshCache = new Map();

/** A surface of revolution about z, from [radius, height] pairs in ascending height. */
function revolveProfile(profile, sideCount, [sx, sy] = [1, 1]) {
  const vertices = [], triangles = [];
  profile.forEach(([radius, z], ring) => {
    for (let side = 0; side < sideCount; side++) {
      const angle = ((side + 0.5) / sideCount) * 2 * Math.PI;
      vertices.push([sx * radius * Math.cos(angle), sy * radius * Math.sin(angle), z]);
      const a = ring * sideCount + side, b = ring * sideCount + ((side + 1) % sideCount);
      if (ring) triangles.push([a - sideCount, b - sideCount, b], [a - sideCount, b, a]);
    }
  });
  return { vertices, triangles };
}

const buildCylinderProfile = (radius, length) =>
  [[0, -length / 2], [radius, -length / 2], [radius, length / 2], [0, length / 2]];

function triangulateSolid({ shape, size, mesh }, meshes) {
  if (shape === "mesh") return meshes[mesh];
  if (shape === "box") return revolveProfile(buildCylinderProfile(Math.SQRT1_2, size[2]), 4, size);
  if (shape === "cylinder") return revolveProfile(buildCylinderProfile(size[1], size[0]), 28);
  const angles = Array.from({ length: 15 }, (_, ring) => (ring / 14) * Math.PI);
  return revolveProfile(angles.map((a) => [size[0] * Math.sin(a), -size[0] * Math.cos(a)]), 24);
}

function buildMesh(solid, meshes) {
  const local = triangulateSolid(solid, meshes), matrix = getRotationMatrix(solid.pose);
  const vertices = local.vertices.map((v) => transformPoint(matrix, solid.pose, v));
  const adjacentFaces = vertices.map(() => []);
  const faces = local.triangles.map((indices) => {
    const [a, b, c] = indices.map((index) => vertices[index]);
    const area = cross(subtract(b, a), subtract(c, a));
    // A light stripe makes the rotation of a ball visible.
    const isStripe = solid.shape === "sphere" && indices.every((i) => Math.abs(local.vertices[i][2]) < 0.3 * solid.size[0]);
    const colour = solid.colour.map((value) => 255 * (isStripe && solid.size[0] > 0.01 ? 0.7 + 0.3 * value : value));
    const face = { indices, area, normal: normalize(area), colour };
    indices.forEach((index) => adjacentFaces[index].push(face));
    return face;
  });
  for (const face of faces) {
    face.normals = face.indices.map((index) => normalize(
      adjacentFaces[index]
        .filter((other) => dot(other.normal, face.normal) > MIN_SMOOTH_COSINE)
        .reduce((sum, { area }) => sum.map((value, axis) => value + area[axis]), [0, 0, 0])));
  }
  return { link: solid.link, vertices, faces };
}

/** A solid's vertices and faces, in the frame of its link. */
export function getMesh(solid, meshes) {
  const key = JSON.stringify(solid);
  if (!meshCache.has(key)) meshCache.set(key, buildMesh(solid, meshes));
  return meshCache.get(key);
}
