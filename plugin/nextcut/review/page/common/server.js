// Talks to the server, which owns the page's state. The page shows it, and asks for changes.

import { toast } from "./dom.js";

const DISCONNECTED = "nextcut has stopped. Your choices are saved: start it again to go on.";

export let state = null;
const listeners = new Set();
let queue = Promise.resolve();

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
  throw new Error(response.status === 400 ? (await response.json()).error : await response.text());
}

/** Sends values as JSON, and resolves to the JSON of the answer. */
export async function post(address, values) {
  return (await get(address, { method: "POST", body: JSON.stringify(values) })).json();
}

/** Calls one of the page's actions at once, and takes over the new state. */
export async function act(name, values = {}) {
  setState(await post(`act/${name}`, values));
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
  addEventListener("pagehide", () => navigator.sendBeacon("leave"));
  for (let failures = 0; !state?.endMessage; ) {
    try {
      setState(await (await get(`state?after=${state?.version ?? -1}`)).json());
      failures = 0;
    } catch (error) {
      if (!(error instanceof TypeError) || ++failures > 2) {
        return setState({ ...state, version: Infinity, endMessage: DISCONNECTED });
      }
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }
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
