// How a client's copy of an entity stands to the true one.

import { indexAt, metresAt } from "viewer/film.js";
import { AXES, fieldAt, fieldsOf } from "viewer/scene.js";

/**
 * @import {Film, Stay} from "viewer/film.js"
 * @typedef {"same" | "late" | "differs"} Standing
 */

/** A client may be this far behind the truth, and its own player this far ahead. */
const LAG_MS = 2000;

/**
 * Whether every detail is kept at this time, and for as far back as a client may be.
 * @param {Film} film
 * @param {number} time
 */
export const isSharp = (film, time) =>
  film.sharp.some(({ start, end }) => start <= Math.max(0, time - LAG_MS) && time < end);

/**
 * A value is `late` if it was true a moment before or after, and `differs` if it was not.
 * @param {Film} film
 * @param {Stay} truth
 * @param {Stay} copy
 * @param {string} field
 * @param {number} time
 * @returns {Standing}
 */
export function standing(film, truth, copy, field, time) {
  const [actual, held] = [fieldAt(truth, field, time), fieldAt(copy, field, time)];
  if (held === undefined || isEqual(actual, held)) return "same";
  const { stray_cm, blur_ms } = isSharp(film, time) ? film.sharp_grain : film.grain;
  const [from, to] = [time - LAG_MS - blur_ms, time + LAG_MS + blur_ms];
  if (AXES.includes(field) && typeof held === "number") {
    // The two paths were straightened apart.
    if (Math.abs(held - Number(actual)) <= stray_cm / 100) return "same";
    const line = truth.path[AXES.indexOf(field)];
    const ends = [metresAt(line, Math.max(from, truth.from)), metresAt(line, to)];
    const passed = [
      ...ends,
      ...between(line, from, to)
        .slice(1)
        .map((cm) => cm / 100),
    ];
    return isAmong(held, passed, (2 * stray_cm) / 100) ? "late" : "differs";
  }
  const values = between(truth.fields[field] ?? [[], []], from, to);
  // Thinning keeps the extremes of a number, and not each value between them.
  const isBlurred = blur_ms > 1 && typeof held === "number" && isAmong(held, values.map(Number), 0);
  // An owner turns more often than it tells the server.
  return isBlurred || field === "facing" || values.some((it) => isEqual(it, held))
    ? "late"
    : "differs";
}

/**
 * @param {Film} film
 * @param {Stay} truth
 * @param {Stay} copy
 * @param {number} time
 */
export const differs = (film, truth, copy, time) =>
  [...fieldsOf(copy)].some((field) => standing(film, truth, copy, field, time) === "differs");

/**
 * The value at `from`, and each later one up to `to`.
 * @template T
 * @param {[number[], T[]]} series
 * @param {number} from
 * @param {number} to
 */
const between = ([times, values], from, to) =>
  values.slice(Math.max(0, indexAt(times, from)), indexAt(times, to) + 1);

/**
 * @param {number} value
 * @param {number[]} others
 * @param {number} slack
 */
const isAmong = (value, others, slack) =>
  others.some((it) => it <= value + slack) && others.some((it) => it >= value - slack);

/**
 * @param {unknown} a
 * @param {unknown} b
 */
const isEqual = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
