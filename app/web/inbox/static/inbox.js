// Live updates, sending forms in place, and times on the reader's clock. Every page also works without it.
import { draftedRequests, explainEndings, remember, restore } from "./drafts.js";
import { announce } from "./toast.js";
import { update } from "./update.js";

const POLL_EVERY = 3000;
const TIMEOUT = 30000;
const connection = document.getElementById("connection");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always", style: "narrow" });
let etag, timer, newest = 0;

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, each]) => Math.abs(seconds) >= each) ?? [];
  if (!unit) return seconds > 5 ? "in under a minute" : "just now";
  return relative.format(Math.round(seconds / size), unit);
}

function showTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
    const text = time.dataset.style === "clock" ? date.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit" }) : ago(date);
    if (time.textContent !== text) time.textContent = text;
    time.title = date.toLocaleString();
  }
}

function ask(url, { headers, ...options }) {
  return fetch(url, { ...options, headers: { ...headers, "Steersman-Script": "1" }, signal: AbortSignal.timeout(TIMEOUT) });
}

// The server's message is HTML, in which it has escaped everyone's text.
function explanation({ message, sign_in: signIn }) {
  if (!signIn) return message;
  const link = Object.assign(document.createElement("a"), { href: signIn, target: "_blank", textContent: "Sign in again" });
  return `${message} ${link.outerHTML}`;
}

async function refresh() {
  const turn = ++newest;
  clearTimeout(timer);
  let trouble = "";
  try {
    const drafted = draftedRequests();
    const response = await ask(location.href, { headers: { "Steersman-Drafts": drafted, ...(etag && { "If-None-Match": etag }) } });
    if (response.ok) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (turn !== newest) return;
      if (drafted !== draftedRequests()) return refresh();
      showTimes(fresh);
      update(fresh, () => {
        restore();
        explainEndings(fresh);
      });
      etag = response.headers.get("ETag");
    } else if (response.status !== 304) {
      trouble = explanation(await response.json());
    }
  } catch {
    trouble = "Steersman cannot be reached, so this page may be out of date.";
  }
  if (turn !== newest) return;
  if (connection.dataset.said !== trouble) connection.innerHTML = connection.dataset.said = trouble;
  showTimes(document);
  timer = setTimeout(() => document.hidden || refresh(), POLL_EVERY);
}

function clearRefusal(form) {
  form.querySelector(".refusal")?.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

function showRefusal(form, html, fieldName) {
  const note = Object.assign(document.createElement("p"), { id: `why-${form.id}`, className: "banner bad refusal", innerHTML: html });
  note.dataset.local = "";
  note.setAttribute("role", "alert");
  const field = fieldName && form.querySelector(`[name="${fieldName}"]:not(button)`);
  if (field) {
    field.setAttribute("aria-invalid", "true");
    field.setAttribute("aria-describedby", note.id);
    (field.closest("fieldset") ?? field.closest("label")).after(note);
    field.focus({ preventScroll: true });
  } else {
    form.append(note);
  }
  note.scrollIntoView({ block: "nearest" });
}

// A stop is accepted even while GitHub is down, when the page itself cannot be had again.
function showStanding(html) {
  const pill = document.getElementById("standing");
  if (!pill) return;
  pill.outerHTML = html;
  document.title = document.title.replace(/^[^:]*/, document.getElementById("standing").textContent);
  document.getElementById("form-pause")?.remove();
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const typed = form.querySelector("textarea")?.value;
  let accepted = false;
  let answer;
  form.setAttribute("aria-busy", "true");
  clearRefusal(form);
  try {
    const response = await ask(form.getAttribute("action"), { method: "POST", body });
    answer = await response.json();
    accepted = response.ok;
  } catch {
    answer = { message: "No answer came, so this may not have been stored. Look at the run before you try again." };
  }
  const said = explanation(answer);
  if (accepted) {
    const typedSince = form.querySelector("textarea")?.value !== typed;
    if (!typedSince && body.get("do") !== "unsteer") form.reset();
    for (const list of form.querySelectorAll("[data-chosen]")) delete list.dataset.chosen;
    remember(form);
    const control = form.closest("details");
    control?.querySelector("summary").focus();
    control?.removeAttribute("open");
    if (answer.standing) showStanding(answer.standing);
    announce(said);
  } else if (!form.closest("[data-gone]")) {
    showRefusal(form, said, answer.field);
  }
  etag = null;
  await refresh();
  form.removeAttribute("aria-busy");
  // The request has gone, and the reason with it.
  if (!accepted && !form.isConnected) announce(said);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-acts]")) return;
  event.preventDefault();
  if (!form.matches("[aria-busy]") && !event.submitter?.matches("[aria-disabled]")) send(form, event.submitter);
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
// A page that Back brings out of memory knows nothing of what was typed or sent since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
showTimes(document);
timer = setTimeout(refresh, restore() ? 0 : POLL_EVERY);
