// Live updates, sending forms in place, and times on the reader's clock. Every page also works without it.
import { local, update } from "./update.js";

const POLL_EVERY = 3000;
const PATIENCE = 30000;
const connection = document.getElementById("connection");
const toast = document.getElementById("toast");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always", style: "narrow" });
let etag, timer, toastTimer, newest = 0;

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
  return fetch(url, { ...options, headers: { ...headers, "Steersman-Script": "1" }, signal: AbortSignal.timeout(PATIENCE) });
}

// The server's message is HTML, in which it has escaped everyone's text.
async function explanation(response) {
  const { message, sign_in: signIn } = await response.json();
  if (!signIn) return message;
  const link = Object.assign(document.createElement("a"), { href: signIn, target: "_blank", textContent: "Sign in again" });
  return `${message} ${link.outerHTML}`;
}

async function refresh() {
  const turn = ++newest;
  clearTimeout(timer);
  let trouble = "";
  try {
    const response = await ask(location.href, { headers: etag ? { "If-None-Match": etag } : {} });
    if (response.ok) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (turn !== newest) return;
      showTimes(fresh);
      update(fresh);
      etag = response.headers.get("ETag");
    } else if (response.status !== 304) {
      trouble = await explanation(response);
    }
  } catch {
    trouble = "Steersman cannot be reached, so this page may be out of date.";
  }
  if (turn !== newest) return;
  if (connection.dataset.said !== trouble) connection.innerHTML = connection.dataset.said = trouble;
  showTimes(document);
  timer = setTimeout(() => document.hidden || refresh(), POLL_EVERY);
}

function announce(html) {
  toast.innerHTML = html;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 3000 + 60 * toast.textContent.length);
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const typed = form.querySelector("textarea")?.value;
  let accepted = false;
  let said;
  form.setAttribute("aria-busy", "true");
  form.querySelector("[data-local]")?.remove();
  try {
    const response = await ask(form.getAttribute("action"), { method: "POST", body });
    said = await explanation(response);
    accepted = response.ok;
  } catch {
    said = "No answer came, so this may not have been stored. Look at the run before you try again.";
  }
  if (accepted) {
    const typedSince = form.querySelector("textarea")?.value !== typed;
    if (!typedSince && body.get("do") !== "unsteer") form.reset();
    for (const list of form.querySelectorAll("[data-chosen]")) delete list.dataset.chosen;
    const control = form.closest("details");
    control?.querySelector("summary").focus();
    control?.removeAttribute("open");
    announce(said);
  } else {
    const note = form.appendChild(local("banner bad", said));
    note.scrollIntoView({ block: "nearest" });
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
document.addEventListener("change", ({ target }) => target.matches("select") && target.setAttribute("data-chosen", ""));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
showTimes(document);
timer = setTimeout(refresh, POLL_EVERY);
