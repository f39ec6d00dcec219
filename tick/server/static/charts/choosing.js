// Makes a chart's marks one stop for the Tab key; the arrow keys, a click or a tap choose one.
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Enter: 0, " ": 0 };

export function choosable(marks, onChoice) {
  function choose(index) {
    marks.forEach((mark, own) => {
      mark.setAttribute("tabindex", own === index ? 0 : -1);
      mark.setAttribute("aria-pressed", own === index);
    });
    onChoice(index);
  }
  marks.forEach((mark, index) => {
    mark.setAttribute("role", "button");
    mark.setAttribute("tabindex", index ? -1 : 0);
    mark.addEventListener("click", () => choose(index));
    mark.addEventListener("keydown", (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      const next = (index + STEPS[event.key] + marks.length) % marks.length;
      choose(next);
      marks[next].focus();
    });
  });
  return choose;
}
