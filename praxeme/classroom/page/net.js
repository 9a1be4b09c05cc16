// An SVG Petri net whose tokens are animated from a clip's markings.

import { createSvgElement, h, setChildren } from "./dom.js";

const SCALE = 100, MARGIN = [45, 8, 45, 8];
/** A firing is instantaneous, but its tokens are drawn on their arcs for this long afterwards. */
const TRANSIT_SECONDS = 0.2;
let diagramCount = 0;

const scalePoint = (point) => point.map((coordinate) => SCALE * coordinate);

function renderName(name, y) {
  const shortLines = name.match(/\S.{0,8}(?=\s|$)|\S+/g);
  const lines = shortLines.length < 3 ? shortLines : name.match(/\S.{0,10}(?=\s|$)|\S+/g);
  const firstLineY = y - 8.5 * (lines.length - 1);
  return lines.map((line, index) => createSvgElement("text", { y: firstLineY + 17 * index }, line));
}

function renderNode({ kind, name, position, label_position: labelPosition }) {
  const outline = kind === "place"
    ? createSvgElement("circle", { r: 17 })
    : createSvgElement("rect", { x: -42, y: -23, width: 84, height: 46, rx: 8 });
  const parts = [outline, renderName(name, SCALE * (labelPosition[1] - position[1]))];
  return createSvgElement("g", { class: kind, transform: `translate(${scalePoint(position)})`, "data-name": name }, parts);
}

function renderArc({ kind, weight, curve, label_position: labelPosition }, markerId) {
  const [start, ...rest] = curve.map(scalePoint), [x, y] = rest.at(-1);
  const end = kind === "inhibitor" ? null : `url(#${markerId})`;
  return createSvgElement("g", {},
    createSvgElement("path", { class: `arc ${kind}`, d: `M${start} C${rest.join(" ")}`, "marker-end": end }),
    !end && createSvgElement("circle", { class: "inhibitor-head", cx: x, cy: y, r: 5 }),
    weight > 1 && createSvgElement("text", { class: "weight", x: SCALE * labelPosition[0], y: SCALE * labelPosition[1] }, weight));
}

const getNodeExtent = (node) => [node.position, node.label_position].flatMap(([x, y]) => [[x, y - 0.2], [x, y + 0.2]]);

function computeViewBox({ nodes, arcs }) {
  const points = [...nodes.flatMap(getNodeExtent), ...arcs.flatMap((arc) => arc.curve)].map(scalePoint);
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const left = Math.min(...xs) - MARGIN[0], top = Math.min(...ys) - MARGIN[1];
  return [left, top, Math.max(...xs) + MARGIN[2] - left, Math.max(...ys) + MARGIN[3] - top];
}

export class NetDiagram {
  constructor(frame) {
    this.frame = frame;
    new ResizeObserver(() => this.currentMarking && this.#scrollToToken(this.currentMarking)).observe(frame);
  }

  /** `net` is null for a clip without an action. */
  loadNet(net, markings) {
    this.markings = markings;
    this.currentMarking = null;
    if (!net) {
      this.net = null;
      setChildren(this.frame, h("p", { class: "placeholder" }, "The schema's Petri net appears here when the arm acts."));
    }
    if (net?.name === this.net?.name) return;
    const markerId = `arrow-${diagramCount++}`;
    const markerAttributes = { id: markerId, viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 6, markerHeight: 6, orient: "auto" };
    this.net = net;
    this.viewBox = computeViewBox(net);
    this.nodes = net.nodes.map((node) => ({ ...node, element: renderNode(node) }));
    this.arcs = net.arcs.map((arc) => ({ ...arc, element: renderArc(arc, markerId) }));
    this.tokens = createSvgElement("g");
    setChildren(this.frame, createSvgElement("svg", { viewBox: this.viewBox.join(" "), role: "img", "aria-label": `The net of the ${net.name} schema` },
      createSvgElement("marker", markerAttributes, createSvgElement("path", { d: "M0 0L10 5L0 10z" })),
      [...this.arcs, ...this.nodes].map((part) => part.element), this.tokens));
  }

  drawMarking(time) {
    if (!this.net) return;
    const pastMarkings = this.markings.filter((marking) => marking.time <= time);
    const current = pastMarkings.at(-1) ?? { tokens: this.net.initial, enabled: [] };
    const recentMarkings = pastMarkings.filter((marking) => time - marking.time < TRANSIT_SECONDS);
    const firing = new Set(recentMarkings.flatMap((marking) => marking.fired)), circles = [];
    for (const { kind, name, position, element } of this.nodes) {
      const count = kind === "place" ? current.tokens[name] ?? 0 : 0;
      element.classList.toggle("marked", count > 0);
      element.classList.toggle("enabled", kind === "transition" && current.enabled.includes(name));
      element.classList.toggle("firing", kind === "transition" && firing.has(name));
      for (let index = 0; index < count; index++) {
        const angle = (2 * Math.PI * index) / count, offset = count > 1 ? 7.5 : 0;
        circles.push([SCALE * position[0] + offset * Math.cos(angle), SCALE * position[1] + offset * Math.sin(angle), count > 1 ? 6 : 9]);
      }
    }
    for (const marking of recentMarkings) circles.push(...this.#getMovingTokens(marking.fired, (time - marking.time) / TRANSIT_SECONDS));
    setChildren(this.tokens, circles.map(([cx, cy, r]) => createSvgElement("circle", { class: "token", cx, cy, r })));
    if (current !== this.currentMarking) this.#scrollToToken((this.currentMarking = current));
  }

  /** Tokens move along the input arcs while `progress` < 0.5, and then along the output arcs. */
  #getMovingTokens(fired, progress) {
    const kind = progress < 0.5 ? "input" : "output";
    return this.arcs.filter((arc) => arc.kind === kind && fired.includes(arc.transition)).map((arc) => {
      const path = arc.element.firstChild;
      const { x, y } = path.getPointAtLength(((2 * progress) % 1) * path.getTotalLength());
      return [x, y, 6.5];
    });
  }

  /** On a small screen, keep the rightmost token in view. */
  #scrollToToken({ tokens }) {
    const { scrollWidth, clientWidth } = this.frame;
    const x = Math.max(...this.nodes.filter((n) => n.kind === "place" && tokens[n.name]).map((n) => n.position[0]));
    const left = ((SCALE * x - this.viewBox[0]) / this.viewBox[2]) * scrollWidth - clientWidth / 2;
    if (scrollWidth > clientWidth) this.frame.scrollTo({ left, behavior: "smooth" });
  }
}
