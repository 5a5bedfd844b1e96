"use strict";

// The buttons are named one by one, since Plotly's own choice includes one that uploads the chart.
const config = { responsive: true, displaylogo: false, scrollZoom: false, showSendToCloud: false };
const flatButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
const solidButtons = [["zoom3d", "tableRotation", "resetCameraDefault3d", "toImage"]];

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function show(chart) {
  const option = chart.querySelector("option:checked");
  const { data, layout } = await unpack(option.dataset.figure);
  const plot = chart.querySelector(".plot");
  plot.style.height = `${layout.height}px`;
  plot.style.maxWidth = layout.meta ? `${layout.meta.widest}px` : "";
  const modeBarButtons = layout.scene ? solidButtons : flatButtons;
  await Plotly.newPlot(plot, data, layout, { ...config, modeBarButtons });
  chart.querySelector("figcaption").textContent = option.dataset.caption;
  chart.dataset.shown = option.index;
}

for (const chart of document.querySelectorAll(".chart")) {
  // One drawing at a time, so that the last choice is the one left showing.
  let drawn = show(chart);
  chart.querySelector("select").addEventListener("change", () => {
    drawn = drawn.then(() => show(chart));
  });
}
