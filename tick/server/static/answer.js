import { chip, element } from "./dom.js";

const STAMP_TONES = { FLAGGED: "high", WASH: "high", CAREFUL: "caution", "LOOKS OK": "clear", PASSED: "clear" };
const OUTCOMES = {
  high: "High risk",
  caution: "Caution",
  info: "Note",
  clear: "Clear",
  unknown: "Not checked",
  not_applicable: "Does not apply",
};

function stamp(name) {
  return name && element("p", { className: `stamp ${STAMP_TONES[name] ?? "unknown"}` }, name);
}

function figure({ text, label, value, bad, source }) {
  const where = [source.upstream, source.block && `block ${source.block}`, source.time];
  const title = `${label}: ${value}\n${where.filter(Boolean).join(", ")}`;
  return element("bdi", { className: bad ? "figure bad" : "figure", title }, text);
}

function factRows(facts) {
  const rows = facts.map(({ k, v, bad }) =>
    element("div", { className: bad ? "bad" : "" }, element("dt", {}, k), element("dd", {}, bad && "⚠ ", v)),
  );
  return rows.length && element("dl", { className: "facts" }, ...rows);
}

function checkList({ checks, subject }) {
  const rows = checks.map((check) => {
    const outcome = check.severity ?? check.status;
    const label = element("span", { className: `outcome ${outcome}` }, OUTCOMES[outcome]);
    return element("li", {}, label, element("span", {}, check.summary));
  });
  const title = element("summary", {}, "All checks", subject.chain && ` on ${subject.chain}`);
  const address = subject.address && element("code", {}, subject.address);
  return rows.length && element("details", {}, title, address, element("ul", {}, ...rows));
}

export function preview(result) {
  return [stamp(result.stamp), element("p", { className: "say" }, result.headline.text)].filter(Boolean);
}

export function finished(answer, results, onFollow) {
  const words = answer.segments.map((part) => (part.type === "figure" ? figure(part) : part.text));
  const chips = answer.follow.map((question) => chip(question, () => onFollow(question)));
  const receipt = { href: `v1/answers/${answer.id}`, target: "_blank", className: "receipt" };
  return [
    stamp(answer.stamp),
    element("p", { className: "say" }, ...words),
    factRows(answer.facts),
    ...results.map(checkList),
    chips.length && element("div", { className: "chips" }, ...chips),
    answer.segments.some((part) => part.call) && element("a", receipt, "Receipt"),
  ].filter(Boolean);
}
