import { announce, button, element, fill } from "./dom.js";
import { apiKey, conversation } from "./memory.js";
import { askTick, setup } from "./site.js";
import { request } from "./stream.js";
import { live, restored } from "./turn.js";

const find = (id) => document.getElementById(id);
const [input, log] = ["message", "log"].map(find);
let running;

function refresh() {
  const started = log.childElementCount > 0;
  find("welcome").hidden = started;
  find("new").hidden = !started;
  find("delete").hidden = !conversation.id();
  find("send").textContent = running ? "Stop" : "Ask";
}

function restore() {
  fill(log, conversation.turns().map(restored));
  refresh();
  log.lastElementChild?.scrollIntoView();
}

// Resolves to whether the dialog's form was submitted.
function accepted(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

async function askForKey() {
  find("key-refused").hidden = !apiKey.get();
  apiKey.set(null);
  if (await accepted(find("key-dialog"))) apiKey.set(find("key").value.trim());
  find("key").value = "";
  return apiKey.get();
}

// A new question stops the one before it.
async function send(message, node = element("div.turn")) {
  running?.abort();
  const own = (running = new AbortController());
  log.append(node);
  refresh();
  const answering = live(node, message, own.signal, () => send(message, node));
  node.scrollIntoView();
  if (document.activeElement === document.body) find("send").focus({ preventScroll: true });
  const refusal = await answering;
  if (running !== own) return;
  running = null;
  refresh();
  if (refusal === "unauthorized" && (await askForKey())) send(message, node);
  if (refusal === "unknown_conversation") {
    conversation.end();
    fill(log, element("p.notice", {}, "The earlier conversation is no longer on the server, so this is a new one."));
    send(message, node);
  }
}

function startOver() {
  running?.abort();
  conversation.end();
  restore();
  input.focus();
}

async function deleteConversation() {
  if (!(await accepted(find("delete-dialog")))) return;
  running?.abort();
  const failure = await request(`v1/conversations/${conversation.id()}`, { method: "DELETE" }).then(() => null, (error) => error);
  if (failure && failure.code !== "unknown_conversation") {
    log.append(element("p.notice", { role: "alert" }, "The conversation was not deleted. Try again."));
    return log.lastElementChild.scrollIntoView();
  }
  startOver();
  announce("The conversation was deleted.");
}

function submit() {
  const message = input.value.trim();
  if (!message) return input.focus();
  input.value = "";
  // On a phone the keyboard would cover the answer.
  if (matchMedia("(pointer: coarse)").matches) input.blur();
  send(message);
}

find("send").addEventListener("click", () => (running ? running.abort() : submit()));
input.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submit();
});
document.addEventListener("ask", (event) => send(event.detail));
find("new").addEventListener("click", startOver);
find("delete").addEventListener("click", deleteConversation);
for (const cancel of document.querySelectorAll("dialog .cancel")) {
  cancel.addEventListener("click", () => cancel.closest("dialog").close());
}
conversation.onChangeElsewhere(() => running || restore());

fill(find("suggestions"), setup.suggestions.map(({ label, message }) => button("chip", () => askTick(message), label)));
const readable = Object.values(setup.chains).filter((chain) => chain.readable);
fill(find("chains"), readable.length > 0 && `Reads ${new Intl.ListFormat("en").format(readable.map((chain) => chain.title))}.`);
find("send").disabled = false;
restore();
