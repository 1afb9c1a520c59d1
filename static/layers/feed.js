/** Answers about a live network, fetched only while something that shows them is in sight. */
import { api, delay, newestOnly } from "../shared/api.js";
import { attempt } from "../shared/messages.js";

/** @import {Live} from "../shared/live/live.js" */
/** @import {Frame} from "../shared/live/types.js" */

/** While training, a feed rests this many times as long as its answer took. */
const REST_RATIO = 5;
const LONGEST_REST_MS = 4000;

/** @template Answer */
export class Feed {
  /** @type {Set<Element>} */
  #inSight = new Set();
  /** @type {((answer: Answer, frame: Frame) => void)[]} */
  #listeners = [];
  /** @type {[Answer, Frame] | null} */
  #last = null;
  #stale = true;

  /**
   * @param {Live} live
   * @param {string} path under the network's address
   * @param {{query?: (frame: Frame) => import("../shared/api.js").Query, restMs?: number,
   *   error?: HTMLElement, follows?: "moment" | "train"}} [options] it asks again when the part
   *   of the frames that it follows is new
   */
  constructor(live, path, { query, restMs = 250, error, follows = "moment" } = {}) {
    this.load = newestOnly(async () => {
      const { frame, at } = live;
      if (!this.#stale || !this.#inSight.size || frame?.id !== live.id) return;
      this.#stale = false;
      const start = performance.now();
      const ask = () => api.get(`networks/${frame.id}/${path}`, { at, ...query?.(frame) });
      const answer = await attempt(ask, error);
      const took = performance.now() - start;
      if (answer && frame.id === live.id) {
        this.#last = [answer, frame];
        for (const listener of this.#listeners) listener(answer, frame);
      }
      if (live.playing) await delay(Math.min(LONGEST_REST_MS, Math.max(restMs, REST_RATIO * took)));
    });
    let seen = {};
    live.on("frame", (frame) => {
      if (frame[follows] !== seen) this.refresh();
      seen = frame[follows];
    });
  }

  refresh() {
    this.#stale = true;
    this.load();
  }

  /**
   * @param {Element} element where the answers are shown
   * @param {(answer: Answer, frame: Frame) => void} listener
   */
  show(element, listener) {
    this.#listeners.push(listener);
    if (this.#last) listener(...this.#last);
    new IntersectionObserver((entries) => {
      if (entries[entries.length - 1].isIntersecting) this.#inSight.add(element);
      else this.#inSight.delete(element);
      this.load();
    }).observe(element);
  }
}
