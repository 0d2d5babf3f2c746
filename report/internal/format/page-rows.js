// The table of containers.

const DOUBLINGS = 3; // how far a chart reaches on each side of the target

function sideOf({ difference }) {
  if (difference > 0) return "short";
  return difference < 0 ? "spare" : "";
}

const badges = (notes) => notes.map((note) => element("span", "badge " + note.word, note.text));

// On a narrow screen, a cell shows its label in place of the column's heading.
const cell = (className, label, ...children) =>
  withAttributes(element("td", className, ...children), { "data-label": label });

// The scale is logarithmic and centred on the target, so that rows of any size can be compared down a column.
function chart(comparison) {
  const doublings = (value) => Math.log2(value / Math.max(1, comparison.target));
  const place = (value) => 50 + 50 * Math.max(-1, Math.min(1, doublings(value) / DOUBLINGS)) + "%";
  const bounds = { "--from": place(comparison.lowerBound), "--to": place(comparison.upperBound) };
  const range = styled(element("i", "range"), bounds);
  const drawing = withAttributes(element("div", "chart", range, element("i", "target")), { "aria-hidden": true });
  if (comparison.request !== null) {
    const beyond = Math.abs(doublings(comparison.request)) > DOUBLINGS ? " beyond" : "";
    const dot = element("i", "dot " + sideOf(comparison) + beyond);
    drawing.append(styled(dot, { "--from": place(comparison.request) }));
  }
  return drawing;
}

function requestText(resource, { request }) {
  if (request === null) return "unknown";
  return request === 0 ? "none" : amount(resource, request);
}

function resourceCells(row, resource) {
  const comparison = row[resource];
  const title = TITLES[resource];
  if (!comparison) {
    return [withAttributes(cell("first absent", title, element("small", "", "no recommendation")), { colspan: 3 })];
  }
  const side = sideOf(comparison);
  const target = element("b", "", amount(resource, comparison.target));
  const figures = element("div", "figures", target, element("small", "", row.ranges[resource]));
  const sum = side ? [brief(resource, comparison.total[side]), element("small", "", side)] : [];
  return [
    cell("number first", title + " request", requestText(resource, comparison)),
    cell("plot", "Target", figures, chart(comparison), ...badges(row.notes[resource])),
    cell("number " + side, "All pods", ...sum),
  ];
}

function usage(resource, comparison) {
  const figures = Object.entries({ ...comparison.usage, request: comparison.request }).filter(([, value]) => value);
  const largest = Math.max(...figures.map(([, value]) => value));
  const bars = figures.flatMap(([name, value]) => [
    element("span", "", name),
    styled(element("i", name === "request" ? "requested" : ""), { "--share": value / largest }),
    element("span", "", amount(resource, value)),
  ]);
  return element("div", "usage", ...bars);
}

async function copy(block, control) {
  getSelection().selectAllChildren(block);
  // A browser may deny the clipboard to a page opened as a file. The text is then only selected.
  const done = await navigator.clipboard?.writeText(block.textContent).then(
    () => true,
    () => false,
  );
  control.textContent = done ? "Copied" : "Selected";
}

function resourceDetails(resource, comparison, history) {
  const title = TITLES[resource] + (resource === "memory" && !history ? ", daily peaks" : " usage");
  let bars = element("p", "", "No checkpoint shows its usage.");
  if (history) bars = historyChart(resource, history, comparison.request);
  else if (comparison.usage) bars = usage(resource, comparison);
  const plan = comparison.rightsize
    ? "rightsize: " + comparison.rightsize
    : "The request is unknown, so the block has the target.";
  return element("div", "", element("b", "", title), bars, element("p", "", plan));
}

function detailsRow(row) {
  const block = element("pre", "", row.resources);
  const copyButton = button("", "copy " + row.index, () => copy(block, copyButton), "Copy");
  const hint = element("p", "", row.resources ? "As rightsize would leave it." : "rightsize would change nothing here.");
  const offer = row.resources ? [block, copyButton, hint] : [hint];
  const source = element("div", "", element("b", "", row.vpa ? "VPA " + row.vpa : "No VPA"), ...offer);
  const details = RESOURCES.filter((r) => row[r]).map((r) => resourceDetails(r, row[r], row.histories[r]));
  const content = element("td", "", element("div", "", source, ...details));
  return element("tr", "details", withAttributes(content, { colspan: 10 }));
}

function costCell({ spare, reachable }) {
  const content = spare ? [cents.format(spare), element("small", "", cents.format(reachable) + " reachable")] : ["–"];
  return cell("number first cost", "Spare a month", ...content);
}

// open is the set of the indexes of the rows that show their details.
function containerRows(row, open) {
  function toggleDetails() {
    if (open.delete(row.index)) {
      line.nextElementSibling.remove();
    } else {
      open.add(row.index);
      line.after(detailsRow(row));
    }
    toggle.setAttribute("aria-expanded", open.has(row.index));
  }
  const name = [element("b", "", row.workload), " ", row.container];
  const toggle = button("toggle", "row " + row.index, toggleDetails, ...name);
  toggle.setAttribute("aria-expanded", open.has(row.index));
  const facts = [row.cluster, row.namespace, row.kind, row.group, row.profile, row.mode].filter(Boolean).join(" · ");
  const line = element(
    "tr",
    "row",
    element("td", "name", toggle, element("small", "", facts), ...badges(row.notes[""])),
    cell("number", "Pods", row.replicas ?? "?"),
    cell("number", "Days of history", row.historyDays === undefined ? "?" : Math.floor(row.historyDays * 10) / 10),
    ...RESOURCES.flatMap((resource) => resourceCells(row, resource)),
    costCell(row.sums.cost),
  );
  return open.has(row.index) ? [line, detailsRow(row)] : [line];
}
