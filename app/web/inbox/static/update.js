// Brings the page in line with a newer rendering, and leaves alone whatever the person is doing.
// An element with `data-local` is not in the server's rendering.
import { holdsDraft } from "./drafts.js";

// A tap already on its way must not land on a request that has only just come under the finger.
const TIME_TO_NOTICE = 1000;
const OWN_ATTRIBUTES = new Set(["open", "style", "aria-busy", "aria-disabled", "aria-invalid", "aria-describedby", "data-chosen"]);

const isLocal = (node) => node.hasAttribute?.("data-local");

function retire(node) {
  if (holdsDraft(node)) node.dataset.gone = "";
  else node.remove();
}

function holdBack(button) {
  button.setAttribute("aria-disabled", "true");
  setTimeout(() => button.removeAttribute("aria-disabled"), TIME_TO_NOTICE);
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !OWN_ATTRIBUTES.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !OWN_ATTRIBUTES.has(name)) old.setAttribute(name, value);
  }
  // A list that is in use must keep meaning what the person saw.
  const inUse = old.matches("select[data-chosen], select:focus, details[open] select");
  if (!inUse && !old.matches("textarea")) morphChildren(old, fresh);
}

// Buttons and fields pair up only with their like, so that Steer never turns into Clear under a finger.
function kindOf(node) {
  return [node.nodeName, node.getAttribute?.("id"), node.getAttribute?.(node.nodeName === "BUTTON" ? "value" : "name")].join();
}

function morphChildren(parent, freshParent) {
  const unused = new Map();
  for (const node of parent.childNodes) {
    if (!isLocal(node)) (unused.get(kindOf(node)) ?? unused.set(kindOf(node), []).get(kindOf(node))).push(node);
  }
  const nodes = [...freshParent.childNodes].map((fresh) => {
    const old = unused.get(kindOf(fresh))?.shift();
    if (old) morph(old, fresh);
    return old ?? fresh;
  });
  for (const left of unused.values()) left.forEach(retire);
  arrange(parent, nodes);
}

// Moving an element blurs and rewinds it, so text gives way to elements, and everything to what has the focus.
function arrange(parent, nodes) {
  const follows = (node, other) => other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
  const focused = nodes.find((node) => node.contains(document.activeElement));
  let previous = null;
  let beforeFocus = Boolean(focused);
  for (const node of nodes) {
    if (node === focused) beforeFocus = false;
    const present = node.parentNode === parent && node.nodeType === Node.ELEMENT_NODE;
    const inOrder = present && (!previous || follows(node, previous)) && !(beforeFocus && follows(node, focused));
    if (!inOrder && node !== (previous ? previous.nextSibling : parent.firstChild)) {
      if (previous) previous.after(node);
      else parent.prepend(node);
    }
    previous = node;
  }
}

function landmarks(main) {
  const inView = (element) => element.getBoundingClientRect().bottom > 0 && element.getBoundingClientRect().top < innerHeight;
  const focused = main.contains(document.activeElement) && document.activeElement !== main ? [document.activeElement] : [];
  const parts = scrollY ? [...main.querySelectorAll(".card, .control, li[id]")] : [];
  return [...focused, ...parts].filter(inView).map((element) => [element, element.getBoundingClientRect().top]);
}

function buttonPlaces(main) {
  const buttons = [...main.querySelectorAll("#cards button")];
  return new Map(buttons.map((button) => [button, button.getBoundingClientRect().top]));
}

// `finish` makes the script's own changes, before the reader's place is put back.
export function update(fresh, finish) {
  const main = document.getElementById("main");
  const places = landmarks(main);
  const focused = document.activeElement;
  const before = buttonPlaces(main);
  document.title = fresh.title;
  morphChildren(main, fresh.getElementById("main"));
  morph(document.getElementById("sign-out"), fresh.getElementById("sign-out"));
  finish();
  const [element, top] = places.find(([each]) => each.isConnected) ?? [];
  if (element) scrollBy(0, element.getBoundingClientRect().top - top);
  for (const [button, place] of buttonPlaces(main)) {
    if (!before.has(button) || Math.abs(place - before.get(button)) > button.offsetHeight / 2) holdBack(button);
  }
  if (!focused.isConnected) main.focus({ preventScroll: true });
}
