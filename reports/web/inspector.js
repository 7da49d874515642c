// The players, the selected entity's fields, and the sum of what the overlay gets wrong.

import { standing } from "viewer/compare.js";
import { make, part, refill } from "viewer/dom.js";
import { colourOf, fieldAt, fieldsOf } from "viewer/scene.js";

/** @import {Moment, State} from "viewer/state.js" */

/**
 * @param {State} state
 * @param {Moment} moment
 */
export function showPlayers(state, { truth, selected }) {
  const players = [...truth.values()].filter((it) => it.kind === "player");
  players.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  refill(part("players"), [players.map((it) => [it.id, it.zone]), selected?.id, state.zone], () =>
    players.map(({ id, name, zone }) => {
      const button = make("button", zone === state.zone ? "" : "quiet", name);
      button.style.setProperty("--tone", colourOf(state.film, name));
      return Object.assign(button, {
        title: zone,
        ariaPressed: String(id === selected?.id),
        onclick: () => state.focus(id),
      });
    }),
  );
}

/**
 * @param {State} state
 * @param {Moment} moment
 */
export function showEntity(
  { film, time, base, overlay, actor, finding },
  { truth, view, selected },
) {
  const absent = actor ? `${actor} is not in the world now` : "Click an entity to see its fields";
  part("entity").textContent = selected
    ? `${selected.name} · ${selected.kind} #${selected.id}`
    : absent;
  const copies = (overlay ? [truth, view] : [truth]).map(
    (scene) => scene.get(selected?.id ?? "")?.stay,
  );
  const [actual, held] = copies;
  const fields = new Set(copies.flatMap((stay) => (stay ? [...fieldsOf(stay)] : [])));
  const rows = [...fields]
    .filter((field) => field !== "kind" && field !== "name")
    .map((field) => ({
      standing: actual && held ? standing(film, actual, held, field, time) : "same",
      isBlamed: finding?.field === field && finding.entity === selected?.id,
      cells: [
        field,
        ...copies.map((stay) => (stay && JSON.stringify(fieldAt(stay, field, time))) ?? "–"),
      ],
    }));
  /** @param {typeof rows[0]} row */
  const urgency = (row) =>
    4 * Number(row.isBlamed) +
    2 * Number(row.standing === "differs") +
    Number(!row.cells.includes("–"));
  rows.sort((a, b) => urgency(b) - urgency(a));
  const titles = [film.worlds === film.views ? base : "truth", overlay];
  const heads = [
    "field",
    ...copies.map((stay, at) => (stay ? titles[at] : `${titles[at]}: absent`)),
  ];
  refill(part("fields"), [heads, rows], () =>
    rows.length === 0
      ? []
      : [
          make("tr", "", ...heads.map((text) => make("th", "", text))),
          ...rows.map((row) =>
            make(
              "tr",
              row.standing + (row.isBlamed ? " blamed" : ""),
              ...row.cells.map((text) => make("td", "", text)),
            ),
          ),
        ],
  );
}

/**
 * @param {State} state
 * @param {Moment} moment
 */
export function showLegend({ overlay }, { lacks, extra, wrong, isSeen }) {
  part("legend").hidden = !isSeen;
  part("ghost").textContent = `where ${overlay} has it`;
  part("lacks").textContent = `${lacks.length} not in view`;
  part("extra").textContent = `${extra.length} only in view`;
  part("differs").textContent = `${wrong.length} wrong`;
}
