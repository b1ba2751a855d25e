// What a person has entered and not sent. It is kept for the tab under its form's id, which names the request.
// The browser's own memory is switched off, because it goes by a field's place on the page.
import { announce } from "./toast.js";

const PREFIX = `draft ${document.body.dataset.login} `;
const NO_LONGER = "The run has changed, so this can no longer be sent.";
const filled = new WeakSet();

const here = () => location.pathname + location.search;
const nameOf = (form) => `${PREFIX}${form.getAttribute("action")} ${form.id}`;
const fieldsOf = (form) => [...form.querySelectorAll("input:not([type=hidden]), textarea, select")];
const isTick = (field) => field.type === "radio" || field.type === "checkbox";
const formsIn = (node) => (node.matches?.("[data-draft]") ? [node] : [...(node.querySelectorAll?.("[data-draft]") ?? [])]);
const formOf = (draft) => formsIn(document).find((form) => nameOf(form) === draft.name);
const copyOf = (template) => document.getElementById(template).content.firstElementChild.cloneNode(true);

function isChanged(field) {
  if (isTick(field)) return field.checked !== field.defaultChecked;
  // Picking a phase is not yet a draft.
  if (field.type === "select-one") return field.hasAttribute("data-chosen") && Boolean(field.form.dataset.request);
  return field.value !== field.defaultValue;
}

export const holdsDraft = (node) => formsIn(node).some((form) => fieldsOf(form).some(isChanged));

function inWords(field) {
  if (isTick(field)) return field.labels[0].textContent.trim();
  const words = field.selectedOptions?.[0]?.text ?? field.value;
  return field.dataset.label ? `${field.dataset.label}: ${words}` : words;
}

export function remember(form) {
  if (!holdsDraft(form)) return sessionStorage.removeItem(nameOf(form));
  const entered = fieldsOf(form).filter((field) => (isTick(field) ? field.checked : field.value));
  const draft = {
    name: nameOf(form),
    request: form.dataset.request,
    about: form.dataset.draft,
    run: form.getAttribute("action"),
    page: here(),
    values: entered.map((field) => [field.name, field.value]),
    words: entered.map(inWords).join("\n"),
  };
  sessionStorage.setItem(draft.name, JSON.stringify(draft));
}

function stored() {
  const names = Object.keys(sessionStorage).filter((name) => name.startsWith(PREFIX));
  return names.sort().map((name) => JSON.parse(sessionStorage.getItem(name)));
}

const ofThisPage = () => stored().filter((draft) => draft.page === here() || draft.run === location.pathname || formOf(draft));

// The server keeps these on the page or, if they have ended, says how.
export const draftedRequests = () => ofThisPage().flatMap((draft) => draft.request ?? []).join(" ");

// Returns whether a draft is left without its form.
export function restore() {
  for (const draft of stored()) {
    const form = formOf(draft);
    if (!form || filled.has(form)) continue;
    const values = new URLSearchParams(draft.values);
    for (const field of fieldsOf(form)) {
      if (isTick(field)) field.checked = values.getAll(field.name).includes(field.value);
      else field.value = values.get(field.name) ?? "";
      if (field.type === "select-one") field.dataset.chosen = "";
    }
    form.closest("details")?.setAttribute("open", "");
  }
  formsIn(document).forEach((form) => filled.add(form));
  return !ofThisPage().every(formOf);
}

// A card for a draft whose request was gone before this page was opened.
function keptCard(draft) {
  const card = copyOf("kept-draft");
  card.id = draft.name;
  card.querySelector("h2").textContent = draft.about;
  card.querySelector("textarea").value = draft.words;
  document.getElementById("cards").prepend(card);
  return card;
}

function addNotice(draft, holder, ending) {
  const notice = copyOf("draft-notice");
  notice.querySelector("button").addEventListener("click", () => {
    sessionStorage.removeItem(draft.name);
    holder.closest("[data-gone]").remove();
  });
  holder.querySelectorAll("[data-local]").forEach((refusal) => refusal.remove());
  holder.querySelectorAll("button").forEach((button) => (button.disabled = true));
  holder.append(notice);
  notice.querySelector("span").innerHTML = ending;
  // The card may be far off the screen.
  if (!holder.matches("[aria-busy]")) announce(`Your draft was not sent. ${ending}`);
}

// After an update: each draft that can no longer be sent says why.
export function explainEndings(fresh) {
  const endings = [...fresh.querySelectorAll("#endings > p")];
  for (const draft of ofThisPage()) {
    const form = formOf(draft);
    if (form) document.getElementById(draft.name)?.remove();
    if (form && !form.closest("[data-gone]")) {
      form.querySelector(".ended")?.remove();
      continue;
    }
    const holder = form ?? document.getElementById(draft.name) ?? keptCard(draft);
    const ending = endings.find((each) => each.dataset.request === draft.request)?.innerHTML ?? NO_LONGER;
    if (!holder.querySelector(".ended")) addNotice(draft, holder, ending);
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("select")) target.dataset.chosen = "";
  if (target.form?.matches("[data-draft]")) remember(target.form);
});
document.getElementById("sign-out").addEventListener("submit", () => sessionStorage.clear());
