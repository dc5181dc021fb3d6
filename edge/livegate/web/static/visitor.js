import { poll, pollPicture } from "/shared.js";

const words = document.getElementById("words");
let shown = "";
let offline = "Out of service";

// Replaced texts can be longer than ours.
function fit() {
  for (let percent = 100; percent >= 20; percent -= 5) {
    words.style.fontSize = `${percent}%`;
    if (words.scrollHeight <= words.clientHeight && words.scrollWidth <= words.clientWidth) break;
  }
}

function show(prompt, text) {
  if (shown === prompt + text) return;
  shown = prompt + text;
  const [heading, ...rest] = text.split("\n");
  document.body.dataset.prompt = prompt;
  words.querySelector("h1").textContent = heading;
  words.querySelector("p").textContent = rest.join("\n");
  for (const icon of document.querySelectorAll("path")) icon.classList.toggle("shown", icon.id === prompt);
  fit();
}

async function update(response) {
  const state = await response.json();
  offline = state.offline;
  show(state.prompt, state.text);
}

addEventListener("resize", fit);
addEventListener("contextmenu", (event) => event.preventDefault());
poll("/prompt", 170, update, () => show("unavailable", offline));
pollPicture("/preview.jpg", 55, document.querySelector("canvas"));
