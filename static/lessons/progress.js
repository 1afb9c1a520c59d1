/** Which goals this browser has seen met. */
import { address } from "../shared/api.js";

/** @param {string} name */
const key = (name) => `goals of ${name} at ${address("").pathname}`;

/**
 * @param {string} name of a lesson
 * @returns {number[]} positions among its goals
 */
export const goalsMet = (name) => JSON.parse(localStorage.getItem(key(name)) ?? "[]");

/** @type {(name: string, goal: number) => void} */
export function noteGoal(name, goal) {
  localStorage.setItem(key(name), JSON.stringify([...new Set([...goalsMet(name), goal])]));
}

/** @param {import("./types.js").Entry} lesson */
export const isDone = ({ name, goals }) => goals > 0 && goalsMet(name).length >= goals;

/** @param {import("./types.js").Entry[]} lessons */
export function forget(lessons) {
  for (const { name } of lessons) localStorage.removeItem(key(name));
}
