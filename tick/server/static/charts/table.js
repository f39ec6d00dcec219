// Rows as cards of labelled cells, which fit a phone however many columns there are.
import { element, firstOf } from "../dom.js";
import { prose } from "../figure.js";
import { icon } from "../icons.js";
import { chainTitle } from "../site.js";

function shown(cell, row, chain) {
  if (cell === null) return element("span.label", { role: "img", "aria-label": "Not given" }, "—");
  if (typeof cell === "boolean") return cell ? "Yes" : "No";
  if (typeof cell === "string") return cell === row.chain ? chainTitle(cell) : cell.replaceAll("_", " ");
  return prose([cell], row.chain ?? chain);
}

export function table({ columns, rows }, chain) {
  function card(row) {
    const lead = row.cells.findIndex((own) => own?.unit === "name");
    const cell = (own, index) => {
      if (index === lead) return null;
      const title = (columns[index].mixed && own?.label) || columns[index].title;
      return element("div", {}, element("dt", {}, title), element("dd", {}, shown(own, row, chain)));
    };
    const alarms = row.alarms.map((alarm) => element("p.bad", {}, icon("caution"), alarm));
    const heading = lead >= 0 && element("p.lead", {}, shown(row.cells[lead], row, chain));
    return element("li", {}, heading, alarms, element("dl.stats", {}, row.cells.map(cell)));
  }
  const list = element("ul.rows");
  return [list, firstOf(list, rows, card, 5)];
}
