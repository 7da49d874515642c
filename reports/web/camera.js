// Which part of a map is on the screen. North, which is -z, is up.

/** Pixels to the metre. */
const [FARTHEST, NEAREST] = [0.02, 120];

export class Camera {
  x = 0;
  z = 0;
  scale = 6;

  /** @param {HTMLElement} screen */
  constructor(screen) {
    this.screen = screen;
  }

  /** @param {{x: number, z: number}} place */
  toScreen({ x, z }) {
    return {
      x: (x - this.x) * this.scale + this.screen.clientWidth / 2,
      y: (z - this.z) * this.scale + this.screen.clientHeight / 2,
    };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  toWorld(x, y) {
    return {
      x: (x - this.screen.clientWidth / 2) / this.scale + this.x,
      z: (y - this.screen.clientHeight / 2) / this.scale + this.z,
    };
  }

  /**
   * Zooms, and keeps what is at one point of the screen there.
   * @param {number} factor
   */
  zoom(factor, x = this.screen.clientWidth / 2, y = this.screen.clientHeight / 2) {
    const before = this.toWorld(x, y);
    this.scale = Math.min(NEAREST, Math.max(FARTHEST, this.scale * factor));
    const after = this.toWorld(x, y);
    this.x += before.x - after.x;
    this.z += before.z - after.z;
  }

  /**
   * Shows all these places, and at least `leastM` metres each way.
   * @param {{x: number, z: number}[]} places
   * @param {number} leastM
   */
  frame(places, leastM) {
    if (places.length === 0) return;
    const [[x, width], [z, depth]] = [places.map((it) => it.x), places.map((it) => it.z)].map(
      (all) => {
        const [low, high] = [Math.min, Math.max].map((pick) => all.reduce((a, b) => pick(a, b)));
        return [(low + high) / 2, Math.max(leastM, 1.15 * (high - low))];
      },
    );
    Object.assign(this, { x, z });
    this.zoom(
      Math.min(this.screen.clientWidth / width, this.screen.clientHeight / depth) / this.scale,
    );
  }
}
