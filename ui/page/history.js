// The part of a workspace's history that has been fetched, page by page, from the newest on.

import { getTimeline } from "./api.js";

/** @import { Checkpoint } from "./types.js" */

export class History {
  /**
   * Newest first, without holes, so an index is also the number of checkpoints to skip.
   * @type {Checkpoint[]}
   */
  checkpoints = [];
  more = true;
  /**
   * Those fetched since the history last changed. Others may have been undone or pruned since.
   * @type {WeakSet<Checkpoint>}
   */
  #current = new WeakSet();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {string} search */
  constructor(search) {
    this.search = search;
  }

  /** Takes in what is new. */
  refresh() {
    return this.#inTurn(() => {
      this.#current = new WeakSet();
      return this.#fetch(0);
    });
  }

  /** Fetches the next older page. */
  extend() {
    return this.#inTurn(() => this.#fetch(this.checkpoints.length));
  }

  /**
   * Fetches the checkpoints from `newest` down to `oldest` again, if they may be out of date.
   * @param {number} newest
   * @param {number} oldest
   */
  freshen(newest, oldest) {
    return this.#inTurn(async () => {
      const stale = this.checkpoints.findIndex(
        (item) => item.number <= newest && item.number >= oldest && !this.#current.has(item),
      );
      if (stale >= 0) await this.#fetch(stale);
      return stale >= 0;
    });
  }

  /**
   * One fetch at a time, since each builds on the one before.
   * @template T
   * @param {() => Promise<T>} work
   */
  #inTurn(work) {
    const result = this.#queue.then(work, work);
    this.#queue = result;
    return result;
  }

  /** @param {number} skip */
  async #fetch(skip) {
    const { checkpoints: page, more } = await getTimeline({ skip, search: this.search });
    const newest = page[0]?.number ?? 0;
    const oldest = page.at(-1)?.number ?? 0;
    const connects = skip > 0 || this.checkpoints[0]?.number >= oldest;
    const newer = skip > 0 ? this.checkpoints.filter((item) => item.number > newest) : [];
    const older = more && connects ? this.checkpoints.filter((item) => item.number < oldest) : [];
    for (const item of page) this.#current.add(item);
    this.checkpoints = [...newer, ...page, ...older];
    if (!older.length) this.more = more;
  }
}
