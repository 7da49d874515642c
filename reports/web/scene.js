// What a track holds at one moment.

import { metresAt, valueAt } from "viewer/film.js";

/**
 * @import {Film, Stay, Track} from "viewer/film.js"
 * @typedef {ReturnType<typeof thingAt>} Thing
 * @typedef {Map<string, Thing>} Scene
 */

export const AXES = ["x", "y", "z"];

const PLAYER_COLOURS = [
  "#ffd84d",
  "#7db7ff",
  "#ff9ad5",
  "#8cf0a8",
  "#ffa95c",
  "#c9a7ff",
  "#f4f4f4",
  "#c6e35a",
];

/**
 * @param {Track | undefined} track
 * @param {number} time
 * @returns {Scene}
 */
export function sceneAt(track, time) {
  const present = track?.stays.filter((stay) => stay.from <= time && time < (stay.to ?? Infinity));
  return new Map(present?.map((stay) => [stay.id, thingAt(stay, time)]));
}

/**
 * @param {Stay} stay
 * @param {number} time
 */
export function thingAt(stay, time) {
  /** @param {string} field */
  const text = (field) => String(valueAt(stay.fields[field], time) ?? "");
  const [map, instance] = [text("map"), text("instance")];
  return {
    stay,
    id: stay.id,
    kind: text("kind"),
    name: text("name"),
    map,
    zone: instance && instance !== "0" ? `${map} #${instance}` : map,
    x: metresAt(stay.path[0], time),
    z: metresAt(stay.path[2], time),
  };
}

/** @param {Thing} thing */
export const isPlaced = (thing) => !Number.isNaN(thing.x + thing.z);

/**
 * A field's value, or undefined if this copy of the entity has no such field.
 * @param {Stay} stay
 * @param {string} field
 * @param {number} time
 */
export function fieldAt(stay, field, time) {
  const value = valueAt(stay.fields[field], time);
  if (!AXES.includes(field)) return value;
  const metres = metresAt(stay.path[AXES.indexOf(field)], time);
  return value ?? (Number.isNaN(metres) ? undefined : Math.round(metres * 100) / 100);
}

/** @param {Stay} stay */
export const fieldsOf = (stay) => new Set([...AXES, ...Object.keys(stay.fields)]);

/**
 * The entity with this id, or the player of this name, at `time` or else as near to then as it was.
 * @param {Track | undefined} track
 * @param {string} actor
 * @param {number} time
 */
export function nearest(track, actor, time) {
  /** @param {Stay} stay */
  const clamp = (stay) => Math.max(stay.from, Math.min(time, (stay.to ?? Infinity) - 1));
  const stays =
    track?.stays.filter((stay) => stay.id === actor || playerName(stay) === actor) ?? [];
  stays.sort((a, b) => Math.abs(clamp(a) - time) - Math.abs(clamp(b) - time));
  return stays.length > 0 ? thingAt(stays[0], clamp(stays[0])) : undefined;
}

/** @param {Stay} stay */
export const playerName = ({ fields }) =>
  fields.kind?.[1][0] === "player" ? fields.name?.[1][0] : undefined;

/**
 * A player has the colour of the peer of that name, on the map and in the plots.
 * @param {Film} film
 * @param {string} name
 */
export function colourOf(film, name) {
  const place = film.peers.includes(name) ? film.peers.indexOf(name) : name.length;
  return PLAYER_COLOURS[place % PLAYER_COLOURS.length];
}
