const picture = document.querySelector("#array");
const [search, found] = [document.querySelector("#lookup input"), document.querySelector("#found")];
const MOST_MATCHES = 12;
const MOST_LISTED = 10;

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

// Rows and columns are in sorted positions, and the picture is in pixels.
function rectangle({ steps }, [top, bottom], [left, right]) {
  const [y0, y1, x0, x1] = [top / steps[0], bottom / steps[0], left / steps[1], right / steps[1]].map((at) => at - 0.5);
  return { type: "rect", x0, x1, y0, y1, line: { color: "#0a9b6c", width: 2 }, fillcolor: "rgba(10, 200, 140, 0.2)" };
}

async function mark(shapes, slice) {
  marks.set(picture, shapes);
  if (slice >= 0) picture.querySelector("select").selectedIndex = slice;
  await show(picture);
}

for (const button of document.querySelectorAll("button.block")) {
  button.addEventListener("click", async () => {
    const all = await directory;
    const [{ plane, others, slices }, [start, stop]] = [all.picture, all.spans[button.value]];
    const within = (axis, entity) => start[axis] <= all.setOf[axis].ranks[entity] && all.setOf[axis].ranks[entity] < stop[axis];
    const cuts = (slice) => others.every((axis, place) => within(axis, slices[slice][place]));
    const sides = plane.map((axis) => [start[axis], stop[axis]]);
    const both = all.undirected ? [sides, sides.toReversed()] : [sides];
    const showing = picture.querySelector("select").selectedIndex;
    const slice = cuts(showing) ? showing : slices.findIndex((_, place) => cuts(place));
    await mark((shown) => (cuts(shown) ? both.map((own) => rectangle(all.picture, ...own)) : []), slice);
    if (slice < 0) picture.querySelector("figcaption").textContent = `Block ${button.value} lies in no slice that this page holds.`;
    picture.scrollIntoView({ block: "center" });
  });
}

// Those that are the text come first, then those that start with it, then those that hold it.
function matches(all, text) {
  const wanted = text.trim().toLowerCase();
  const tiers = [[], [], [], []];
  for (const set of wanted ? all.sets : []) {
    set.lowered ??= set.labels.map((label) => label.trim().toLowerCase());
    set.lowered.forEach((label, entity) => {
      const tier = [set.labels[entity] === text, label === wanted, label.startsWith(wanted), label.includes(wanted)].indexOf(true);
      if (tiers[tier]?.length < MOST_MATCHES) tiers[tier].push({ set, entity, tier });
    });
  }
  return tiers.flat().slice(0, MOST_MATCHES);
}

function cellTable(all, set, entity, cells, headings, figures) {
  const width = all.axes.length;
  const rows = [];
  for (let row = 0; row * width < cells.length && rows.length < MOST_LISTED; row++) {
    const cell = cells.slice(row * width, (row + 1) * width);
    if (set.axes.some((axis) => cell[axis] === entity)) rows.push([...cell.map((at, axis) => all.setOf[axis].labels[at]), ...figures(row)]);
  }
  if (!rows.length) return null;
  const line = (tag, texts) => make("tr", ...texts.map((text) => make(tag, String(text))));
  const table = make("table", make("thead", line("th", [...all.axes, ...headings])), make("tbody", ...rows.map((row) => line("td", row))));
  return Object.assign(make("div", table), { className: "scroll" });
}

function describe(all, { set, entity }) {
  const { links, surprises } = all;
  const fellows = groupMembers(set, set.groups[entity]).filter((own) => own !== entity).map((own) => set.labels[own]);
  const company = fellows.length ? `, with ${fellows.length.toLocaleString("en")} more` : ", alone";
  const group = `Group ${set.groups[entity]}${company}, at a certainty of ${set.certainty[entity]}%`;
  const toPicture = Object.assign(make("a", "See it in the picture"), { href: "#array" });
  return [
    make("h3", `${all.axes[set.axes[0]]}: ${set.labels[entity]}`),
    Object.assign(make("details", make("summary", group), fellows.join(", ")), { open: fellows.length <= 60 }),
    make("p", toPicture),
    make("h4", "Its likeliest missing links"),
    cellTable(all, set, entity, links.cells, ["mean"], (row) => [links.means[row]]) ?? make("p", "This page has none."),
    make("h4", "Its surprises"),
    cellTable(all, set, entity, surprises.cells, surprises.headings, (row) => surprises.rows[row]) ??
      make("p", `None of its cells is among the ${surprises.rows.length.toLocaleString("en")} most surprising.`),
  ];
}

async function lookUp() {
  const all = await directory;
  const near = matches(all, search.value);
  // One label may stand on several axes.
  const chosen = near.filter((own) => own.tier === near[0].tier && (own.tier < 2 || own === near[0]));
  found.replaceChildren(...(chosen.length ? chosen.flatMap((own) => describe(all, own)) : [make("p", "No label has that in it.")]));
  const { plane, others, slices } = all.picture;
  const whole = plane.map((axis) => [0, all.setOf[axis].order.length]);
  const bands = chosen.flatMap(({ set, entity }) =>
    plane.flatMap((axis, side) => (set.axes.includes(axis) ? [whole.with(side, [set.ranks[entity], set.ranks[entity] + 1])] : [])),
  );
  const holds = (slice) => chosen.some(({ set, entity }) => others.some((axis, place) => set.axes.includes(axis) && slice[place] === entity));
  await mark(() => bands.map((band) => rectangle(all.picture, ...band)), slices.findIndex(holds));
  found.dataset.for = search.value;
}

search.addEventListener("input", async ({ inputType }) => {
  const near = matches(await directory, search.value);
  document.querySelector("#matches").replaceChildren(...near.map(({ set, entity }) => new Option(set.labels[entity])));
  if (inputType === undefined || inputType === "insertReplacementText") lookUp(); // it was picked from the list
});
search.form.addEventListener("submit", (event) => {
  event.preventDefault();
  lookUp();
});
