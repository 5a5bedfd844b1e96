const directory = unpack(document.querySelector("#directory").dataset.packed).then((all) => {
  for (const set of all.sets) {
    set.ranks = new Int32Array(set.order.length);
    set.order.forEach((entity, rank) => (set.ranks[entity] = rank));
    set.formulas = new Set(set.formulas);
  }
  all.setOf = all.axes.map((_, axis) => all.sets.find((set) => set.axes.includes(axis)));
  return all;
});

function blockMembers(all, block, axis) {
  const [set, [start, stop]] = [all.setOf[axis], all.spans[block]];
  const members = set.order.slice(start[axis], stop[axis]);
  return set.natural ? members.sort((a, b) => set.natural[a] - set.natural[b]) : members;
}

function groupMembers(set, group) {
  const members = [...set.groups.keys()].filter((entity) => set.groups[entity] === group);
  return members.sort((a, b) => (set.natural ? set.natural[a] - set.natural[b] : set.certainty[b] - set.certainty[a]));
}

for (const list of document.querySelectorAll("details[data-members]:not([data-members=''])")) {
  const fill = async () => {
    const all = await directory;
    const [kind, first, second] = list.dataset.members.split(" ");
    const set = kind === "block" ? all.setOf[second] : all.sets[first];
    const members = kind === "block" ? blockMembers(all, first, second) : groupMembers(set, Number(second));
    list.append(members.map((entity) => set.labels[entity]).join(", "));
  };
  list.addEventListener("toggle", fill, { once: true });
}

// A label that a spreadsheet would run gets an apostrophe, as in the command's output.
const asText = (set, entity) => (set.formulas.has(entity) ? "'" : "") + set.labels[entity];

// A table with lists has a row for each member.
function withMembers(all, members, [header, ...rows]) {
  if (members === "") return [header, ...rows];
  if (members !== "blocks") {
    const set = all.sets[members];
    const listed = set.groups.map((group, entity) => [asText(set, entity), group, set.certainty[entity] / 100]);
    return [[all.safeAxes[set.axes[0]], "group", "certainty"], ...listed];
  }
  const listed = rows.flatMap((row, block) =>
    all.setOf.flatMap((set, axis) => blockMembers(all, block, axis).map((entity) => [...row, all.safeAxes[axis], asText(set, entity)])),
  );
  return [[...header, "axis", "label"], ...listed];
}

for (const button of document.querySelectorAll("button.csv")) {
  button.addEventListener("click", async () => {
    const rows = withMembers(await directory, button.dataset.members, await unpack(button.dataset.rows));
    const quoted = (value) => (typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : value);
    const lines = rows.map((row) => row.map(quoted).join(",") + "\r\n");
    // The first character tells a spreadsheet that the text is UTF-8.
    save(URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" })), button.dataset.file, "csv");
  });
}
