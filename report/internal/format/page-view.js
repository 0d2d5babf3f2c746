// The filters and the sort. They live in the address, and all that is shown follows from that.

const PAGE = 100;
const form = find("#filters");
const FIELDS = { cluster: "Cluster", group: report.by, namespace: "Namespace", profile: "Profile" };
const USUAL = { text: "", cluster: "", group: "", namespace: "", profile: "", state: "", sort: "-impact" };

const hasNote = (...words) => (row) => Object.values(row.notes).flat().some((note) => words.includes(note.word));
const STATES = {
  ...Object.fromEntries(RESOURCES.flatMap((resource) => ["spare", "short"].map((side) =>
    [`${resource}.${side}`, [`${TITLES[resource]} ${side}`, (row) => row[resource]?.total[side] > 0]]))),
  reachable: ["Reachable", (row) => RESOURCES.some((resource) => row[resource]?.total.reachable > 0)],
  capped: ["Held by a bound", hasNote("min", "max")],
  low: ["Low confidence", hasNote("low")],
  unsure: ["Unknown confidence", hasNote("unsure")],
  floor: ["At VPA's floor", hasNote("floor")],
  limit: ["Above its limit", hasNote("limit")],
  hpa: ["Scaled by an HPA", hasNote("hpa")],
  oom: ["OOM-killed", hasNote("oom")],
  fault: ["Not working", hasNote("fault")],
};

const known = (comparison, value) => (comparison && comparison.request !== null ? value(comparison) : null);
const SORTS = {
  impact: ["impact", (row) => row.impact],
  name: ["name", (row) => [row.workload, row.namespace, row.container].join(" ")],
  pods: ["pods", (row) => row.replicas],
  days: ["days of history", (row) => row.historyDays],
  "cost.spare": ["cost of spare", (row) => row.sums.cost.spare],
  "cost.reachable": ["reachable cost", (row) => row.sums.cost.reachable],
  ...Object.fromEntries(RESOURCES.flatMap((r) => [
    [r + ".spare", [TITLES[r] + " spare", (row) => known(row[r], (c) => c.total.spare)]],
    [r + ".short", [TITLES[r] + " short", (row) => known(row[r], (c) => c.total.short)]],
    [r + ".request", [TITLES[r] + " request", (row) => row[r]?.request]],
    [r + ".target", [TITLES[r] + " target", (row) => row[r]?.target]],
    [r + ".ratio", [TITLES[r] + " request ÷ target", (row) => known(row[r], (c) => c.request / Math.max(1, c.target))]],
  ])),
};

const view = { asked: USUAL, rows: [], shown: PAGE, open: new Set(), printing: false, typing: false };
const sortOf = ({ sort }) => ({ key: sort.replace(/^-/, ""), descending: sort.startsWith("-") });

// What the address names and the report lacks is dropped, so that the boxes and the rows agree.
function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const offers = (name, value) => name === "text" || [...form.elements[name].options].some((option) => option.value === value);
  return Object.fromEntries(Object.entries(USUAL).map(([name, usual]) => [name, address.has(name) && offers(name, address.get(name)) ? address.get(name) : usual]));
}

// One run of typing is one step for Back.
function ask(changes, typing = false) {
  const entries = Object.entries({ ...view.asked, ...changes }).filter(([name, value]) => value !== USUAL[name]);
  const hash = "#" + new URLSearchParams(entries);
  if (hash !== (location.hash || "#")) history[typing && view.typing ? "replaceState" : "pushState"](null, "", hash);
  view.typing = typing;
  draw();
  const top = find("#containers").getBoundingClientRect().top;
  const covered = getComputedStyle(form).position === "sticky" ? form.offsetHeight : 0;
  if (top < covered) scrollBy(0, top - covered);
}

function sorted(rows) {
  const { key, descending } = sortOf(view.asked);
  const collator = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b) * (descending ? -1 : 1);
  // Rows with no such value go last, in either direction.
  return rows.map((row) => [SORTS[key][1](row) ?? null, row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : order(a, b)))
    .map(([, row]) => row);
}

const workloadKey = (item) => [item.cluster, item.namespace, item.kind, item.workload].join("\n");
const vpaName = (item) => (item.cluster ? item.cluster + ":" : "") + item.namespace + "/" + item.vpa;

function draw() {
  const focused = document.activeElement?.dataset?.key;
  const asked = (view.asked = readAddress());
  for (const [name, value] of Object.entries(asked)) if (form.elements[name].value !== value) form.elements[name].value = value;
  const words = asked.text.toLowerCase().split(/\s+/);
  const matches = (item) => Object.keys(FIELDS).every((field) => !asked[field] || named(item[field]) === asked[field]) &&
    words.every((word) => item.words.includes(word));
  view.rows = sorted(report.rows.filter((row) => matches(row) && (!asked.state || STATES[asked.state][1](row))));
  view.shown = PAGE;
  // A problem or a verdict goes with its workload's rows. One that has none has no state but that of not working.
  const workloads = new Set(view.rows.map(workloadKey));
  const belongs = (item) => workloads.has(workloadKey(item)) || (matches(item) && (!asked.state || (asked.state === "fault" && item.reason)));
  const problems = report.problems.filter(belongs);
  const sums = total(view.rows);
  drawHeadline(sums, problems);
  drawTiles(sums);
  fill(find("#totals"), Object.keys(FIELDS).filter((field) => !form.elements[field].hidden).map(totalsCard));
  drawProblems(problems);
  drawVerdicts(report.verdicts.filter(belongs));
  drawHeadings();
  drawRows();
  refocus(focused);
}

function refocus(key) {
  [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key)?.focus({ preventScroll: true });
}

function drawHeadline(sums, problems) {
  const { asked, rows } = view;
  const failing = new Set(problems.map(vpaName));
  const vpas = new Set([...rows.map(vpaName), ...failing]);
  const costs = sums.cost.requested ? ` They request ${money(sums.cost.requested)} a month; ${money(sums.cost.spare)} is spare, of which ${money(sums.cost.reachable)} is reachable.` : "";
  find("#headline").textContent = `${counted(vpas.size, "VPA")}, ${whole.format(failing.size)} not working; ${counted(rows.length, "container")} with a recommendation.${costs}`;
  const filters = [
    ...Object.keys(FIELDS).filter((field) => asked[field]).map((field) => `${FIELDS[field]} ${asked[field]}`),
    asked.state && STATES[asked.state][0], asked.text.trim() && `“${asked.text.trim()}”`,
  ].filter(Boolean);
  const part = filters.length ? `${whole.format(rows.length)} of ${counted(report.rows.length, "container")}: ${filters.join(", ")}. ` : "";
  find("#shown").textContent = part + form.elements.sort.selectedOptions[0].text + ".";
}

function drawTiles(sums) {
  fill(find("#tiles"), ["spare", "short"].flatMap((side) => RESOURCES.map((resource) => {
    const sum = sums[resource];
    const state = `${resource}.${side}`;
    const lines = [
      sum.requested ? `${Math.round((100 * sum[side]) / sum.requested)}% of ${brief(resource, sum.requested)} requested` : !sum.unknown && "nothing is requested",
      sum[side] > 0 && `${money(sum.cost[side])} a month`,
      side === "spare" && sum.spare > 0 && `${brief(resource, sum.reachable)} reachable, ${money(sum.cost.reachable)}`,
      sum.unknown > 0 && `requests unknown for ${counted(sum.unknown, "container")}`,
    ].filter(Boolean);
    const isChosen = view.asked.state === state;
    const figure = sum.unknown && !sum.requested && !sum.short ? "unknown" : brief(resource, sum[side]);
    const tile = button("card", "tile " + state, () => ask(isChosen ? { state: "" } : { state, sort: "-" + state }),
      STATES[state][0], element("strong", side, figure), ...lines.map((line) => element("small", "", line)));
    return withAttributes(tile, { "aria-pressed": isChosen });
  })));
}

function totalsCard(field) {
  const groups = new Map();
  for (const row of view.rows) {
    const name = named(row[field]);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(row);
  }
  const totals = [...groups].map(([name, rows]) => ({ name, ...total(rows) })).sort((a, b) => b.impact - a.impact);
  const lines = totals.map((sums) => {
    const isChosen = view.asked[field] === sums.name;
    const choose = withAttributes(button("", `${field} ${sums.name}`, () => ask({ [field]: isChosen ? "" : sums.name }), sums.name), { "aria-pressed": isChosen });
    const both = (r) => element("td", "number", element("span", "spare", brief(r, sums[r].spare)), element("small", "", brief(r, sums[r].short) + " short"));
    const cost = element("td", "number", cents.format(sums.cost.spare), element("small", "", cents.format(sums.cost.reachable) + " reachable"));
    return element("tr", "", element("td", "", choose), ...RESOURCES.map(both), cost);
  });
  const headings = [element("th", "", FIELDS[field]), ...["CPU spare", "Memory spare", "A month"].map((title) => element("th", "number", title))];
  const table = element("table", "", element("thead", "", element("tr", "", ...headings)), element("tbody", ""));
  fill(table.tBodies[0], lines);
  return withAttributes(element("div", "card", table), { id: field + "s" });
}

function drawProblems(problems) {
  const count = new Set(problems.map(vpaName)).size;
  find("#problems").hidden = count === 0;
  find("#problems summary").textContent = `${counted(count, "VPA")} ${count === 1 ? "is" : "are"} not working`;
  fill(find("#problems tbody"), problems.map((p) => element("tr", "",
    element("td", "", vpaName(p)), element("td", "", element("span", "badge fault", p.reason)), element("td", "", p.message))));
}

function drawVerdicts(verdicts) {
  find("#readiness").hidden = !report.readyFor;
  find("#readiness summary").textContent = `Ready for ${report.readyFor}: ${whole.format(verdicts.filter((v) => v.ready).length)} of ${counted(verdicts.length, "workload")}`;
  fill(find("#readiness tbody"), verdicts.map((v) => element("tr", "",
    element("td", "", `${v.cluster ? v.cluster + ":" : ""}${v.kind} ${v.namespace}/${v.workload}`),
    element("td", "", element("span", v.ready ? "badge acts" : "badge", v.ready ? "ready" : "not ready")),
    element("td", "", ...v.details.map((line) => element("div", "", line))))));
}

function drawHeadings() {
  const { key, descending } = sortOf(view.asked);
  for (const heading of document.querySelectorAll("#containers th")) heading.removeAttribute("aria-sort");
  for (const control of document.querySelectorAll("[data-sort]")) {
    delete control.dataset.order;
    if (control.dataset.sort !== key) continue;
    control.dataset.order = descending ? "descending" : "ascending";
    control.closest("th").setAttribute("aria-sort", control.dataset.order);
  }
}

function drawRows() {
  const shown = view.printing ? Infinity : view.shown;
  const left = view.rows.length - shown;
  fill(find("#containers tbody"), view.rows.slice(0, shown).flatMap((row) => containerRows(row, view.open)));
  find("#none").hidden = view.rows.length > 0;
  find("#more").hidden = left <= 0;
  find("#next").textContent = `Show ${Math.min(PAGE, left)} more`;
}

function showMore(more) {
  const first = view.rows[view.shown];
  view.shown += more;
  drawRows();
  refocus("row " + first.index);
}

let wereOpen = [];

function setPrinting(printing) {
  if (printing === view.printing) return;
  view.printing = printing;
  const lists = [...document.querySelectorAll("details")];
  if (printing) wereOpen = lists.filter((list) => list.open);
  for (const list of lists) list.open = printing || wereOpen.includes(list);
  drawRows();
}

function offerChoices() {
  const items = [...report.rows, ...report.problems, ...report.verdicts];
  const byWorkload = new Map(report.rows.map((row) => [workloadKey(row), row]));
  for (const item of items) {
    item.group ??= byWorkload.get(workloadKey(item))?.group;
    item.profile ??= byWorkload.get(workloadKey(item))?.profile;
    item.words = [item.namespace + "/" + item.workload, item.cluster, item.group, item.vpa, item.kind, item.container, item.profile, item.mode, item.reason].join(" ").toLowerCase();
  }
  for (const field of Object.keys(FIELDS)) {
    for (const name of [...new Set(items.map((item) => named(item[field])))].sort()) form.elements[field].add(new Option(name, name));
  }
  form.elements.cluster.hidden = !items.some((item) => item.cluster);
  form.elements.group.hidden = !report.by;
  for (const [value, [title]] of Object.entries(STATES)) form.elements.state.add(new Option(title, value));
  for (const [value, [title]] of Object.entries(SORTS)) {
    const [down, up] = value === "name" ? ["Z to A", "A to Z"] : ["largest first", "smallest first"];
    form.elements.sort.append(new Option(`By ${title}, ${down}`, "-" + value), new Option(`By ${title}, ${up}`, value));
  }
}

function start() {
  report.rows.forEach((row, index) => Object.assign(row, { index, sums: total([row]) }));
  offerChoices();
  form.oninput = ({ target }) => ask({ [target.name]: target.value }, target.name === "text");
  form.onsubmit = (event) => event.preventDefault();
  find("#clear").onclick = () => ask(USUAL);
  for (const control of document.querySelectorAll("[data-sort]")) {
    control.onclick = () => {
      const { key, descending } = sortOf(view.asked);
      const chosen = control.dataset.sort;
      ask({ sort: ((chosen === key ? !descending : chosen !== "name") ? "-" : "") + chosen });
    };
  }
  find("#next").onclick = () => showMore(PAGE);
  find("#all").onclick = () => showMore(Infinity);
  find("#problems").open = report.problems.length <= 5;
  find("#warnings").textContent = report.warnings.join(" ");
  find("#rules").hidden = !report.rules;
  find("#rules code").textContent = report.rules;
  for (const event of ["popstate", "pageshow"]) {
    addEventListener(event, () => {
      view.typing = false;
      draw();
    });
  }
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
  draw();
}

start();
