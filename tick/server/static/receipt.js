// One answer, with each call that it rests on.
import { AnswerView } from "./answer.js";
import { copyButton } from "./actions.js";
import { element, fill, link } from "./dom.js";
import { labelled, stats } from "./figure.js";
import { icon } from "./icons.js";
import { ROOT, moment } from "./site.js";
import { causeOf, request } from "./stream.js";

const path = `v1/answers/${location.pathname.split("/").at(-1)}`;
// A large calculation is millions of characters, which take a browser seconds to lay out.
const MOST_CHARACTERS = 200_000;

// Drawn when opened, since a result can be long.
function folded(title, draw) {
  const summary = element("summary", {}, title);
  const node = element("details.fold", {}, summary);
  node.addEventListener("toggle", () => node.append(element("div", {}, draw())), { once: true });
  return node;
}

function asJson(result) {
  const json = JSON.stringify(result, null, 2);
  return [
    copyButton("Copy", json),
    json.length > MOST_CHARACTERS && element("p.caption", {}, "Only the start is shown. Copy gives all of it."),
    element("pre", { tabindex: 0 }, json.slice(0, MOST_CHARACTERS)),
  ];
}

function callCard({ id, tool, arguments: given, milliseconds, result }) {
  const row = (term, text) => element("div", {}, element("dt", {}, term), element("dd", {}, text));
  const figures = labelled(Object.values(result.figures));
  return element(
    "section.call",
    {},
    element("h3", {}, `${id} · ${tool}`),
    element("code", {}, JSON.stringify(given)),
    element("p", {}, result.headline.text),
    element("dl.facts", {}, result.stamp && row("Stamp", result.stamp), row("Read at", moment(result.as_of)), row("Took", `${milliseconds.toLocaleString()} ms`)),
    element("p.caption", {}, result.method),
    figures.length > 0 && folded("Every figure", () => stats(figures, result.subject.chain)),
    folded("The result as JSON", () => asJson(result)),
  );
}

function page({ asked_at, answer, calls }) {
  const view = new AnswerView();
  view.finish(answer, asked_at);
  const author = answer.narrator === "model" ? "Code wrote the stamp and the headline, and checked a model's other words." : "Code wrote all of it.";
  return [
    element("p.label", {}, `A record from ${moment(asked_at)}. Things may have changed since. ${author}`),
    view.node,
    element("h2", {}, "Calls"),
    calls.length > 0 ? calls.map(callCard) : element("p", {}, "This answer called no tool."),
    element("div.actions", {}, link(ROOT + path, icon("out"), "This receipt as JSON")),
  ];
}

function failure(error) {
  const gone = "There is no such receipt. It may have expired, or its conversation was deleted.";
  return element("p.notice", { role: "alert" }, error.code === "unknown_answer" ? gone : causeOf(error));
}

fill(document.querySelector("#receipt"), await request(path).then((response) => response.json()).then(page, failure));
