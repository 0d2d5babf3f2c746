// The table of containers.

const DOUBLINGS = 3; // how far a chart reaches on each side of the target

const sideOf = (comparison) => (comparison.difference > 0 ? "short" : comparison.difference < 0 ? "spare" : "");
const badges = (notes) => notes.map((note) => element("span", "badge " + note.word, note.text));

// On a narrow screen, a cell shows its label in place of the column's heading.
const cell = (className, label, ...children) => withAttributes(element("td", className, ...children), { "data-label": label });

// The scale is logarithmic and centred on the target, so that rows of any size can be compared down a column.
function chart(comparison) {
  const doublings = (value) => Math.log2(value / Math.max(1, comparison.target));
  const place = (value) => 50 + 50 * Math.max(-1, Math.min(1, doublings(value) / DOUBLINGS)) + "%";
  const range = styled(element("i", "range"), { "--from": place(comparison.lowerBound), "--to": place(comparison.upperBound) });
  const drawing = withAttributes(element("div", "chart", range, element("i", "target")), { "aria-hidden": true });
  if (comparison.request !== null) {
    const beyond = Math.abs(doublings(comparison.request)) > DOUBLINGS ? " beyond" : "";
    drawing.append(styled(element("i", "dot " + sideOf(comparison) + beyond), { "--from": place(comparison.request) }));
  }
  return drawing;
}

const requestText = (resource, { request }) => (request === null ? "unknown" : request === 0 ? "none" : amount(resource, request));

function resourceCells(row, resource) {
  const comparison = row[resource];
  const title = TITLES[resource];
  if (!comparison) {
    return [withAttributes(cell("first absent", title, element("small", "", "no recommendation")), { colspan: 3 })];
  }
  const side = sideOf(comparison);
  const target = element("div", "figures", element("b", "", amount(resource, comparison.target)), element("small", "", row.ranges[resource]));
  return [
    cell("number first", title + " request", requestText(resource, comparison)),
    cell("plot", "Target", target, chart(comparison), ...badges(row.notes[resource])),
    cell("number " + side, "All pods", ...(side ? [brief(resource, comparison.total[side]), element("small", "", side)] : [])),
  ];
}

function usage(resource, comparison) {
  const figures = [...Object.entries(comparison.usage), ["request", comparison.request]].filter(([, value]) => value);
  const largest = Math.max(...figures.map(([, value]) => value));
  return element("div", "usage", ...figures.flatMap(([name, value]) => [
    element("span", "", name),
    styled(element("i", name === "request" ? "requested" : ""), { "--share": value / largest }),
    element("span", "", amount(resource, value)),
  ]));
}

async function copy(block, control) {
  getSelection().selectAllChildren(block);
  // A browser may refuse a file its clipboard. The text is then selected all the same.
  const done = await navigator.clipboard?.writeText(block.textContent).then(() => true, () => false);
  control.textContent = done ? "Copied" : "Selected";
}

function detailsRow(row) {
  const block = element("pre", "", row.resources);
  const control = button("", "copy " + row.index, () => copy(block, control), "Copy");
  const explained = RESOURCES.filter((resource) => row[resource]).map((resource) => {
    const comparison = row[resource];
    return element("div", "",
      element("b", "", TITLES[resource] + (resource === "memory" ? ", daily peaks" : " usage")),
      comparison.usage ? usage(resource, comparison) : element("p", "", "No checkpoint shows its usage."),
      element("p", "", comparison.rightsize ? "rightsize: " + comparison.rightsize : "The request is unknown, so the block has the target."));
  });
  const source = element("div", "", element("b", "", "VPA " + row.vpa), block, control,
    element("p", "", "As rightsize would leave cpu and memory. Keep any other resources that it has."));
  return element("tr", "details", withAttributes(element("td", "", element("div", "", source, ...explained)), { colspan: 10 }));
}

function containerRows(row, open) {
  const toggle = button("toggle", "row " + row.index, () => {
    if (open.delete(row.index)) {
      line.nextElementSibling.remove();
    } else {
      open.add(row.index);
      line.after(detailsRow(row));
    }
    toggle.setAttribute("aria-expanded", open.has(row.index));
  }, element("b", "", row.workload), " ", row.container);
  toggle.setAttribute("aria-expanded", open.has(row.index));
  const facts = [row.cluster, row.namespace, row.kind, row.group, row.profile, row.mode].filter(Boolean).join(" · ");
  const cost = row.sums.cost;
  const line = element("tr", "row",
    element("td", "name", toggle, element("small", "", facts), ...badges(row.notes[""])),
    cell("number", "Pods", row.replicas ?? "?"),
    cell("number", "Days of history", row.historyDays === undefined ? "?" : Math.floor(row.historyDays * 10) / 10),
    ...RESOURCES.flatMap((resource) => resourceCells(row, resource)),
    cell("number first cost", "Spare a month", ...(cost.spare ? [cents.format(cost.spare), element("small", "", cents.format(cost.reachable) + " reachable")] : ["–"])));
  return open.has(row.index) ? [line, detailsRow(row)] : [line];
}
