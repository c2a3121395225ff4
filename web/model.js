// Sums a profile's samples under the page's filters.

/** @typedef {{name: string, label: string, role: string, module: string | null, file: string | null, line: number | null, remark?: string}} Name */
/** @typedef {{mode: string, leaves: number[], ups: number[], frames: number[]}} Calls */
/**
 * Parents come before their children. A frame is twice a function's id, plus one if it is inlined.
 * @typedef {{parents: Int32Array, frames: ArrayLike<number>, self: Float64Array, total: Float64Array, sum: number}} Tree
 */

export const TIME_STEPS = 100;

/** Whether the name holds `wanted`, in full or as tables shorten it. @param {Name} name @param {string} wanted */
export function nameMatches({ name, label }, wanted) {
  return [name, label].some((text) => text.toLowerCase().includes(wanted.toLowerCase()));
}

/** @param {number[]} differences */
function accumulate(differences) {
  let sum = 0;
  return new Int32Array(differences).map((difference) => (sum += difference));
}

/** @param {Int32Array} parents @param {ArrayLike<number>} frames @param {Float64Array} self @returns {Tree} */
export function treeOf(parents, frames, self) {
  const total = self.slice();
  let sum = 0;
  for (let node = parents.length - 1; node >= 0; node--) {
    if (parents[node] >= 0) total[parents[node]] += total[node];
    else sum += total[node];
  }
  return { parents, frames, self, total, sum };
}

/**
 * @param {any} profile
 * @param {Calls} calls
 * @param {number[]} values
 * @param {(thread: number, step: number) => boolean} passes
 */
export function sumTree(profile, calls, values, passes) {
  const leaves = accumulate(calls.leaves);
  const self = new Float64Array(calls.ups.length);
  accumulate(profile.stacks).forEach((stack, row) => {
    const place = profile.places[row];
    if (passes(Math.floor(place / TIME_STEPS) - 1, place % TIME_STEPS)) self[leaves[stack]] += values[row];
  });
  return treeOf(
    new Int32Array(calls.ups).map((up, node) => (up ? node - up : -1)),
    calls.frames,
    self,
  );
}

/** Builds a tree by adding frames under nodes. */
export class TreeBuilder {
  /** @param {number} frameCount above every frame */
  constructor(frameCount) {
    this.frameCount = frameCount;
    /** @type {Map<number, number>} */
    this.ids = new Map();
    /** @type {number[]} */
    this.parents = [];
    /** @type {number[]} */
    this.frames = [];
  }

  /** @param {number} parent @param {number} frame */
  child(parent, frame) {
    const key = (parent + 1) * this.frameCount + frame;
    let node = this.ids.get(key);
    if (node === undefined) {
      this.ids.set(key, (node = this.parents.push(parent) - 1));
      this.frames.push(frame);
    }
    return node;
  }

  /** @param {[number, number][]} values node and value */
  finish(values) {
    const self = new Float64Array(this.parents.length);
    for (const [node, value] of values) self[node] += value;
    return treeOf(Int32Array.from(this.parents), this.frames, self);
  }
}

/** From where the time is spent to the callers. @param {Tree} tree @param {number} functionCount */
export function invert(tree, functionCount) {
  const builder = new TreeBuilder(2 * functionCount);
  /** @type {[number, number][]} */
  const values = [];
  tree.self.forEach((value, leaf) => {
    let node = -1;
    for (let at = value ? leaf : -1; at >= 0; at = tree.parents[at])
      node = builder.child(node, tree.frames[at]);
    if (value) values.push([node, value]);
  });
  return builder.finish(values);
}

/**
 * Adds each stack's value once to every key that `keyOf` gives for its nodes, so recursion counts once.
 * @param {Tree} tree @param {number} keyCount @param {(node: number) => number} keyOf negative for none
 */
export function sumOnce(tree, keyCount, keyOf) {
  const sums = new Float64Array(keyCount);
  const lastLeaf = new Int32Array(keyCount).fill(-1);
  tree.self.forEach((value, leaf) => {
    for (let at = value ? leaf : -1; at >= 0; at = tree.parents[at]) {
      const key = keyOf(at);
      if (key >= 0 && lastLeaf[key] !== leaf) {
        lastLeaf[key] = leaf;
        sums[key] += value;
      }
    }
  });
  return sums;
}

/** Most self first. @param {Tree} tree @param {number} functionCount */
export function functionRows(tree, functionCount) {
  const totals = sumOnce(tree, functionCount, (node) => tree.frames[node] >> 1);
  const rows = Array.from(totals, (total, id) => ({ id, self: 0, total }));
  tree.self.forEach((value, node) => (rows[tree.frames[node] >> 1].self += value));
  return rows.filter((row) => row.total).sort((a, b) => b.self - a.self || b.total - a.total);
}
