// A question and its answer on the page: asked now, or restored from the browser's memory.
import { AnswerView } from "./answer.js";
import { announce, element, fill } from "./dom.js";
import { apiKey, conversation } from "./memory.js";
import { Refused, ask, causeOf, request } from "./stream.js";
import { identity } from "./verdict.js";

const WITHHELD = "Message removed: it may have held a secret.";

function question(message) {
  return element(`p.question.${message === null ? "withheld" : ""}`, {}, element("span.unseen", {}, "You: "), element("bdi", {}, message ?? WITHHELD));
}

export function restored({ message, answer, time, open, hasCharts }) {
  const view = new AnswerView();
  view.finish(answer, time);
  const watcher = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    // Without its receipt, an answer still has its stamp, words and facts.
    const receipt = await request(`v1/answers/${answer.id}`).then((response) => response.json()).catch(() => null);
    if (receipt) view.charts(receipt.answer.visuals, { open });
  });
  if (hasCharts) watcher.observe(view.node);
  return element("div.turn", {}, question(message), view.node);
}

async function streamed(message, view, stopped) {
  for await (const [name, json] of ask(message, conversation.id(), apiKey.get(), stopped)) {
    // The page draws a result's charts, and has no use for its rows.
    if (name === "result") continue;
    const data = JSON.parse(json);
    if (name === "error") throw new Refused(data.error);
    if (name === "status") view.status(data);
    if (name === "visual") view.charts([data]);
    if (name === "answer") return data;
  }
  throw new Error("The stream ended early.");
}

// Fills `node`, and resolves to the refusal's code if there was one. Nothing is stored before the
// answer says that the message held no secret.
export async function live(node, message, stopped, retry) {
  const stamps = conversation.turns().flatMap((turn) => turn.answer.stamps);
  const view = new AnswerView(new Map(stamps.map(({ subject, stamp }) => [identity(subject), stamp])));
  const asked = question(message);
  fill(node, asked, view.node);
  view.status({ text: "Sending", call: null, state: "running" });
  announce("Checking");
  try {
    const answer = await streamed(message, view, stopped);
    const turn = { message: answer.withheld ? null : message, answer, time: new Date().toISOString(), open: view.ranTools };
    asked.replaceWith(question(turn.message));
    view.finish(answer, turn.time, turn);
    conversation.add(turn);
    announce([answer.stamp, answer.say].filter(Boolean).join(". "));
  } catch (error) {
    view.fail(stopped.aborted ? "Stopped." : causeOf(error), retry);
    return error.code;
  }
}
