// Children are appended as nodes or as text, so nothing from a chain or a user becomes markup.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function chip(label, onclick) {
  return element("button", { type: "button", className: "chip", onclick }, label);
}
