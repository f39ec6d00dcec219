// What the browser keeps: the conversation until it is ended, and an API key until the tab closes.
import { ROOT } from "./site.js";

const MOST_TURNS = 20;

// Storage throws when it is full, or in a frame where the browser blocks it. The page then
// remembers only until it is closed.
function slot(area, name) {
  const key = `tick.${name} ${ROOT}`;
  let value = null;
  function load() {
    try {
      value = JSON.parse(window[area].getItem(key));
    } catch {}
  }
  load();
  return {
    get: () => value,
    set(next) {
      value = next;
      try {
        if (next === null) window[area].removeItem(key);
        else window[area].setItem(key, JSON.stringify(next));
      } catch {}
    },
    onChangeElsewhere(react) {
      addEventListener("storage", (event) => {
        if (event.key !== key && event.key !== null) return;
        load();
        react();
      });
    },
  };
}

export const apiKey = slot("sessionStorage", "key");
const kept = slot("localStorage", "turns");

export const conversation = {
  turns: () => kept.get() ?? [],
  id: () => kept.get()?.at(-1)?.answer.conversation_id,
  // Charts are large, and the receipt has them.
  add(turn) {
    const light = { ...turn, hasCharts: turn.answer.visuals.length > 0, answer: { ...turn.answer, visuals: [] } };
    const own = this.id() === turn.answer.conversation_id ? this.turns() : [];
    kept.set([...own, light].slice(-MOST_TURNS));
  },
  end: () => kept.set(null),
  onChangeElsewhere: kept.onChangeElsewhere,
};
