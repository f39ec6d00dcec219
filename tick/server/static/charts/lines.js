import { element, shape } from "../dom.js";
import { figure, prose, stats } from "../figure.js";

const DASHES = ["none", "8 5", "2 5", "12 4 2 4", "16 8"];

// The dashes tell lines apart where colour cannot.
function stroke(index, points) {
  const turn = index % DASHES.length;
  return shape(`polyline.line.colour${turn}`, { points, "stroke-dasharray": DASHES[turn] });
}

export function lines(chart, chain) {
  const drawn = chart.lines.map((line, index) => stroke(index, line.points.map(([x, y]) => [x, 1 - y]).join(" ")));
  const key = (line, index) =>
    element(
      "li",
      {},
      shape("svg.sample", { viewBox: "0 0 32 8", "aria-hidden": "true" }, stroke(index, "0,4 32,4")),
      element("span", {}, prose([line.name], chain)),
      figure(line.last, chain),
    );
  return [
    shape(
      "svg.plot",
      { viewBox: "0 -0.04 1 1.08", preserveAspectRatio: "none", role: "img", "aria-label": chart.caption },
      shape("line.zero", { x2: 1, y1: 1 - chart.zero, y2: 1 - chart.zero }),
      drawn,
    ),
    element("ul.series", {}, chart.lines.map(key)),
    stats(chart.marks, chain),
  ];
}
