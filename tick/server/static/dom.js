// Children are appended as nodes or as text, so nothing from a chain or a user becomes markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

// A name is a tag and its classes, as in "p.note".
function made(namespace, name, attributes, children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElementNS(namespace, tag);
  if (classes.length) node.classList.add(...classes.filter(Boolean));
  return filled(node, attributes, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function element(name, attributes = {}, ...children) {
  return made("http://www.w3.org/1999/xhtml", name, attributes, children);
}

export function shape(name, attributes = {}, ...children) {
  return made("http://www.w3.org/2000/svg", name, attributes, children);
}

export function button(classes, click, ...children) {
  return element(`button.${classes}`, { type: "button", click }, children);
}

export function link(href, ...children) {
  return element("a.action", { href, target: "_blank", rel: "noopener noreferrer" }, children);
}

export function announce(text) {
  document.querySelector("#announcer").textContent = text;
}

export function capitalized(text) {
  return text[0].toUpperCase() + text.slice(1);
}

// Fills `list` with its first few items. Returns the button that adds the rest, if there are any.
export function firstOf(list, items, draw, few = 6) {
  fill(list, items.slice(0, few).map(draw));
  const more = button("more", showRest, "Show more");
  function showRest() {
    list.append(...items.slice(few).map(draw));
    list.children[few].tabIndex = -1;
    list.children[few].focus({ preventScroll: true });
    more.remove();
  }
  return items.length > few && more;
}
