"use strict";

const PAGE = 100;
const DOUBLINGS = 3; // how far a chart reaches on each side of the target
const UNITS = { cpu: "m", memory: "Mi" };
const RESOURCES = Object.keys(UNITS);
const ENDLESS = Number(document.body.dataset.endless);
const WEIGHTS = { cpu: Number(document.body.dataset.mebibytesPerMillicore), memory: 1 };

const find = (selector) => document.querySelector(selector);
const report = JSON.parse(find("#report").textContent);
const form = find("#filters");
const view = { sort: "size", descending: true, shown: PAGE, rows: [] };

// Strings become text nodes here, and nothing else builds the page: no name is ever parsed as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function titled(title, node) {
  node.title = title;
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

const numbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const amount = (resource, value) => numbers.format(value) + UNITS[resource];
const named = (name) => name || "(none)";

// Sums read better in cores and Gi.
function brief(resource, value) {
  const [size, unit] = resource === "cpu" ? [1000, " cores"] : [1024, "Gi"];
  if (value < size * 10) return amount(resource, value);
  return numbers.format(value < size * 100 ? value / size : Math.round(value / size)) + unit;
}

function standing(comparison) {
  if (comparison.request === null) return "";
  if (comparison.request > comparison.upperBound) return "spare";
  return comparison.request < comparison.lowerBound ? "short" : "";
}

function total(rows) {
  const sums = { size: 0 };
  for (const resource of RESOURCES) {
    const sum = (sums[resource] = { requested: 0, spare: 0, short: 0 });
    for (const row of rows) {
      const comparison = row[resource];
      if (!comparison || comparison.request === null) continue;
      sum.requested += row.replicas * comparison.request;
      sum[comparison.difference > 0 ? "short" : "spare"] += row.replicas * Math.abs(comparison.difference);
    }
    sums.size += WEIGHTS[resource] * (sum.spare + sum.short);
  }
  return sums;
}

function drawTiles() {
  const sums = total(view.rows);
  const tile = (resource, side, label) => {
    const { requested, [side]: value } = sums[resource];
    const share = requested ? `${Math.round((100 * value) / requested)}% of ${brief(resource, requested)} requested` : "nothing is requested";
    return element("div", "card", label, titled(amount(resource, value), element("strong", side, brief(resource, value))), element("small", "", share));
  };
  fill(find("#tiles"), [
    tile("cpu", "spare", "CPU that could be freed"), tile("memory", "spare", "Memory that could be freed"),
    tile("cpu", "short", "CPU that is short"), tile("memory", "short", "Memory that is short"),
  ]);
}

function drawTotals(table, field) {
  const groups = new Map();
  for (const row of view.rows) {
    const name = named(row[field]);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(row);
  }
  const totals = [...groups].map(([name, rows]) => ({ name, ...total(rows) })).sort((a, b) => b.size - a.size);
  const largest = Object.fromEntries(RESOURCES.map((r) => [r, totals.reduce((most, t) => Math.max(most, t[r].spare, t[r].short), 1)]));
  const bar = (resource, side, value) =>
    element("span", side, styled(element("i", ""), { "--share": value / largest[resource] }), value ? brief(resource, value) : "");
  fill(find(table + " tbody"), totals.map((sums) => {
    const button = titled(sums.name, element("button", "clip", sums.name));
    button.onclick = () => {
      form.elements[field].value = form.elements[field].value ? "" : sums.name;
      filter();
    };
    const balance = (r) => element("td", "", element("div", "balance", bar(r, "short", sums[r].short), bar(r, "spare", sums[r].spare)));
    return element("tr", "", element("td", "", button), ...RESOURCES.map(balance));
  }));
}

const vpaName = (p) => (p.cluster ? p.cluster + ":" : "") + p.namespace + "/" + p.vpa;

function drawProblems(problems) {
  const count = new Set(problems.map(vpaName)).size;
  find("#problems").hidden = count === 0;
  find("#problems summary").textContent = count === 1 ? "1 VPA is not working" : `${numbers.format(count)} VPAs are not working`;
  fill(find("#problems tbody"), problems.map((p) => element("tr", "",
    element("td", "", vpaName(p)), element("td", "", element("span", "badge", p.reason)), element("td", "", p.message))));
}

// The scale is logarithmic and centred on the target, so that rows of any size can be compared down a column.
function chart(comparison) {
  const doublings = (value) => Math.log2(value / Math.max(1, comparison.target));
  const place = (value) => 50 + 50 * Math.max(-1, Math.min(1, doublings(value) / DOUBLINGS)) + "%";
  const range = styled(element("i", "range"), { "--from": place(comparison.lowerBound), "--to": place(comparison.upperBound) });
  const drawing = element("div", "chart", range, element("i", "target"));
  if (comparison.request !== null) {
    const beyond = Math.abs(doublings(comparison.request)) > DOUBLINGS ? " beyond" : "";
    drawing.append(styled(element("i", "dot " + standing(comparison) + beyond), { "--from": place(comparison.request) }));
  }
  return drawing;
}

function resourceCells(resource, comparison) {
  if (!comparison) return [element("td", "first"), element("td", ""), element("td", "plot", element("small", "", "no recommendation")), element("td", "")];
  const { request, target, lowerBound, upperBound, uncappedTarget, difference, capped, confidence } = comparison;
  const span = upperBound > ENDLESS * target ? `${amount(resource, lowerBound)}–∞` : `${numbers.format(lowerBound)}–${amount(resource, upperBound)}`;
  const notes = element("small", "", span);
  if (capped) notes.append(titled(`Without ${capped} the target would be ${amount(resource, uncappedTarget)}`, element("span", "badge", capped.slice(0, 3))));
  if (confidence === "low") notes.append(titled("Low confidence: little history, or rare high peaks", element("span", "badge", "low")));
  const change = difference === null ? "?" : (difference > 0 ? "+" : difference < 0 ? "−" : "") + amount(resource, Math.abs(difference));
  return [
    element("td", "number first", request === null ? "?" : request === 0 ? "none" : amount(resource, request)),
    element("td", "number", amount(resource, target)),
    element("td", "plot", chart(comparison), notes),
    element("td", "number " + (difference > 0 ? "short" : difference < 0 ? "spare" : ""), change),
  ];
}

function containerRow(row) {
  const details = [row.cluster, row.namespace, row.kind, row.profile, row.mode].filter(Boolean).join(" · ");
  return element("tr", "",
    titled(`${row.workload}\n${details}\nVPA ${row.vpa}`, element("td", "name", element("b", "", row.workload), element("small", "clip", details))),
    element("td", "", row.container),
    element("td", "number", row.replicas ?? "?"),
    ...RESOURCES.flatMap((resource) => resourceCells(resource, row[resource])));
}

function drawRows() {
  const left = view.rows.length - view.shown;
  fill(find("#containers tbody"), view.rows.slice(0, view.shown).map(containerRow));
  find("#none").hidden = view.rows.length > 0;
  find("#more").hidden = left <= 0;
  find("#next").textContent = `Show ${Math.min(PAGE, left)} more`;
}

function sortValue(row) {
  const [field, part] = view.sort.split(".");
  const value = part ? row[field]?.[part] : row[field];
  return part === "ratio" && row[field]?.request != null ? row[field].request / Math.max(1, row[field].target) : value ?? null;
}

function sort() {
  const collator = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b) * (view.descending ? -1 : 1);
  // Rows with no such value go last, in either direction.
  view.rows = view.rows.map((row) => [sortValue(row), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : order(a, b)))
    .map(([, row]) => row);
  for (const button of document.querySelectorAll("[data-sort]")) {
    if (button.dataset.sort === view.sort) button.dataset.order = view.descending ? "down" : "up";
    else delete button.dataset.order;
  }
  view.shown = PAGE;
  drawRows();
}

function filter() {
  const { text, namespace, profile, state } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/);
  const matches = (item) => (!namespace || named(item.namespace) === namespace) && (!profile || named(item.profile) === profile) &&
    words.every((word) => item.words.includes(word));
  const inState = (c) => c && (standing(c) === state || c.confidence === state || (state === "capped" && c.capped));
  view.rows = report.containers.filter((row) => matches(row) && (!state || RESOURCES.some((resource) => inState(row[resource]))));
  find("#count").textContent = `${numbers.format(view.rows.length)} of ${numbers.format(report.containers.length)} containers`;
  drawTiles();
  drawTotals("#namespaces", "namespace");
  drawTotals("#profiles", "profile");
  drawProblems(report.problems.filter(matches));
  sort();
}

function start() {
  const items = report.containers.concat(report.problems);
  for (const item of items) {
    item.words = [item.namespace + "/" + item.workload, item.vpa, item.kind, item.container, item.profile, item.mode, item.reason, item.cluster].join(" ").toLowerCase();
  }
  for (const row of report.containers) Object.assign(row, { name: row.workload + " " + row.namespace, size: total([row]).size });
  for (const field of ["namespace", "profile"]) {
    for (const name of [...new Set(items.map((item) => named(item[field])))].sort()) form.elements[field].add(new Option(name, name));
  }
  form.oninput = filter;
  form.onsubmit = (event) => event.preventDefault();
  form.onreset = () => setTimeout(filter); // the fields are cleared only after this event
  for (const button of document.querySelectorAll("[data-sort]")) {
    button.onclick = () => {
      const key = button.dataset.sort;
      view.descending = key === view.sort ? !view.descending : key !== "name" && key !== "container";
      view.sort = key;
      sort();
    };
  }
  const show = (more) => () => {
    view.shown += more;
    drawRows();
  };
  find("#next").onclick = show(PAGE);
  find("#all").onclick = show(Infinity);
  find("#problems").open = report.problems.length <= 5;
  filter();
}

start();
