import { poll, pollPicture } from "/shared.js";

// Each outcome's mark and colour. Screening cannot pass a face, so at best it sends one on.
const LOOKS = {
  unlocked: ["✓", "good"],
  live: ["✓", "good"],
  "sent on": ["→", "calm"],
  "kept out": ["⊘", "advice"],
  retry: ["↻", "advice"],
  pause: ["‖", "advice"],
  spoof: ["✕", "bad"],
  "lock-out": ["‖", "bad"],
  error: ["!", "bad"],
};
const find = (selector) => document.querySelector(selector);

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const row = (cells, className) => element("tr", cells.map((cell) => element("td", [cell])), className);

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Rows that are there already are left alone, so that text in them can be selected.
function keepRows(parent, items, make) {
  const keys = items.map((item) => JSON.stringify(item));
  for (const child of [...parent.children]) if (!keys.includes(child.dataset.key)) child.remove();
  keys.forEach((key, index) => {
    if (parent.children[index]?.dataset.key === key) return;
    parent.insertBefore(make(items[index]), parent.children[index] ?? null).dataset.key = key;
  });
}

function showHealth(words, faults) {
  Object.assign(find("#health"), { textContent: words, className: faults.length ? "failing" : "" });
  keepRows(find("#faults"), faults, (fault) => element("li", [fault]));
}

// Scores come oldest first, as [age in seconds, score]. One that was not a number is null.
function plot(stage, { scores, thresholds, spoof_below, span_s }) {
  const points = scores[stage].filter(([, score]) => score !== null);
  const height = (score) => `${100 * (1 - score)}%`;
  const passed = stage === "screening" ? "sent on" : "live";
  const look = (score) => LOOKS[score >= thresholds[stage] ? passed : score < spoof_below ? "spoof" : "retry"];
  const dot = ([age_s, score]) =>
    setAttributes(document.createElementNS("http://www.w3.org/2000/svg", "circle"), {
      cx: `${100 * (1 - age_s / span_s)}%`,
      cy: height(score),
      class: look(score)[1],
    });
  const [lastAge_s, last] = points.at(-1) ?? [];
  const stale = lastAge_s > 2;
  find(`#${stage} small`).textContent =
    `${stage === "screening" ? "sends a face on from" : "passes at"} ${thresholds[stage].toFixed(3)}` + (stale ? ` · ${Math.round(lastAge_s)} s ago` : "");
  find(`#${stage} b`).textContent = points.length ? `${look(last)[0]} ${last.toFixed(3)}` : "–";
  find(`#${stage} b`).className = points.length && !stale ? look(last)[1] : "stale";
  setAttributes(find(`#${stage} line`), { y1: height(thresholds[stage]), y2: height(thresholds[stage]) });
  find(`#${stage} g`).replaceChildren(...points.map(dot));
}

async function update(response) {
  const report = await response.json();
  const { size_px, boxes } = report;
  const faults = Object.entries(report.faults).map(([part, detail]) => `${part}: ${detail}`);
  document.body.className = "";
  showHealth(faults.length ? `✕ ${faults.length} ${faults.length > 1 ? "faults" : "fault"}` : "✓ Healthy", faults);
  find("#name").textContent = report.name;
  find("#facts").textContent = [
    `model ${report.model} on ${report.accelerator}`,
    `${report.fps.toFixed(1)} frames examined a second`,
    `prompt: ${report.prompt}`,
  ].join(" · ");
  find("#seen").textContent = size_px
    ? `${size_px.join(" × ")} · ${boxes.length ? `face ${boxes[0][2]} px` : "no face"}`
    : "no frames";
  find("#pause").textContent = report.paused_s ? `only clearly live faces for ${Math.ceil(report.paused_s)} s` : "";
  find("#span").textContent = `last ${report.span_s} s`;
  if (size_px) find("#boxes").setAttribute("viewBox", `0 0 ${size_px.join(" ")}`);
  find("#boxes path").setAttribute("d", boxes.map(([x, y, w, h]) => `M${x} ${y}h${w}v${h}h${-w}z`).join(""));
  for (const stage in report.thresholds) plot(stage, report);
  find("#stages").replaceChildren(
    ...report.stages.map(({ name, median_ms, max_ms, runs }) =>
      row([name, `${median_ms.toFixed(1)} ms`, `${max_ms.toFixed(1)} ms`, runs]),
    ),
  );
  keepRows(find("#attempts"), report.attempts, ({ time, outcome, words }) => {
    const [mark, tone] = LOOKS[outcome];
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
    return row([when, `${mark} ${outcome}`, words], tone);
  });
}

function lose(status) {
  document.body.className = "offline";
  if (status === 401 || status === 403) showHealth("✕ Signed out", ["The token has changed. Reload to sign in again."]);
  else showHealth("✕ No connection", ["livegate does not answer. What is below is out of date."]);
}

poll("/installer/report", 400, update, lose);
pollPicture("/preview.jpg", 100, find("#preview"));
pollPicture("/installer/channels.jpg", 250, find("#channels"));
