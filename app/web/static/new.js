// A server cannot fill in a file field. Sending the form from here keeps the chosen files at hand,
// so that a correction needs no second trip to the file picker.
const fileFields = () => [...document.querySelectorAll("#new [type=file]")];
let filesAreRead = false;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "new") return;
  if (form.ariaBusy) return event.preventDefault();
  if (filesAreRead && event.submitter?.value !== "read") {
    for (const field of fileFields()) field.value = "";
    return;
  }
  if (!fileFields().some((field) => field.files.length)) return;
  event.preventDefault();
  form.ariaBusy = "true";
  try {
    await send(form, event.submitter);
  } catch {
    say(form, "The file could not be sent. If it has changed, choose it again.");
  }
  form.ariaBusy = null;
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("#reading-cases")) filesAreRead = false;
  if (target.id === "dataset") document.getElementById("file").value = "";
});

async function send(form, button) {
  const held = new Map(fileFields().map((field) => [field.id, field.files]));
  const body = new FormData(form, button);
  const reply = await fetch(form.getAttribute("action"), { method: "POST", body });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!fresh.getElementById("new")) {
    const signedOut = "You have been signed out. Sign in from another tab, and try again.";
    return say(form, reply.redirected ? signedOut : fresh.querySelector("main p").textContent);
  }
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
  if (button?.value !== "discard") for (const field of fileFields()) field.files = held.get(field.id);
  filesAreRead = reply.ok;
  land(document.querySelector("[role=alert], [autofocus]"));
}

function say(form, message) {
  document.getElementById("unsent")?.remove();
  const note = Object.assign(document.createElement("p"), { id: "unsent", className: "error" });
  note.textContent = message;
  form.before(note);
  land(note);
}

function land(part) {
  part?.setAttribute("tabindex", "-1");
  part?.focus();
}
