/**
 * One network, live. The server trains while the socket is open and `playing`, and sends a frame
 * only when asked for the next: a slow page skips frames, and never falls behind.
 */
import { address, api, awaitServer, delay } from "../api.js";
import { toast } from "../messages.js";
import { inWords } from "../wording.js";
import { decode } from "./decode.js";

/** @import {Frame, Pace, View} from "./types.js" */

/** The server closes with this plus an HTTP status when trying again would not help. */
const REFUSED = 4000;
const RETRY_MS = 300;
const QUIET_RETRIES = 4;

const STILL_AFTER_MS = 1500;

/** @param {string} detail led by a field's path */
const refusalInWords = (detail) => inWords(detail, detail.split(": ")[0]).message;

let movedAt = -Infinity;

/** Whether some network on this page is playing. */
export const isInMotion = () => performance.now() - movedAt < STILL_AFTER_MS;

export class Live {
  id = "";
  playing = false;
  /** @type {number | null} The past step on show, or null for the newest. */
  at = null;
  /** @type {Pace} */
  pace = { epochs: 30 };
  /** @type {Frame | null} The frame drawn last. */
  frame = null;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Frame | null} */
  #undrawn = null;
  /** @type {Promise<void> | null} */
  #forking = null;
  #moment = {};
  #toward = 0;
  #toldOf = "";
  #events = new EventTarget();

  /** @param {View} [view] what frames should hold, besides the step and the scores */
  constructor(view = {}) {
    this.view = view;
  }

  /**
   * "frame": there is a new picture. "moment": it is of other weights or settings than the last.
   * "state": `id`, `at`, `playing` or `pace` changed. "gone": the network was deleted.
   * @param {"frame" | "moment" | "state" | "gone"} name
   * @param {(frame: Frame) => void} listener
   */
  on(name, listener) {
    this.#events.addEventListener(name, () => listener(/** @type {Frame} */ (this.frame)));
    return this;
  }

  /**
   * Shows a network in place of the last one.
   * @param {string} id
   * @param {{at?: number | null, playing?: boolean}} [options]
   */
  open(id, { at = null, playing = false } = {}) {
    this.close();
    Object.assign(this, { id, at, playing });
    this.#connect();
    this.#emit("state");
    return this;
  }

  /**
   * Builds a network and shows it. It joins the list of runs only once it is trained.
   * @param {object} spec
   * @param {{keepPlaying?: boolean}} [options] play it if the one that it replaces is playing by then
   */
  async create(spec, { keepPlaying = false } = {}) {
    const summary = await api.post("networks", spec, { query: { draft: true } });
    this.open(summary.id, { playing: keepPlaying && this.playing });
    return summary;
  }

  close() {
    this.#socket?.close();
    this.#socket = this.#undrawn = null;
    this.playing = false;
  }

  /** Call this before changing the network. If the past is on show, it goes on in a fork. */
  async leavePast() {
    if (this.at === null) return;
    this.#forking ??= this.#fork(this.at).finally(() => (this.#forking = null));
    await this.#forking;
  }

  async play() {
    await this.leavePast();
    this.#change({ playing: true });
  }

  pause() {
    this.#change({ playing: false });
  }

  /** @param {{steps: number} | {epochs: number}} amount */
  async step(amount) {
    if (this.playing) this.pause();
    await this.leavePast();
    await api.post(`networks/${this.id}/step`, amount, { query: { summary: false } });
    this.refresh();
  }

  /**
   * @param {number | null} at
   * @param {number} [toward] if that step cannot be shown: −1 for one before it, 1 for one after
   */
  seek(at, toward = 0) {
    this.#toward = toward;
    this.#change({ at, playing: false });
  }

  /** @param {Pace} pace */
  setPace(pace) {
    this.#change({ pace });
  }

  /** @param {View} changes */
  setView(changes) {
    this.view = { ...this.view, ...changes };
    this.refresh();
  }

  /** Starts again from the first weights, before any edit, with the settings now on show. */
  async reset() {
    await this.create(await this.fullSpec());
  }

  /** Starts again from other random weights. The run is kept. */
  async reseed() {
    const spec = await this.fullSpec();
    await this.create({ ...spec, parameters: null, seed: (spec.seed + 1) >>> 0 });
  }

  /** The spec on show, with the inline data and given parameters that frames leave out. */
  async fullSpec() {
    return (await api.get(`networks/${this.id}`, { at: this.at })).spec;
  }

  /** Gets a frame now. Changes made over REST show by themselves, but a little later. */
  refresh() {
    const { playing, pace, at, view } = this;
    this.#send({ playing, pace, at, view });
  }

  /** @param {number} at */
  async #fork(at) {
    if (at === this.frame?.latest_step) return this.seek(null);
    const { id } = await api.post(`networks/${this.id}/fork`, { at }, { query: { draft: true } });
    this.open(id);
  }

  /** @param {Partial<Pick<Live, "playing" | "at" | "pace">>} changes */
  #change(changes) {
    Object.assign(this, changes);
    this.refresh();
    this.#emit("state");
  }

  /** @param {string} name */
  #emit(name) {
    this.#events.dispatchEvent(new Event(name));
  }

  /** @param {unknown} message */
  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** @param {number} [failures] in a row, while the server was answering other requests */
  #connect(failures = 0) {
    const socket = new WebSocket(
      address(`api/networks/${encodeURIComponent(this.id)}/live`).href.replace("http", "ws"),
    );
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      failures = 0;
      this.refresh();
    };
    let frame = /** @type {Frame} */ ({});
    socket.onmessage = ({ data }) => {
      if (socket !== this.#socket) return;
      const { stopped, ...changes } = decode(data);
      if (stopped) this.#stopped(stopped);
      if (!this.#undrawn) requestAnimationFrame(() => this.#draw());
      this.#undrawn = frame = { ...frame, ...changes };
    };
    socket.onclose = async ({ code, reason }) => {
      if (socket !== this.#socket) return;
      if (code >= REFUSED) return this.#refused(code - REFUSED, reason);
      await awaitServer();
      if (failures >= QUIET_RETRIES) {
        toast("The live connection is refused. A proxy in between must allow WebSockets.", "bad");
      }
      await delay(RETRY_MS * Math.min(10, 1 + failures));
      if (socket === this.#socket) this.#connect(failures + 1);
    };
  }

  #draw() {
    if (!this.#undrawn) return;
    [this.frame, this.#undrawn] = [this.#undrawn, null];
    // Asked for first, so that the server makes the next frame while this one is painted.
    this.#send("next");
    if (this.playing) movedAt = performance.now();
    if (this.at !== null && this.at > this.frame.latest_step) this.seek(null);
    if (this.frame.nearest) return this.#snap(this.frame, this.frame.nearest);
    this.#emit("frame");
    if (this.frame.moment === this.#moment) return;
    this.#moment = this.frame.moment;
    this.#emit("moment");
  }

  /**
   * Moves out of a stretch of the past that this machine cannot reproduce.
   * @param {Frame} frame
   * @param {number[]} nearest the steps at its two ends
   */
  #snap(frame, [before, after]) {
    if (this.at === null || this.at <= before || this.at >= after) return;
    const step = [before, frame.step, after][1 + this.#toward];
    this.seek(step < frame.latest_step ? step : null);
    if (this.#toldOf === this.id) return;
    this.#toldOf = this.id;
    toast(
      "This run was trained on another processor or with another release, and some of its " +
        "steps cannot be reproduced here. The timeline stops at those that can.",
    );
  }

  /** @param {string} why "diverged", or a refusal in words */
  #stopped(why) {
    this.pause();
    if (why !== "diverged") toast(refusalInWords(why), "bad");
  }

  /**
   * @param {number} status
   * @param {string} reason
   */
  #refused(status, reason) {
    this.pause();
    if (status === 404) this.#emit("gone");
    else toast(refusalInWords(reason), "bad");
  }
}
