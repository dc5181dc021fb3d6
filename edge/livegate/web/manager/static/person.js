import { ask, showError } from "/static/forms.js";

const find = (selector) => document.querySelector(selector);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const { photos, ticket, badge } = find("#person").elements;
const faceError = find("#face-error");

// Photos add up, since a phone's camera gives one at a time, and a poor one can be taken out alone.
let chosen = [];

function chip(label, drop) {
  const item = make("li");
  item.append(make("span", { textContent: label }));
  item.append(make("button", { type: "button", textContent: "×", ariaLabel: `Take out ${label}`, onclick: drop }));
  return item;
}

function choose(files) {
  const transfer = new DataTransfer();
  for (const file of (chosen = files)) transfer.items.add(file);
  photos.files = transfer.files;
  const chips = chosen.map((file) => chip(file.name, () => choose(chosen.filter((other) => other !== file))));
  if (ticket.value) chips.push(chip("Face from the door's camera", () => useTicket("")));
  find("#chosen").replaceChildren(...chips);
}

function useTicket(value) {
  ticket.value = value;
  choose(chosen);
}

photos.oncancel = () => choose(chosen);
photos.onchange = () => {
  const { maxPhotos, maxBytes } = photos.dataset;
  const files = [...new Set([...chosen, ...photos.files])];
  const fits = files.length <= maxPhotos && files.reduce((sum, file) => sum + file.size, 0) < maxBytes;
  faceError.hidden = true;
  if (!fits) showError(faceError, new Error(`Choose up to ${maxPhotos} photos, of ${maxBytes / 1e6} MB in all.`));
  choose(fits ? files : chosen);
};

async function awaitFace() {
  const endMs = Date.now() + 1000 * (await ask("/camera", { method: "POST" })).wait_s;
  find("#waiting").hidden = false;
  while (Date.now() < endMs) {
    await new Promise((resume) => setTimeout(resume, 400));
    const seen = await ask("/camera");
    if (seen.ticket) return seen;
  }
  throw new Error("The camera saw no live face. Check the light at the door, and try again.");
}

async function useCamera() {
  faceError.hidden = find("#seen").hidden = find("#use-camera").disabled = true;
  try {
    const seen = await awaitFace();
    find(".portraits").replaceChildren(...seen.photos.map((src) => make("img", { src, alt: "The face at the door" })));
    find("#seen").hidden = false;
    find("#right-person").onclick = () => {
      find("#seen").hidden = true;
      if (seen.badge !== null) badge.value = seen.badge;
      useTicket(seen.ticket);
    };
  } catch (error) {
    showError(faceError, error);
  }
  find("#waiting").hidden = true;
  find("#use-camera").disabled = false;
}

find("#use-camera").onclick = find("#wrong-person").onclick = useCamera;

let rows = find("#hours").querySelectorAll("fieldset").length;
find("#more-hours").onclick = () => {
  const row = find("#hours fieldset").cloneNode(true);
  row.elements.row.value = ++rows;
  for (const day of row.querySelectorAll(".days input")) Object.assign(day, { name: `days-${rows}`, checked: false });
  find("#more-hours").before(row);
};
find("#hours").onclick = ({ target }) => void target.closest(".drop")?.closest("fieldset").remove();

find("#ask-remove")?.addEventListener("click", () => find("dialog").showModal());
