import { poll, pollPicture } from "/shared.js";

const words = document.getElementById("words");
let shown = "";
let offline = "Out of service";

// Replaced texts and names can be longer than ours. A long word is broken before it gets too small to read.
function fit() {
  for (let percent = 100; percent >= 20; percent -= 5) {
    words.style.fontSize = `${percent}%`;
    words.classList.toggle("breaking", percent <= 70);
    if (words.scrollHeight <= words.clientHeight && words.scrollWidth <= words.clientWidth) break;
  }
}

// Each line takes its direction from its own letters.
const line = (tag, textContent) => Object.assign(document.createElement(tag), { textContent, dir: "auto" });

function show(prompt, text, name = null) {
  if (shown === prompt + text + name) return;
  shown = prompt + text + name;
  const [heading, ...rest] = text.split("\n");
  document.body.dataset.prompt = prompt;
  words.replaceChildren(line("h1", heading), ...(name ? [line("h2", name)] : []), ...rest.map((each) => line("p", each)));
  for (const icon of document.querySelectorAll("path")) icon.classList.toggle("shown", icon.id === prompt);
  fit();
}

async function update(response) {
  const state = await response.json();
  offline = state.offline;
  show(state.prompt, state.text, state.name);
}

addEventListener("resize", fit);
addEventListener("contextmenu", (event) => event.preventDefault());
poll("/prompt", 170, update, () => show("unavailable", offline));
pollPicture("/preview.jpg", 55, document.querySelector("canvas"));
