import { poll, pollPicture } from "/shared.js";

const MARKS = { live: "✓", spoof: "✕", retry: "↻", error: "!" };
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

function showHealth(words, faults) {
  Object.assign(find("#health"), { textContent: words, className: faults.length ? "failing" : "" });
  find("#faults").replaceChildren(...faults.map((fault) => element("li", [fault])));
}

// Scores come oldest first, as [age in seconds, score]. One that was not a number is null.
function plot(stage, { scores, thresholds, spoof_below, span_s }) {
  const points = scores[stage].filter(([, score]) => score !== null);
  const height = (score) => `${100 * (1 - score)}%`;
  const verdict = (score) => (score >= thresholds[stage] ? "live" : score < spoof_below ? "spoof" : "retry");
  const dot = ([age_s, score]) =>
    setAttributes(document.createElementNS("http://www.w3.org/2000/svg", "circle"), {
      cx: `${100 * (1 - age_s / span_s)}%`,
      cy: height(score),
      class: verdict(score),
    });
  const [lastAge_s, last] = points.at(-1) ?? [];
  const stale = lastAge_s > 2;
  find(`#${stage} small`).textContent =
    `passes at ${thresholds[stage].toFixed(3)}` + (stale ? ` · ${Math.round(lastAge_s)} s ago` : "");
  find(`#${stage} b`).textContent = points.length ? `${MARKS[verdict(last)]} ${last.toFixed(3)}` : "–";
  find(`#${stage} b`).className = points.length && !stale ? verdict(last) : "stale";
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
  find("#pause").textContent = report.paused_s ? `no attempts for ${Math.ceil(report.paused_s)} s` : "";
  find("#span").textContent = `last ${report.span_s} s`;
  if (size_px) find("#boxes").setAttribute("viewBox", `0 0 ${size_px.join(" ")}`);
  find("#boxes path").setAttribute("d", boxes.map(([x, y, w, h]) => `M${x} ${y}h${w}v${h}h${-w}z`).join(""));
  for (const stage in report.thresholds) plot(stage, report);
  find("#stages").replaceChildren(
    ...report.stages.map(({ name, median_ms, max_ms, runs }) =>
      row([name, `${median_ms.toFixed(1)} ms`, `${max_ms.toFixed(1)} ms`, runs]),
    ),
  );
  find("#attempts").replaceChildren(
    ...report.attempts.map(({ time, verdict, words }) =>
      row([new Date(time).toLocaleTimeString(), `${MARKS[verdict]} ${verdict}`, words], verdict),
    ),
  );
}

function lose() {
  document.body.className = "offline";
  showHealth("✕ No connection", ["livegate does not answer. What is below is out of date."]);
}

poll("/installer/report", 400, update, lose);
pollPicture("/preview.jpg", 100, find("#preview"));
pollPicture("/installer/channels.jpg", 250, find("#channels"));
