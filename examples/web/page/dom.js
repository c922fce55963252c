// Text enters the page only as text nodes and attribute values, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A number from the library, in the library's own spelling. */
function figure({ value, text }) {
  return element("data", { value }, text);
}

function showNotes(list, notes) {
  list.replaceChildren(...notes.map((note) => element("li", {}, `Note: ${note}`)));
}
