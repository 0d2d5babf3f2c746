"use strict";
// Helpers for building elements, and for formatting and adding up figures. The scripts are joined into one.

const UNITS = { cpu: "m", memory: "Mi" };
const TITLES = { cpu: "CPU", memory: "Memory" };
const RESOURCES = Object.keys(UNITS);

const find = (selector) => document.querySelector(selector);
const report = JSON.parse(find("#report").textContent);

// Strings become text nodes here, and nothing else builds the page: no name is ever parsed as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

// The key lets the button get the focus back after a redraw.
function button(className, key, onclick, ...children) {
  const node = element("button", className, ...children);
  node.onclick = onclick;
  return withAttributes(node, { type: "button", "data-key": key });
}

function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

const whole = new Intl.NumberFormat("en-US");
const cents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const counted = (n, noun) => `${whole.format(n)} ${noun}${n === 1 ? "" : "s"}`;
const money = (value) => `${cents.format(value)} ${report.currency}`;
const named = (name) => name || "(none)";

// An amount has no separators, so that it can go into a manifest.
const amount = (resource, value) => value + UNITS[resource];

// Sums read better in cores and Gi.
function brief(resource, value) {
  const [size, unit] = resource === "cpu" ? [1000, " cores"] : [1024, "Gi"];
  return value < 2 * size ? amount(resource, value) : Math.round((value / size) * 10) / 10 + unit;
}

const PARTS = ["requested", "spare", "short", "reachable", "raised"];

function total(rows) {
  const zeros = () => Object.fromEntries(PARTS.map((part) => [part, 0]));
  const sums = { impact: 0, cost: zeros() };
  for (const row of rows) sums.impact += row.impact;
  for (const resource of RESOURCES) {
    const sum = { ...zeros(), cost: zeros(), unknown: 0 };
    sums[resource] = sum;
    for (const comparison of rows.map((row) => row[resource]).filter(Boolean)) {
      if (comparison.request === null || comparison.uncounted) sum.unknown++;
      for (const part of PARTS) {
        sum[part] += comparison.total[part];
        sum.cost[part] += comparison.cost[part];
        sums.cost[part] += comparison.cost[part];
      }
    }
  }
  return sums;
}
