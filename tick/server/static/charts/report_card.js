import { element } from "../dom.js";
import { labelled, prose, stats } from "../figure.js";
import { outcome } from "../outcomes.js";

export function reportCard(card, chain) {
  const row = (check) =>
    element(
      "details.check",
      { "data-check": check.id },
      element("summary", {}, element("span", {}, check.title), outcome(check.outcome)),
      element("p", {}, prose(check.sentence, chain), check.possible && element("span.tag", {}, "Possible, not proven")),
    );
  const section = ({ title, checks }) =>
    element("div.section", {}, card.sections.length > 1 && element("p.label", {}, title), checks.map(row));
  return [element("div.sections", {}, card.sections.map(section)), stats(labelled(card.stats), chain)];
}
