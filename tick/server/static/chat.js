import { finished, preview } from "./answer.js";
import { chip, element } from "./dom.js";
import { Refused, ask } from "./stream.js";

const form = document.querySelector("#ask");
const input = document.querySelector("#message");
const log = document.querySelector("#log");
let conversationId;

async function stream(message, card) {
  const status = element("p", { className: "status" }, "Sending");
  const results = new Map();
  card.replaceChildren(status);
  for await (const [name, data] of ask(message, conversationId)) {
    if (name === "error") throw new Refused(data.error);
    if (name === "status") status.textContent = data.text;
    if (name === "result") {
      results.set([data.tool, data.subject.chain, data.subject.address].join(), data);
      card.replaceChildren(...[...results.values()].flatMap(preview), status);
    }
    if (name === "answer") {
      conversationId = data.conversation_id;
      card.replaceChildren(...finished(data, [...results.values()], send));
      return;
    }
  }
  throw new Error("The stream ended early.");
}

async function send(message) {
  const button = form.querySelector("button");
  if (button.disabled) return;
  button.disabled = true;
  const question = element("p", { className: "question" }, message);
  const card = element("article", { className: "answer" });
  log.append(question, card);
  question.scrollIntoView();
  try {
    await stream(message, card);
  } catch (error) {
    if (error.code === "unknown_conversation") conversationId = undefined;
    const cause = error instanceof Refused ? error.message : "The connection dropped before the answer came.";
    card.replaceChildren(element("p", { className: "say" }, cause), chip("Try again", () => send(message)));
  } finally {
    button.disabled = false;
    question.scrollIntoView();
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const message = input.value.trim();
  input.value = "";
  if (message) send(message);
});

const { demo, suggestions } = await (await fetch("tick/setup")).json();
document.querySelector("#demo").hidden = !demo;
document.querySelector("#suggestions").append(...suggestions.map(({ label, message }) => chip(label, () => send(message))));
