// The filters and the sort. They live in the address, and all that is shown follows from that.

const PAGE_SIZE = 100;
const form = find("#filters");
const FIELDS = { cluster: "Cluster", group: report.by, namespace: "Namespace", profile: "Profile" };
// A search matches anywhere in a name, but only the start of a term: "serv" must not find each "observe".
const NAMES = ["cluster", "group", "container"];
const TERMS = ["vpa", "kind", "profile", "mode", "reason"];
const DEFAULT_QUERY = { text: "", cluster: "", group: "", namespace: "", profile: "", state: "", sort: "-impact" };

function hasNote(...words) {
  return (row) => Object.values(row.notes).some((notes) => notes.some((note) => words.includes(note.word)));
}

const hasSome = (resource, part) => (row) => row[resource]?.total[part] > 0;

// The choices of the state filter, each as a title and a test of a row.
const STATES = {
  "cpu.spare": ["CPU spare", hasSome("cpu", "spare")],
  "cpu.short": ["CPU short", hasSome("cpu", "short")],
  "memory.spare": ["Memory spare", hasSome("memory", "spare")],
  "memory.short": ["Memory short", hasSome("memory", "short")],
  reachable: ["Reachable", (row) => RESOURCES.some((resource) => row[resource]?.total.reachable > 0)],
  capped: ["Held by a bound", hasNote("min", "max")],
  low: ["Low confidence", hasNote("low")],
  unsure: ["Unknown confidence", hasNote("unsure")],
  floor: ["At VPA's floor", hasNote("floor")],
  limit: ["Above its limit", hasNote("limit")],
  hpa: ["Scaled by an HPA", hasNote("hpa")],
  oom: ["OOM-killed", hasNote("oom")],
  uncounted: ["Not in the totals", hasNote("uncounted")],
  fault: ["Not working", hasNote("fault")],
};

// The choices of the sort, each as a title and the value of a row.
const SORTS = {
  impact: ["impact", (row) => row.impact],
  name: ["name", (row) => [row.workload, row.namespace, row.container].join(" ")],
  pods: ["pods", (row) => row.replicas],
  days: ["days of history", (row) => row.historyDays],
  "cost.spare": ["cost of spare", (row) => row.sums.cost.spare],
  "cost.reachable": ["reachable cost", (row) => row.sums.cost.reachable],
  ...resourceSorts("cpu"),
  ...resourceSorts("memory"),
};

function resourceSorts(resource) {
  const title = TITLES[resource];
  const ifKnown = (value) => (row) => (row[resource] && row[resource].request !== null ? value(row[resource]) : null);
  return {
    [resource + ".spare"]: [title + " spare", ifKnown((c) => c.total.spare)],
    [resource + ".short"]: [title + " short", ifKnown((c) => c.total.short)],
    [resource + ".request"]: [title + " request", (row) => row[resource]?.request],
    [resource + ".target"]: [title + " target", (row) => row[resource]?.target],
    [resource + ".ratio"]: [title + " request ÷ target", ifKnown((c) => c.request / Math.max(1, c.target))],
  };
}

const view = { query: DEFAULT_QUERY, rows: [], shown: PAGE_SIZE, open: new Set(), whole: new Set(), printing: false, typing: false };
const sortOf = ({ sort }) => ({ key: sort.replace(/^-/, ""), descending: sort.startsWith("-") });

const isOffered = (name, value) => [...form.elements[name].options].some((option) => option.value === value);

// An unknown state or sort is dropped. An unknown team is kept, or its link would show everyone's figures as its own.
function readQuery() {
  const query = { ...DEFAULT_QUERY };
  const address = new URLSearchParams(location.hash.slice(1));
  for (const name of Object.keys(query).filter((name) => address.has(name))) {
    const value = address.get(name);
    if (name === "text" || name in FIELDS || isOffered(name, value)) query[name] = value;
  }
  return query;
}

// One run of typing is one step for Back.
function navigate(changes, typing = false) {
  const entries = Object.entries({ ...view.query, ...changes });
  const hash = "#" + new URLSearchParams(entries.filter(([name, value]) => value !== DEFAULT_QUERY[name]));
  if (hash !== (location.hash || "#")) {
    if (typing && view.typing) history.replaceState(null, "", hash);
    else history.pushState(null, "", hash);
  }
  view.typing = typing;
  draw();
  revealRows();
}

const isSticky = () => getComputedStyle(form).position === "sticky";

// The filters come to the top if the first row is out of sight, on either side.
function revealRows() {
  const { top } = find("#shown").getBoundingClientRect();
  const first = find("#containers").getBoundingClientRect().top;
  if (top < (isSticky() ? form.offsetHeight : 0) || first > innerHeight - 200) scrollBy(0, top - form.offsetHeight);
}

// A browser takes what is under the filters and the headings for visible.
function uncover({ target }) {
  if (!isSticky() || !target.matches("#containers tbody :focus-visible, #problems :focus-visible")) return;
  const bar = target.closest("#containers") ? find("#containers thead") : form;
  const hidden = bar.getBoundingClientRect().bottom + 4 - target.getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, -hidden);
}

function sorted(rows) {
  const { key, descending } = sortOf(view.query);
  const [, valueOf] = SORTS[key];
  const collator = new Intl.Collator("en", { numeric: true });
  function compare(a, b) {
    // Rows with no such value go last, in either direction.
    if (a === null || b === null) return (a === null) - (b === null);
    const order = typeof a === "string" ? collator.compare(a, b) : a - b;
    return descending ? -order : order;
  }
  return rows
    .map((row) => ({ row, value: valueOf(row) ?? null }))
    .sort((a, b) => compare(a.value, b.value))
    .map(({ row }) => row);
}

const workloadKey = (item) => [item.cluster, item.namespace, item.kind, item.workload].join("\n");
const inCluster = (item, name) => (item.cluster ? `${item.cluster}:${name}` : name);
const vpaName = (item) => inCluster(item, `${item.namespace}/${item.vpa}`);

// Returns the rows, problems and verdicts that a query leaves.
function filter(query) {
  const words = query.text.toLowerCase().split(/\s+/);
  const matches = (item) =>
    Object.keys(FIELDS).every((field) => !query[field] || named(item[field]) === query[field]) &&
    words.every((word) => item.names.includes(word) || item.terms.some((term) => term.startsWith(word)));
  const rows = report.rows.filter((row) => matches(row) && (!query.state || STATES[query.state][1](row)));
  // A problem or a verdict is shown with its workload's rows. With no such row, it must match by itself,
  // and the only state that it can match is that of not working.
  const workloads = new Set(rows.map(workloadKey));
  const keeps = (item, matchesState) => workloads.has(workloadKey(item)) || (matches(item) && matchesState);
  return {
    rows,
    problems: report.problems.filter((problem) => keeps(problem, !query.state || query.state === "fault")),
    verdicts: report.verdicts.filter((verdict) => keeps(verdict, !query.state)),
  };
}

function draw() {
  const focused = document.activeElement?.dataset?.key;
  view.query = readQuery();
  for (const [name, value] of Object.entries(view.query)) {
    if (form.elements[name].value !== value) form.elements[name].value = value;
  }
  const { rows, problems, verdicts } = filter(view.query);
  view.rows = sorted(rows);
  view.shown = PAGE_SIZE;
  const sums = total(view.rows);
  drawHeadline(sums, problems);
  drawQuery(problems);
  drawTiles(sums);
  drawTotals();
  drawProblems(problems);
  drawVerdicts(verdicts);
  drawHeadings();
  drawRows();
  refocus(focused);
}

function refocus(key) {
  const control = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  control?.focus({ preventScroll: true });
}

function drawHeadline({ cost }, problems) {
  const failing = new Set(problems.map(vpaName));
  const vpas = new Set([...view.rows.filter((row) => row.vpa).map(vpaName), ...failing]);
  let text = `${counted(vpas.size, "VPA")}, ${whole.format(failing.size)} not working; `;
  if (view.rows.length && !vpas.size) text = "";
  text += `${counted(view.rows.length, "container")} with a recommendation.`;
  if (cost.requested) text += ` They request ${money(cost.requested)} a month, of which ${money(cost.spare)} is spare.`;
  find("#headline").textContent = missing() || text;
  const net = cost.reachable - cost.raised;
  const uncounted = view.rows.filter(hasNote("uncounted")).length;
  const sentences = [];
  if (cost.reachable || cost.raised) {
    sentences.push(`rightsize would cut ${money(cost.reachable)} and add ${money(cost.raised)}:`);
    sentences.push(`a net ${net < 0 ? "cost" : "saving"} of ${money(Math.abs(net))} a month.`);
  }
  if (uncounted) sentences.push(`${counted(uncounted, "container")} left out, as what really runs is unknown.`);
  find("#saving").textContent = sentences.join(" ");
}

// Says what the address names and the page lacks, if anything.
function missing() {
  const field = Object.keys(FIELDS).find((name) => !isOffered(name, view.query[name]));
  return field ? `There is no ${(FIELDS[field] || field).toLowerCase()} “${view.query[field]}” on this page.` : "";
}

// The filters and the sort are also shown as text, since the boxes are not printed.
function drawQuery(problems) {
  const { query, rows } = view;
  const filters = [];
  for (const [field, title] of Object.entries(FIELDS)) {
    if (query[field]) filters.push(`${title} ${query[field]}`);
  }
  if (query.state) filters.push(STATES[query.state][0]);
  if (query.text.trim()) filters.push(`“${query.text.trim()}”`);
  const count = `${whole.format(rows.length)} of ${counted(report.rows.length, "container")}`;
  const rowless = new Set([...rows, ...problems].map(workloadKey)).size - new Set(rows.map(workloadKey)).size;
  const more = query.state === "fault" && rowless ? `, and ${counted(rowless, "workload")} with no row` : "";
  const filtered = filters.length ? `${count}${more}: ${filters.join(", ")}. ` : "";
  find("#shown").textContent = filtered + form.elements.sort.selectedOptions[0].text + ".";
}

function drawTiles(sums) {
  const tiles = ["spare", "short"].flatMap((side) => RESOURCES.map((resource) => tile(resource, side, sums[resource])));
  fill(find("#tiles"), missing() ? [] : tiles);
}

function tile(resource, side, sum) {
  const lines = [];
  if (sum.requested) {
    lines.push(`${Math.round((100 * sum[side]) / sum.requested)}% of ${brief(resource, sum.requested)} requested`);
  } else if (!sum.unknown) {
    lines.push("nothing is requested");
  }
  if (sum[side] > 0) lines.push(`${money(sum.cost[side])} a month`);
  if (side === "spare" && sum.spare > 0) {
    lines.push(`${brief(resource, sum.reachable)} reachable, ${money(sum.cost.reachable)}`);
  }
  if (sum.unknown > 0) lines.push(`requests unknown for ${counted(sum.unknown, "container")}`);

  const state = `${resource}.${side}`;
  const isChosen = view.query.state === state;
  const choose = () => navigate(isChosen ? { state: "" } : { state, sort: "-" + state });
  const figure = sum.unknown && !sum.requested && !sum.short ? "unknown" : brief(resource, sum[side]);
  const content = [STATES[state][0], element("strong", side, figure), ...lines.map((l) => element("small", "", l))];
  return withAttributes(button("card", "tile " + state, choose, ...content), { "aria-pressed": isChosen });
}

function drawTotals() {
  const fields = Object.keys(FIELDS).filter((field) => !form.elements[field].hidden);
  find("#breakdowns").hidden = view.rows.length === 0;
  fill(find("#totals"), fields.map(totalsCard));
}

// A long list ends in a button for the rest. It never scrolls in a box, where that rest would go unnoticed.
function firstOf(key, lines, most) {
  if (lines.length <= most + 1 || view.whole.has(key) || view.printing) return lines;
  const showAll = () => {
    view.whole.add(key);
    draw();
  };
  const control = button("rest", "all " + key, showAll, `Show all ${whole.format(lines.length)}`);
  const cell = withAttributes(element("td", "", control), { colspan: lines[0].cells.length });
  return [...lines.slice(0, most), element("tr", "", cell)];
}

function totalsCard(field) {
  const groups = new Map();
  for (const row of view.rows) {
    const name = named(row[field]);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(row);
  }
  const totals = [...groups].map(([name, rows]) => ({ name, ...total(rows) })).sort((a, b) => b.impact - a.impact);
  const lines = totals.map((sums) => totalsRow(field, sums));
  const body = element("tbody", "");
  fill(body, firstOf(field, lines, 3));
  const titles = ["CPU spare", "Memory spare", "Spare cost"].map((title) => element("th", "number", title));
  const head = element("thead", "", element("tr", "", element("th", "", FIELDS[field]), ...titles));
  return withAttributes(element("div", "card", element("table", "", head, body)), { id: field + "s" });
}

function totalsRow(field, sums) {
  const isChosen = view.query[field] === sums.name;
  const choose = () => navigate({ [field]: isChosen ? "" : sums.name });
  // The filters do the same, so the keyboard passes over these, as it does over the headings.
  const attributes = { "aria-pressed": isChosen, tabindex: -1 };
  const name = withAttributes(button("", `${field} ${sums.name}`, choose, sums.name), attributes);
  const figure = (main, minor) => element("td", "number", main, element("small", "", minor));
  const amounts = RESOURCES.map((resource) => {
    const { spare, short } = sums[resource];
    return figure(element("span", "spare", brief(resource, spare)), brief(resource, short) + " short");
  });
  const cost = figure(cents.format(sums.cost.spare), cents.format(sums.cost.reachable) + " reachable");
  return element("tr", "", element("td", "", name), ...amounts, cost);
}

function listRow(name, badgeClass, badge, lines) {
  return element(
    "tr",
    "",
    element("td", "", name),
    element("td", "", element("span", badgeClass, badge)),
    element("td", "", ...lines.map((line) => element("div", "", line))),
  );
}

function drawProblems(problems) {
  const count = new Set(problems.map(vpaName)).size;
  find("#problems").hidden = count === 0;
  find("#problems summary").textContent = `${counted(count, "VPA")} ${count === 1 ? "is" : "are"} not working`;
  const rows = problems.map((problem) => listRow(vpaName(problem), "badge fault", problem.reason, [problem.message]));
  fill(find("#problems tbody"), rows);
  // One with no recommendation has no row, so only this list shows it.
  if (view.query.state === "fault" || view.rows.length === 0) find("#problems").open = true;
}

function drawVerdicts(verdicts) {
  const ready = verdicts.filter((verdict) => verdict.ready).length;
  const count = `${whole.format(ready)} of ${counted(verdicts.length, "workload")}`;
  find("#readiness").hidden = !report.readyFor;
  find("#readiness summary").textContent = `Ready for ${report.readyFor}: ${count}`;
  fill(find("#readiness tbody"), firstOf("verdicts", verdicts.map(verdictRow), 5));
  const own = [...new Set(verdicts.map((verdict) => verdict.rule))].join("");
  find("#rules").hidden = !own;
  find("#rules code").textContent = verdicts.length === report.verdicts.length ? report.rules : own;
}

function verdictRow(verdict) {
  const name = inCluster(verdict, `${verdict.kind} ${verdict.namespace}/${verdict.workload}`);
  if (verdict.ready) return listRow(name, "badge acts", "ready", verdict.details);
  return listRow(name, "badge", "not ready", verdict.details);
}

function drawHeadings() {
  const { key, descending } = sortOf(view.query);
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
  const lines = view.rows.slice(0, shown).flatMap((row) => containerRows(row, view.open));
  fill(find("#containers tbody"), lines);
  find("#none").hidden = view.rows.length > 0;
  find("#more").hidden = left <= 0;
  find("#next").textContent = `Show ${Math.min(PAGE_SIZE, left)} more`;
}

function showMore(more) {
  const first = view.rows[view.shown];
  view.shown += more;
  drawRows();
  refocus("row " + first.index);
}

// The lists that were open before printing opened them all.
let wereOpen = [];

function setPrinting(printing) {
  if (printing === view.printing) return;
  view.printing = printing;
  const lists = [...document.querySelectorAll("details")];
  if (printing) wereOpen = lists.filter((list) => list.open);
  for (const list of lists) list.open = printing || wereOpen.includes(list);
  drawTotals();
  drawVerdicts(filter(view.query).verdicts);
  drawRows();
}

function offerChoices() {
  const items = [...report.rows, ...report.problems, ...report.verdicts];
  const byWorkload = new Map([...report.problems, ...report.rows].map((item) => [workloadKey(item), item]));
  for (const item of items) {
    item.profile ??= byWorkload.get(workloadKey(item))?.profile;
    item.names = [`${item.namespace}/${item.workload}`, ...NAMES.map((field) => item[field])].join(" ").toLowerCase();
    item.terms = TERMS.map((field) => (item[field] ?? "").toLowerCase());
  }
  for (const field of Object.keys(FIELDS)) {
    const names = new Set(items.map((item) => named(item[field])));
    for (const name of [...names].sort()) form.elements[field].add(new Option(name, name));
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
  form.oninput = ({ target }) => navigate({ [target.name]: target.value }, target.name === "text");
  form.onsubmit = (event) => event.preventDefault();
  find("#clear").onclick = () => navigate(DEFAULT_QUERY);
  for (const control of document.querySelectorAll("[data-sort]")) {
    control.onclick = () => {
      const { key, descending } = sortOf(view.query);
      const chosen = control.dataset.sort;
      // A second click reverses the order. The first sorts names from A, and figures from the largest.
      const descend = chosen === key ? !descending : chosen !== "name";
      navigate({ sort: (descend ? "-" : "") + chosen });
    };
  }
  find("#next").onclick = () => showMore(PAGE_SIZE);
  find("#all").onclick = () => showMore(Infinity);
  find("#problems").open = isSticky() && report.problems.length <= 5;
  find("#breakdowns").open = isSticky();
  find("#skip").onclick = () => find(".toggle")?.focus();
  addEventListener("focusin", uncover);
  find("#warnings").textContent = report.warnings.join(" ");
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
