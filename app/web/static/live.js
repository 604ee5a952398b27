// Keeps the parts marked data-live up to date in place, so that focus, ticks and typing stay.
const BUSY_MS = 2000;
const IDLE_MS = 5000;
const TIMEOUT_MS = 20000;
const main = document.querySelector("main");
const notice = Object.assign(document.createElement("p"), { className: "verdict fail notice" });
notice.setAttribute("role", "alert");
let heardAt = new Date();

// Makes `old` like `fresh`. No node is moved, since that would take the focus from it.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const left = [...old.childNodes];
  for (const next of [...fresh.childNodes]) {
    const candidates = next.id ? left : left.slice(0, 1);
    const at = candidates.findIndex((one) => one.id === next.id && one.nodeName === next.nodeName);
    if (at < 0) {
      old.insertBefore(next, left[0] ?? null);
    } else {
      left.splice(0, at).forEach(drop);
      patch(left.shift(), next);
    }
  }
  left.forEach(drop);
}

// A row that is ticked or has the focus stays, without a state that may no longer be true.
function drop(node) {
  const isHeld = node.nodeName === "TR" && node.querySelector(":checked, :focus");
  const state = isHeld && node.querySelector(".state");
  if (state) state.textContent = "No longer on this page";
  else node.remove();
}

function warn(message) {
  main.classList.add("stale");
  if (notice.textContent !== message) notice.textContent = message;
  if (!notice.isConnected) main.prepend(notice);
}

async function update() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (reply.redirected) return location.reload();
  const whole = document.querySelector("[data-live=page]");
  if (reply.status === 404 && whole) {
    whole.remove();
    return warn("This run has been deleted.");
  }
  if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next) patch(part, next);
    else if (part === whole) return location.reload();
  }
  heardAt = new Date();
  main.classList.remove("stale");
  notice.remove();
}

async function refresh() {
  const began = performance.now();
  try {
    if (!document.hidden) await update();
    // A page that is slow to make is asked for less often.
    schedule(Math.min(3 * (performance.now() - began), TIMEOUT_MS));
  } catch {
    const time = heardAt.toISOString().slice(11, 16);
    warn(`The service is not answering. This page is as it was at ${time} UTC, and keeps trying.`);
    schedule();
  }
}

function schedule(leastMs = 0) {
  const pause = document.querySelector("[data-live] .active") ? BUSY_MS : IDLE_MS;
  if (document.querySelector("[data-live]")) setTimeout(refresh, Math.max(pause, leastMs));
}

// A form marked data-once is not sent again by the second click of two.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-once] button")) event.preventDefault();
});

schedule();
