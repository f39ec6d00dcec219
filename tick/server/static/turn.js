// A question and its answer on the page: asked now, or restored from the browser's memory.
import { AnswerView } from "./answer.js";
import { announce, button, element, fill } from "./dom.js";
import { apiKey, conversation } from "./memory.js";
import { Refused, ask, causeOf, request } from "./stream.js";
import { identity } from "./verdict.js";
import { watchButtons } from "./watch-list.js";
import { adopt, drop } from "./watches.js";

const WITHHELD = "Message removed: it may have held a secret.";
const NOT_KEPT = "Your last message";
const UNANSWERED = "This was not answered: it was stopped, or the page was closed or reloaded.";
const LONG_MESSAGE = 140;

// A long message is folded, so that the verdict below it stays on a phone's screen.
function question(message, standIn = WITHHELD) {
  const text = element("bdi", {}, message ?? standIn);
  const unfold = button("more", () => unfold.setAttribute("aria-expanded", !text.classList.toggle("folded")), "Whole message");
  const long = message?.length > LONG_MESSAGE || message?.split("\n").length > 3;
  text.classList.toggle("folded", long);
  unfold.setAttribute("aria-expanded", false);
  return element(`p.question.${message === null ? "withheld" : ""}`, {}, element("span.unseen", {}, "You: "), text, long && unfold);
}

export function receiptOf(answer) {
  return request(`v1/answers/${answer.id}`).then((response) => response.json());
}

// `retry` takes the turn and its node.
export function restored(turn, retry) {
  const { message, answer, time, open, hasCharts, shortened } = turn;
  const view = new AnswerView({ actions: watchButtons });
  const node = element("div.turn", {}, question(message, answer ? WITHHELD : NOT_KEPT), view.node);
  if (!answer) {
    view.fail(UNANSWERED, message && !shortened && (() => retry(turn, node)));
    return node;
  }
  view.finish(answer, time);
  const watcher = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    // Without its receipt, an answer still has its stamp, words and facts.
    const receipt = await receiptOf(answer).catch(() => null);
    if (receipt) view.charts(receipt.answer.visuals, { open });
  });
  if (hasCharts) watcher.observe(view.node);
  return node;
}

async function streamed(turn, view, stopped) {
  for await (const [name, json] of ask(turn, conversation.id(), apiKey.get(), stopped)) {
    // The page draws a result's charts, and has no use for its rows.
    if (name === "result") continue;
    const data = JSON.parse(json);
    if (name === "error") throw new Refused(data.error);
    if (name === "status") {
      view.status(data);
      turn.conversation = data.conversation_id ?? turn.conversation;
      // A tool runs only for a message that holds no secret.
      conversation.keep({ ...turn, message: view.ranTools ? turn.message : null });
    }
    if (name === "visual") view.charts([data]);
    if (name === "answer") return data;
  }
  throw new Error("The stream ended early.");
}

// Fills `node`, and resolves to the error if there was one. `turn` is { message, replyTo, time }.
export async function live(node, turn, stopped, retry) {
  const stamps = conversation.turns().flatMap((own) => own.answer?.stamps ?? []);
  const standing = new Map(stamps.map(({ subject, stamp }) => [identity(subject), stamp]));
  const view = new AnswerView({ standing, actions: watchButtons });
  const asked = question(turn.message);
  fill(node, asked, view.node);
  view.status({ text: "Sending", call: null, state: "running" });
  announce("Checking");
  conversation.keep({ time: turn.time, message: null, conversation: conversation.id() });
  try {
    // A watch's id is its key, so it is kept only in the list of watches.
    const { watches, ...answer } = await streamed({ ...turn, conversation: conversation.id() }, view, stopped);
    const done = { time: turn.time, message: answer.withheld ? null : turn.message, answer, open: view.ranTools };
    if (answer.withheld) asked.replaceWith(question(null));
    watches.forEach(adopt);
    answer.stopped_watches.forEach((id) => drop({ id }));
    view.finish(answer, done.time, done);
    if (answer.stored) conversation.keep(done);
    else conversation.end();
    announce([answer.stamp, answer.say].filter(Boolean).join(". "));
  } catch (error) {
    view.fail(stopped.aborted ? "Stopped." : causeOf(error), retry);
    // The server refused it before it became part of the conversation.
    if (error.status) conversation.drop(turn.time);
    return error;
  }
}
