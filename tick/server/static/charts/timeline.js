import { capitalized, element, fill, shape } from "../dom.js";
import { figure } from "../figure.js";
import { choosable } from "./choosing.js";

const HEIGHT = 170;
const MARGIN = 10;
const FEWEST_SLOTS = 10;
const VERBS = { launch: "launched the token", buy: "bought", sell: "sold" };

export function timeline({ moments }, chain) {
  const tallest = (action) => Math.max(0, ...moments.filter((own) => own.action === action).map((own) => own.height));
  const scale = (HEIGHT - 2 * MARGIN) / (tallest("buy") + tallest("sell"));
  const axis = MARGIN + tallest("buy") * scale;
  const slots = Math.max(moments.length, FEWEST_SLOTS);
  const across = (amount) => `${(100 * amount) / slots}%`;

  function mark(own, index) {
    const height = Math.max(2, own.height * scale);
    const y = own.action === "sell" ? axis : axis - height;
    const label = [own.role, own.address.display, VERBS[own.action], own.share?.display, own.time.display];
    return shape(
      `g.trade.${own.action}.${own.insider ? "insider" : ""}`,
      { "aria-label": label.filter(Boolean).join(" ") },
      shape("rect.slot", { x: across(index), width: across(1), height: HEIGHT }),
      own.action === "launch"
        ? shape("circle", { cx: across(index + 0.5), cy: axis, r: 5 })
        : shape("rect.bar", { x: across(index + 0.15), y, width: across(0.7), height, rx: 2 }),
    );
  }

  const chosen = element("p.chosen", { "aria-live": "polite" });
  function describe(index) {
    const { role, address, action, share, time, in_launch_block } = moments[index];
    const what = [` ${VERBS[action]}`, share && [" ", figure(share, chain), " of supply"]];
    const when = [" at ", figure(time, chain), share && in_launch_block && ", in the launch block", "."];
    fill(chosen, figure(address, chain), element("span.tag", {}, capitalized(role)), what, when);
  }

  const marks = moments.map(mark);
  choosable(marks, describe)(moments.findIndex((own) => own.height === 1));
  const opening = moments.filter((own) => own.in_launch_block).length;
  const key = (name, words) => element("li", {}, element(`span.swatch.${name}`), words);
  return [
    element("p.label", {}, "Buys point up, sales point down"),
    shape(
      "svg.trades",
      { height: HEIGHT, role: "group", "aria-label": "Trades in order. The arrow keys move between them." },
      shape("rect.opening", { width: across(opening), height: HEIGHT, rx: 6 }),
      shape("line.axis", { x2: "100%", y1: axis, y2: axis }),
      marks,
    ),
    element("p.ends", {}, figure(moments[0].time, chain), figure(moments.at(-1).time, chain)),
    element("ul.legend", {}, key("insider", "Dev or linked"), key("", "Other early buyer"), opening > 0 && key("opening", "Launch block")),
    chosen,
  ];
}
