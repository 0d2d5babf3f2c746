// The chart of a container's usage, against its request and the one that rightsize would give it.

const [WIDTH, HEIGHT] = [360, 100];

function shape(tag, attributes) {
  return withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
}

// Each value is a step of its own, so that a gap in the history stays a gap.
function steps(values, y) {
  const width = WIDTH / values.length;
  const step = (value, i) => `M${(i * width).toFixed(1)},${HEIGHT}V${y(value)}h${width.toFixed(2)}V${HEIGHT}z`;
  return values.map((value, i) => (value === null ? "" : step(value, i))).join("");
}

function historyChart(resource, history, request) {
  const levels = [["now", request], ["next", history.next === request ? 0 : history.next]].filter(([, value]) => value);
  const peak = Math.max(...history.peaks);
  const top = 1.08 * Math.max(1, peak, ...levels.map(([, value]) => value));
  const y = (value) => (HEIGHT * (1 - value / top)).toFixed(1);
  const keys = [["peak", "peak " + amount(resource, peak)]];
  if (history.means) keys.push(["mean", "mean"]);
  for (const [name, value] of levels) keys.push([name, (name === "now" ? "request " : "new ") + amount(resource, value)]);
  const drawing = shape("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${TITLES[resource]} usage: ${keys.map(([, text]) => text).join(", ")}`,
  });
  drawing.append(
    shape("path", { class: "peak", d: steps(history.peaks, y) }),
    shape("path", { class: "mean", d: steps(history.means ?? [], y) }),
    ...levels.map(([name, value]) => shape("path", { class: name, d: `M0,${y(value)}H${WIDTH}` })),
  );
  const dates = element("small", "dates", ...[history.start, history.end].map((at) => element("span", "", at.slice(0, 10))));
  const legend = element("small", "keys", ...keys.map(([name, text]) => element("span", name, text)));
  const replay = history.replay ? [element("p", "", `Replayed against the request: ${history.replay}.`)] : [];
  return element("div", "history", drawing, dates, legend, ...replay);
}
