// Forms are sent from here and not by the browser, so that a refusal leaves all that was typed and chosen in place.

// Gives the reply. Throws an Error whose message is for the manager, and whose cause is the status.
export async function ask(path, { method = "GET", body } = {}) {
  const headers = { "X-Requested-With": "fetch" };
  if (method !== "GET") headers["X-CSRFToken"] = (await ask("/csrf-token")).token;
  const response = await fetch(path, { method, body, headers }).catch(() => {
    throw new Error("The door does not answer. Check your connection, and try again.");
  });
  const reply = await response.json().catch(() => ({ error: "Something went wrong. Please tell your installer." }));
  if (reply.error) throw new Error(reply.error, { cause: response.status });
  return reply;
}

export function showError(note, error) {
  note.textContent = error.message;
  if (error.cause === 401) {
    const link = { href: "/sign-in", target: "_blank", textContent: "Sign in again in a new tab" };
    note.append(" ", Object.assign(document.createElement("a"), link), ", then come back. Nothing here is lost.");
  }
  note.hidden = false;
  note.scrollIntoView({ block: "center" });
}

for (const form of document.querySelectorAll("form[data-send]")) {
  const note = form.querySelector(":scope > .error");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = event.submitter;
    const label = button.textContent;
    Object.assign(button, { disabled: true, textContent: "Saving…" });
    note.hidden = true;
    try {
      location.assign((await ask(location.pathname, { method: "POST", body: new FormData(form) })).next);
    } catch (error) {
      showError(note, error);
    }
    Object.assign(button, { disabled: false, textContent: label });
  });
}
