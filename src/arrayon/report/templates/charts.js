"use strict";

// The buttons are named one by one, since Plotly's own choice includes one that uploads the chart.
const config = { responsive: true, displaylogo: false, scrollZoom: false, showSendToCloud: false };
const flatButtons = [["zoom2d", "pan2d", "resetScale2d"]];
const solidButtons = [["zoom3d", "tableRotation", "resetCameraDefault3d"]];
const narrow = matchMedia("screen and (max-width: 640px)");
const drawing = new Map();
const marks = new Map(); // by chart: what gives its shapes for the view that is showing

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function save(address, ...words) {
  const link = document.createElement("a");
  const suffix = words.pop();
  const name = words.join(" ").replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 120);
  Object.assign(link, { href: address, download: `${name}.${suffix}` }).click();
}

// On a phone the picture needs all the width, so labels go and keys move below it.
function fitToPhone(data, layout, width) {
  const below = { orientation: "h", y: -0.12, yanchor: "top", len: 0.9, title: { side: "bottom" } };
  for (const owner of data.flatMap((trace) => [trace, trace.marker])) {
    const bar = owner?.colorbar;
    if (bar) owner.colorbar = { ...bar, ...below, title: { ...bar.title, ...below.title } };
  }
  layout.legend = { orientation: "h", y: -0.25 };
  layout.height = Math.min(layout.height, width + 130);
  if (layout.xaxis?.labelalias) for (const axis of [layout.xaxis, layout.yaxis]) axis.showticklabels = false;
  if (layout.scene) for (const side of "xyz") layout.scene.camera.eye[side] *= 1.35;
}

async function draw(chart) {
  const option = chart.querySelector("option:checked");
  const { data, layout } = await unpack(option.dataset.figure);
  const plot = chart.querySelector(".plot");
  if (narrow.matches) fitToPhone(data, layout, chart.clientWidth);
  layout.shapes = [...(layout.shapes ?? []), ...(marks.get(chart)?.(option.index) ?? [])];
  plot.style.height = `${layout.height}px`;
  plot.style.maxWidth = layout.meta ? `${layout.meta.widest}px` : "";
  await Plotly.newPlot(plot, data, layout, { ...config, modeBarButtons: layout.scene ? solidButtons : flatButtons });
  chart.querySelector("figcaption").textContent = option.dataset.caption;
  // Browsers print a WebGL canvas blank.
  if (layout.scene) {
    const still = chart.querySelector(".still");
    const refresh = async () => (still.src = await Plotly.toImage(plot, { width: plot.clientWidth, height: layout.height }));
    await refresh();
    still.hidden = false;
    plot.on("plotly_relayout", refresh);
  }
  chart.dataset.shown = option.index;
}

// One drawing at a time, so that the last choice is the one left showing.
function show(chart) {
  drawing.set(chart, Promise.resolve(drawing.get(chart)).then(() => draw(chart)));
  return drawing.get(chart);
}

for (const chart of document.querySelectorAll(".chart")) {
  const [plot, menu] = [".plot", "select"].map((part) => chart.querySelector(part));
  show(chart);
  menu.addEventListener("change", () => show(chart));
  narrow.addEventListener("change", () => show(chart));
  chart.querySelector(".explore").addEventListener("click", ({ target }) => {
    target.ariaPressed = chart.classList.toggle("explored");
  });
  chart.querySelector(".svg").addEventListener("click", async () => {
    const image = await Plotly.toImage(plot, { format: "svg", width: plot.clientWidth, height: plot.clientHeight });
    save(image, chart.dataset.file, menu.value, "svg");
  });
}
