// Talks to the server, which owns the page's state. The page shows it, and asks for changes.

import { toast } from "./dom.js";

const DISCONNECTED = "nextcut has stopped. Your choices are saved: start it again to go on.";

// The server runs for as long as any one tab is open.
const TAB = crypto.randomUUID();
// A longer press is a drag, or has opened a menu that takes its release.
const MAX_CLICK_MILLISECONDS = 1000;

export let state = null;
const listeners = new Set();
let queue = Promise.resolve();
// The promises of the actions that have no answer yet, and of the clicks that are under way.
const [actions, clicks] = [new Set(), new Set()];

addEventListener("pointerdown", () => keepWhilePending(clicks, endOfClick()), true);

/** Whether this is a review below the home page. One from an editor's menu stands alone. */
export const hasHome = /^\/[^/]+\/project\//.test(location.pathname);

/** Calls a listener after each change of the state. It returns a function that ends that. */
export function subscribe(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Returns a promise that resolves once the state makes `isTrue` true. */
export function until(isTrue) {
  return new Promise((resolve) => {
    const check = () => isTrue() && listeners.delete(check) && resolve();
    listeners.add(check);
    check();
  });
}

/** Like `fetch`, but throws the server's message if it refuses. */
export async function get(address, options) {
  const response = await fetch(address, options);
  if (response.ok) return response;
  const text = response.status === 400 ? (await response.json()).error : await response.text();
  throw new Error(text, { cause: response.status });
}

/** Sends values as JSON, and resolves to the JSON of the answer. */
export async function post(address, values) {
  return (await get(address, { method: "POST", body: JSON.stringify(values) })).json();
}

/** Calls one of the page's actions at once, and takes over the new state. */
export function act(name, values = {}) {
  return keepWhilePending(actions, post(`act/${name}`, values).then(setStateBetweenClicks));
}

/**
 * Runs a step after all earlier ones, so that each key acts on the result of the one before. An
 * error is shown as a toast.
 */
export function enqueue(step) {
  queue = queue.then(step).catch((error) => state.endMessage || toast(error.message));
  return queue;
}

/** Queues an action. */
export const send = (name, values) => enqueue(() => act(name, values));

/** Keeps the state up to date by long polling, until the page ends. */
export async function pollState() {
  addEventListener("pagehide", () => navigator.sendBeacon(`leave?tab=${TAB}`));
  for (let failures = 0; !state?.endMessage; ) {
    try {
      const polled = await (document.hidden ? inTurn(nextState) : nextState());
      // The poll may be the first to bring an action's result. If that were shown, the user could go
      // on from it, and what follows the answer would then undo their step.
      await Promise.allSettled(actions);
      await setStateBetweenClicks(polled);
      failures = 0;
    } catch (error) {
      if (!(error instanceof TypeError) || ++failures > 2) {
        const endMessage = error.cause === 404 ? error.message : DISCONNECTED;
        return setState({ ...state, version: Infinity, endMessage });
      }
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }
}

const nextState = async () => (await get(`state?after=${state?.version ?? -1}&tab=${TAB}`)).json();

/**
 * Polls once no other hidden tab does, or once this one is shown. A browser makes only six requests
 * to a server at a time, so the polls of forgotten tabs would hold up every click.
 */
function inTurn(poll) {
  const waiting = new AbortController();
  document.onvisibilitychange = () => waiting.abort();
  return navigator.locks
    .request("poll", { signal: waiting.signal }, poll)
    .catch((error) => (error.name === "AbortError" ? poll() : Promise.reject(error)));
}

function keepWhilePending(promises, promise) {
  const kept = promise.finally(() => promises.delete(kept));
  promises.add(kept);
  return kept;
}

const endOfClick = () =>
  new Promise((resolve) => {
    setTimeout(resolve, MAX_CLICK_MILLISECONDS);
    // The click itself comes after this event.
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
  });

/** A click is lost if its target is built again, or moves, between the press and the release. */
async function setStateBetweenClicks(newer) {
  while (clicks.size) await Promise.all(clicks);
  setState(newer);
}

function setState(newer) {
  if (state && newer.version <= state.version) return;
  state = newer;
  for (const listener of [...listeners]) {
    try {
      listener();
    } catch (error) {
      reportError(error);
    }
  }
}
