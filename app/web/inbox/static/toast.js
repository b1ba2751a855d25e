// A short message at the foot of the screen. It takes every tap that is aimed at it, since a button may lie beneath.

// As long as it takes to fade. A tap that was on its way, or a second one, still lands on it.
const FADING = 700;
const toast = document.getElementById("toast");
let timer;

function dismiss() {
  clearTimeout(timer);
  toast.classList.add("fading");
  timer = setTimeout(() => toast.replaceChildren(), FADING);
}

export function announce(html) {
  clearTimeout(timer);
  toast.classList.remove("fading");
  toast.innerHTML = html;
  timer = setTimeout(dismiss, 3000 + 60 * toast.textContent.length);
}

toast.addEventListener("click", dismiss);
