// How each kind of entity looks. Sizes are in pixels, so that they can be read at any zoom.

import { COLOURS } from "viewer/dom.js";
import { indexAt, valueAt } from "viewer/film.js";
import { AXES } from "viewer/scene.js";

/**
 * @import {Thing} from "viewer/scene.js"
 * @import {Stay} from "viewer/film.js"
 * @typedef {{x: number, y: number}} Point
 * @typedef {{radius: number, corners: number, colour: string, layer: number, namedFrom: number}} Look
 */

/** `namedFrom` is the zoom, in pixels to the metre, from which it has a label. */
const LOOKS = new Map([
  ["player", { radius: 6.5, corners: 0, colour: COLOURS.ink, layer: 3, namedFrom: 0 }],
  ["monster", { radius: 6.5, corners: 3, colour: "#e0675a", layer: 2, namedFrom: 5 }],
  ["loot", { radius: 4, corners: 4, colour: "#f2c94c", layer: 1, namedFrom: 14 }],
  ["portal", { radius: 6.5, corners: 6, colour: "#a886f5", layer: 0, namedFrom: 4 }],
]);
const PLAIN = { radius: 4.5, corners: 0, colour: "#c3cad6", layer: 0, namedFrom: 8 };

/** @param {Thing} thing */
export const lookOf = (thing) => LOOKS.get(thing.kind) ?? PLAIN;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Thing} thing
 * @param {Point} at
 * @param {string} colour
 * @param {number} time
 */
export function drawBody(pen, thing, at, colour, time) {
  const [look, { fields }] = [lookOf(thing), thing.stay];
  if (valueAt(fields.dead, time))
    return cross(pen, at, thing.kind === "player" ? colour : COLOURS.muted);
  pen.beginPath();
  if (look.corners === 0) pen.arc(at.x, at.y, look.radius, 0, 2 * Math.PI);
  for (let corner = 0; corner < look.corners; corner++) {
    const angle = (2 * Math.PI * corner) / look.corners;
    pen.lineTo(at.x + look.radius * Math.sin(angle), at.y - look.radius * Math.cos(angle));
  }
  pen.closePath();
  Object.assign(pen, { fillStyle: colour, strokeStyle: COLOURS.page, lineWidth: 3 });
  pen.stroke();
  pen.fill();
  const health = Number(valueAt(fields.hp, time)) / fullHealth(thing.stay, time);
  if (health < 1 || (health === 1 && thing.kind === "player"))
    healthBar(pen, at, Math.max(0, health));
  // It is drawn where it last had a place.
  if (AXES.some((axis) => valueAt(fields[axis], time))) ring(pen, at, 16, COLOURS.fail);
}

/**
 * Games do not say what full health is, so it is the most that the entity has had so far.
 * @param {Stay} stay
 * @param {number} time
 */
function fullHealth({ fields }, time) {
  const [times, values] = fields.hp ?? [[], []];
  return values
    .slice(0, indexAt(times, time) + 1)
    .map(Number)
    .reduce((a, b) => Math.max(a, b), 0);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {number} share
 */
function healthBar(pen, { x, y }, share) {
  pen.fillStyle = COLOURS.page;
  pen.fillRect(x - 11, y + 9, 22, 5);
  pen.fillStyle = share > 0.35 ? COLOURS.pass : COLOURS.fail;
  pen.fillRect(x - 10, y + 10, 20 * share, 3);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {number} radius
 * @param {string} colour
 * @param {number[]} dashes
 */
export function ring(pen, { x, y }, radius, colour, dashes = []) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.75 });
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {string} colour
 */
export function cross(pen, { x, y }, colour) {
  for (const side of [-4.5, 4.5])
    line(
      pen,
      [
        { x: x - side, y: y - 4.5 },
        { x: x + side, y: y + 4.5 },
      ],
      colour,
      2.5,
    );
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point[]} points
 * @param {string} colour
 */
export function line(pen, points, colour, lineWidth = 1.5) {
  pen.beginPath();
  points.forEach(({ x, y }) => pen.lineTo(x, y));
  Object.assign(pen, { strokeStyle: colour, lineWidth });
  pen.stroke();
}

/**
 * Writes each label above or below its entity. One that would cover an earlier one is left out.
 * @param {CanvasRenderingContext2D} pen
 * @param {{text: string, at: Point, colour: string}[]} labels
 */
export function drawLabels(pen, labels) {
  /** @type {{x: number, y: number, half: number}[]} */
  const taken = [];
  Object.assign(pen, {
    textAlign: "center",
    lineJoin: "round",
    lineWidth: 3,
    strokeStyle: COLOURS.page,
  });
  for (const {
    text: whole,
    at: { x, y: middle },
    colour,
  } of labels) {
    const text = whole.length > 24 ? `${whole.slice(0, 23)}…` : whole;
    const half = pen.measureText(text).width / 2 + 2;
    const y = [middle - 15, middle + 27].find((y) =>
      taken.every(
        (other) => Math.abs(other.y - y) > 12 || Math.abs(other.x - x) > other.half + half,
      ),
    );
    if (y === undefined) continue;
    taken.push({ x, y, half });
    pen.fillStyle = colour;
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
