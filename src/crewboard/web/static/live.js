// The page's one WebSocket. It resumes from the last event it saw, so a reconnect misses nothing.

import { url } from "./api.js";

const listeners = [];
const healthListeners = [];
let cursor = document.body.dataset.lastEvent;
let failures = 0;

/**
 * Call `callback(events)` when the board changes, and with no events after connecting.
 * A lone change is passed on at once. While a callback's promise is pending, and for a rest after it that grows
 * as a burst goes on, events gather for one later call. A hidden tab gathers until it is shown.
 * Returns a function that asks for a call.
 */
export function onChange(callback) {
  let gathered = null;
  let busy = false;

  async function drain() {
    if (busy) return;
    busy = true;
    for (let rest = 20; gathered && !document.hidden; rest = Math.min(rest * 2, 400)) {
      const events = gathered;
      gathered = null;
      try {
        await callback(events);
      } catch (error) {
        console.warn(error);
      }
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    busy = false;
  }

  function offer(events = []) {
    gathered = (gathered ?? []).concat(events).slice(-10000);
    drain();
  }

  listeners.push(offer);
  document.addEventListener("visibilitychange", drain);
  return () => offer();
}

/** Call `callback(health)` with each report of the dispatcher's health, and with null when the server is lost. */
export function onHealth(callback) {
  healthListeners.push(callback);
}

function connect() {
  const socket = new WebSocket(location.origin.replace(/^http/, "ws") + url("/ws", { after: cursor }));
  // A page's cursor is read after its content, so one look on connecting covers what fell between them.
  socket.onopen = () => {
    failures = 0;
    for (const listener of listeners) listener([]);
  };
  socket.onmessage = ({ data }) => {
    const { last, events, health } = JSON.parse(data);
    cursor = last;
    if (health) for (const listener of healthListeners) listener(health);
    if (events.length) for (const listener of listeners) listener(events);
  };
  socket.onclose = () => {
    for (const listener of healthListeners) listener(null);
    setTimeout(connect, Math.min(250 * 2 ** failures++, 3000));
  };
}

// By then every module of the page has run, and has had its chance to listen.
if (document.readyState === "complete") connect();
else addEventListener("load", connect);
