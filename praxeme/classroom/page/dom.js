// Element builders. Strings only ever become text nodes, so user input cannot become markup.

export const getElement = (id) => document.getElementById(id);

/** Replace the children of `element`, omitting those that are false, null or empty. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function initializeElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}

/** Create an HTML element, by the hyperscript convention. Function attributes are event listeners. */
export const h = (tag, attributes = {}, ...children) =>
  initializeElement(document.createElement(tag), attributes, children);

export const createSvgElement = (tag, attributes = {}, ...children) =>
  initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Isolate `text`, so that a right-to-left script does not reorder the text around it. */
export const renderWord = (text) => h("bdi", {}, text);

export const renderNote = (...children) => h("span", { class: "note" }, children);

export const renderTag = (name, value) => h("span", { class: "tag" }, h("small", {}, name), " ", value);

export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Create a labelled <select> from [value, text] pairs. */
export function renderSelect(label, name, options, selectedValue) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === selectedValue ? "" : null }, text));
  return h("label", {}, label, h("select", { name }, items));
}

/** Focus `element`, except on a touch screen, where the keyboard would cover the clip. */
export function focusUnlessTouch(element) {
  if (matchMedia("(hover: hover)").matches) element?.focus({ preventScroll: true });
}

/** Wrap `listener` so that its error message is displayed in `alertElement`. */
export function reportErrors(listener, alertElement = getElement("alert")) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    alertElement.textContent = "";
    try {
      await listener(event);
    } catch (error) {
      alertElement.textContent = error.message;
    }
  };
}
