// This browser's watches: starting and stopping them, and receiving their alerts.
import { apiKey, slot } from "./memory.js";
import { ROOT } from "./site.js";
import { request } from "./stream.js";
import { identity } from "./verdict.js";

const RETRY_MILLISECONDS = 10_000;
// Each is the server's Watch, with `unread` alerts counted, and `gone` once the server has lost it.
const kept = slot("localStorage", "watches");
const events = new EventTarget();
let listening;

export const watches = () => kept.get() ?? [];
export const hasEnded = (watch) => watch.gone || watch.alerts.at(-1)?.kind === "expired";
export const watchOf = (subject) => watches().find((own) => !hasEnded(own) && identity(own.subject) === identity(subject));
export const onChange = (react) => events.addEventListener("change", react);
export const onAlert = (react) => events.addEventListener("alert", (event) => react(event.detail));

function changed() {
  listen();
  events.dispatchEvent(new Event("change"));
}

function keep(next) {
  kept.set(next.length > 0 ? next : null);
  changed();
}

function update(id, fields) {
  keep(watches().map((own) => (own.id === id ? { ...own, ...fields } : own)));
}

export function markRead() {
  if (watches().some((own) => own.unread)) keep(watches().map((own) => ({ ...own, unread: 0 })));
}

// Takes a watch that the server has started. It replaces an older one of its subject.
export function adopt(watch) {
  const older = watchOf(watch.subject);
  keep([...watches(), { ...watch, unread: 0 }]);
  if (older) end(older).then(() => (older.alerts.length > 0 ? update(older.id, { gone: true }) : drop(older)), () => {});
}

export async function start({ address, chain }) {
  const key = apiKey.get();
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const response = await request("tick/watches", { method: "POST", headers, body: JSON.stringify({ address, chain }) });
  adopt(await response.json());
}

export async function stop(watch) {
  await end(watch);
  drop(watch);
}

function end(watch) {
  return request(`v1/watches/${watch.id}`, { method: "DELETE" }).catch((error) => error.code === "unknown_watch" || Promise.reject(error));
}

export function drop(watch) {
  keep(watches().filter((own) => own.id !== watch.id));
}

// Resolves to whether the server answered.
export async function refresh({ id }) {
  try {
    const { alerts, ...fields } = await (await request(`v1/watches/${id}`)).json();
    alerts.forEach(receive);
    update(id, fields);
    return true;
  } catch (error) {
    if (error.code === "unknown_watch") update(id, { gone: true });
    return false;
  }
}

function receive(alert) {
  const watch = watches().find((own) => own.id === alert.watch);
  if (!watch || watch.alerts.some((own) => own.id === alert.id)) return;
  update(watch.id, { stamp: alert.stamp, alerts: [...watch.alerts, alert], unread: watch.unread + 1 });
  events.dispatchEvent(new CustomEvent("alert", { detail: alert }));
}

function listen() {
  const ids = watches().filter((own) => !hasEnded(own)).map((own) => own.id).join();
  if (ids === listening?.ids) return;
  listening?.stop.abort();
  listening = { ids, stop: new AbortController() };
  const { signal } = listening.stop;
  if (!ids) return;
  // One tab listens for all, as a browser opens only six connections to a host. Locks need TLS.
  if (navigator.locks) navigator.locks.request(`tick.watches ${ROOT}`, { signal }, () => stream(ids, signal)).catch(() => {});
  else stream(ids, signal);
}

async function stream(ids, signal) {
  while (!signal.aborted) {
    const source = new EventSource(`${ROOT}v1/watches/${ids}`);
    source.addEventListener("alert", (event) => receive(JSON.parse(event.data)));
    await new Promise((resolve) => {
      signal.onabort = resolve;
      // It connects again by itself, except after a refusal.
      source.addEventListener("error", () => {
        if (source.readyState !== EventSource.CLOSED) return;
        ids.split(",").forEach((id) => refresh({ id }));
        setTimeout(resolve, RETRY_MILLISECONDS);
      });
    });
    source.close();
  }
}

kept.onChangeElsewhere(changed);
listen();
