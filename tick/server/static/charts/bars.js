import { capitalized, element, firstOf } from "../dom.js";
import { figure, prose } from "../figure.js";
import { chainTitle } from "../site.js";

export function bars(chart, chain) {
  function row(bar) {
    const own = bar.chain ?? chain;
    const tags = [own !== chain && chainTitle(own), ...bar.tags.map(capitalized)].filter(Boolean);
    const name = element("span", {}, prose([bar.name], own), tags.map((tag) => element("span.tag", {}, tag)));
    const details = bar.details.map((detail) => element("span", {}, `${detail.label} `, figure(detail, own)));
    return element(
      "li",
      {},
      element("p.named", {}, name, bar.value ? figure(bar.value, own) : element("span.label", {}, "Not known")),
      element("div.track", {}, element(`div.${bar.negative ? "negative" : ""}`, { style: { width: `${100 * bar.length}%` } })),
      details.length > 0 && element("p.details", {}, details),
    );
  }
  function group(own) {
    const list = element("ul.bars");
    return element("div", {}, element("p.label", {}, own.title), list, firstOf(list, own.bars, row));
  }
  return element("div.bar-groups", {}, chart.groups.map(group));
}
