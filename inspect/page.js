"use strict";
// Operators by keys. Whatever comes from the snapshot or the address reaches the document as text, never as
// markup. page.cpp writes the data, and has applied the rules.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rulings = data.rulings.map(([kind, ending, attempts]) => ({ kind, ending, attempts }));
const kernels = data.kernels.map(([key, description, owner]) => ({ key, description, owner: data.owners[owner] }));
const operators = data.operators.map(([name, schema, shape, own, owner]) => ({
  name,
  schema,
  kernels: own.map((position) => kernels[position]),
  rulings: data.shapes[shape],  // Operators with like kernels share this array.
  owner: data.owners[owner],
  spellings: [name, name.replace("::", ".")].map((spelling) => spelling.toLowerCase()),
}));

// Each kind has a letter too, for those who cannot tell the colours apart.
const kinds = {
  kernel: ["K", "kernel"],
  composite: ["C", "composite"],
  math: ["M", "math kernel"],
  autograd: ["A", "autograd kernel"],
  fallback: ["F", "fallback"],
  fallthrough: ["↓", "fallthrough"],
  ambiguous: ["!", "ambiguous"],
  missing: ["", "missing"],
};
const endings = {
  kernel: "A call that reaches this key runs the kernel that is marked.",
  fallthrough: "A call passes over this key.",
  missing: "A call that reaches this key fails, if nothing here takes it.",
  ambiguous: "A call that reaches this key fails: the entry is ambiguous.",
};

const matrix = byId("matrix");
let rows = [];     // The operators that pass the filters.
let columns = [];  // Positions in data.keys.
let totals = [];   // For each column, how many of the rows are of each kind.
let cursor = { row: 0, column: 0 };
let isExplaining = false;
let notice = "";   // What is wrong with the address.

const kindAt = (op, key) => rulings[op.rulings[key]]?.kind ?? "missing";
const kernelOf = (op, [position]) => (position < 0 ? kernels[data.fallbacks[~position]] : op.kernels[position]);
const isTriedFrom = (plugin, op, key) => (
  rulings[op.rulings[key]].attempts.some((attempt) => kernelOf(op, attempt).owner === plugin));

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Filters

const manyKeys = 40;
const keysWithKernels = new Set(operators.flatMap((op) => op.kernels.map((kernel) => kernel.key)));
const ownersOfOperators = new Set(operators.flatMap((op) => [op.owner, ...op.kernels.map((kernel) => kernel.owner)]));
const noFilter = {
  search: "", keys: "", plugin: "", states: [], ownKeys: data.keys.length > manyKeys && operators.length > manyKeys,
};
let filter = noFilter;

const wordsOf = (text) => text.toLowerCase().split(/[\s,]+/).filter(Boolean);
const withoutPython = (name) => name.replace(/^(torch|opyard)\.ops\./, "");

/** A word in quotes is a whole name, and any other a part of one. */
function matcher(word) {
  const whole = /^"(.*)"$/.exec(word)?.[1];
  return whole === undefined ? (name) => name.includes(word.replace(/^"/, "")) : (name) => name === whole;
}

/** A key must match any one word. */
function columnsOf({ keys, ownKeys }) {
  const matchers = (keys.toLowerCase().match(/"[^"]*"|[^\s,]+/g) ?? []).map(matcher);
  const isShown = (name) => (matchers.length > 0 ? matchers.some((matches) => matches(name.toLowerCase()))
    : !ownKeys || keysWithKernels.has(name) || keysWithKernels.has(name.replace(/^Autograd/, "")));
  return [...data.keys.keys()].filter((position) => isShown(data.keys[position]));
}

/** An operator must match every word. */
function rowsOf({ search, plugin, states }, keys) {
  const matchers = wordsOf(search).map(withoutPython).map((word) => (
    word.endsWith(".default") ? (name) => `${name}.default`.endsWith(word) : matcher(word)));
  // A fallback serves nearly every operator, so it counts only for a plugin that has nothing else.
  const isOfPlugin = ownersOfOperators.has(plugin)
    ? (op) => op.owner === plugin || op.kernels.some((kernel) => kernel.owner === plugin)
    : (op) => keys.some((key) => isTriedFrom(plugin, op, key));
  return operators.filter((op) => matchers.every((matches) => op.spellings.some(matches))
    && (plugin === "" || isOfPlugin(op))
    && (states.length === 0 || keys.some((key) => states.includes(kindAt(op, key)))));
}

function countKinds() {
  const sharing = new Map();
  for (const op of rows) sharing.set(op.rulings, (sharing.get(op.rulings) ?? 0) + 1);
  return columns.map((key) => {
    const counts = Object.fromEntries(Object.keys(kinds).map((kind) => [kind, 0]));
    for (const [shape, count] of sharing) counts[rulings[shape[key]].kind] += count;
    return counts;
  });
}

/** The cursor goes to `op` and `key` if they are shown, and the explanation stays open only then. */
function applyFilter(wanted, op = rows[cursor.row], key = columns[cursor.column]) {
  filter = wanted;
  columns = columnsOf(filter);
  rows = rowsOf(filter, columns);
  totals = countKinds();
  for (const [id, value] of [["search", filter.search], ["key-search", filter.keys], ["plugin", filter.plugin]]) {
    if (byId(id).value !== value) byId(id).value = value;
  }
  byId("own-keys").checked = filter.ownKeys;
  for (const box of byId("states").querySelectorAll("input")) box.checked = filter.states.includes(box.value);
  byId("count").textContent =
    `${rows.length} of ${operators.length} operators, ${columns.length} of ${data.keys.length} keys`;
  isExplaining &&= rows.includes(op) && columns.includes(key);
  layOut();
  if (isExplaining) {
    const { height, width } = view();
    matrix.scrollTo((columns.indexOf(key) - (width >> 1)) * size.cell, (rows.indexOf(op) - (height >> 1)) * size.row);
  }
  moveTo(isExplaining ? rows.indexOf(op) : 0, columns.indexOf(key));
}

// The address

let lastStep = "";
let unsaved = null;  // The address that a timer is about to set.

function address() {
  const cell = isExplaining && rows.length > 0 && columns.length > 0;
  const parts = [
    ["op", cell ? rows[cursor.row].name : ""],
    ["key", cell ? data.keys[columns[cursor.column]] : ""],
    ["search", filter.search],
    ["keys", filter.keys],
    ["plugin", filter.plugin],
    ["state", filter.states.join(",")],
    ["own-keys", filter.ownKeys === noFilter.ownKeys ? "" : Number(filter.ownKeys)],
  ].filter(([, value]) => value !== "");
  return `#${new URLSearchParams(parts)}`.replaceAll("%3A", ":").replaceAll("%2C", ",");
}

function saveAddress() {
  if (unsaved !== null) history.replaceState(null, "", unsaved);
  unsaved = null;
}

/**
 * Back undoes one step. Steps of one `series`, such as the letters of a search, count as one, and are saved
 * with a delay, since browsers limit how often a page may change its address.
 */
function remember(series = "") {
  const now = address();
  if (now === (unsaved ?? (location.hash || "#"))) return;
  if (series !== "" && series === lastStep) {
    if (unsaved === null) setTimeout(saveAddress, 300);
    unsaved = now;
  } else {
    saveAddress();
    history.pushState(null, "", now);
  }
  lastStep = series;
}

function followAddress() {
  [unsaved, lastStep] = [null, ""];
  const parts = new URLSearchParams(location.hash.slice(1));
  const text = (name) => parts.get(name) ?? "";
  const wanted = {
    search: text("search"),
    keys: text("keys"),
    plugin: data.owners.includes(text("plugin")) ? text("plugin") : "",
    states: text("state").split(",").filter((kind) => Object.hasOwn(kinds, kind)),
    ownKeys: parts.has("own-keys") ? text("own-keys") === "1" : noFilter.ownKeys,
  };
  const spelled = withoutPython(text("op")).replace(/\.default$/, "");
  const op = operators.find(({ name }) => name === text("op"))
    ?? operators.find(({ name }) => name === spelled || name.replace("::", ".") === spelled) ?? null;
  const key = parts.has("key") ? data.keys.indexOf(text("key")) : columnsOf(wanted)[0] ?? 0;
  const lacks = { op: op === null, key: key < 0, plugin: wanted.plugin !== text("plugin") };
  notice = Object.keys(lacks).filter((name) => lacks[name] && parts.has(name))
    .map((name) => `This page has no ${name === "op" ? "operator" : name} ${text(name)}.`).join(" ");
  isExplaining = op !== null && key >= 0;
  // A link to a cell shows it, whatever the filters say.
  if (isExplaining && !columnsOf(wanted).includes(key)) Object.assign(wanted, { keys: "", ownKeys: false });
  if (isExplaining && !rowsOf(wanted, columnsOf(wanted)).includes(op)) {
    Object.assign(wanted, { search: "", plugin: "", states: [] });
  }
  applyFilter(wanted, op, key);
}

// The matrix. Only the cells in view exist, and scrolling fills them again.

const size = { cell: 0, row: 0, name: 0, head: 0, total: 17 };
const fonts = { name: "12px ui-monospace, monospace", key: "600 12px system-ui, sans-serif" };
const ruler = document.createElement("canvas").getContext("2d");
let totalKinds = [];  // Those that have a row of totals.
let drawnTop = 0;

function widthOf(text, font) {
  if (ruler.font !== font) ruler.font = font;
  return Math.ceil(ruler.measureText(text).width);
}

/** Makes room for the longest name. Where that would leave none for the cells, names take several lines. */
function measure() {
  const [padding, line, maxLines] = [26, 14, 8];
  const widest = (widths) => widths.reduce((most, width) => Math.max(most, width), 0);
  const name = Math.max(150, widest(rows.map((op) => (op.width ??= widthOf(op.name, fonts.name)))));
  const room = Math.max(150, Math.floor(matrix.clientWidth * 0.55) - padding);
  const lines = name <= room ? 1 : Math.min(maxLines, Math.ceil(name / (room - line)));
  size.name = Math.min(name, room) + padding;
  size.row = lines * line + 6;
  const key = widest(columns.map((position) => widthOf(data.keys[position], fonts.key)));
  const keyLines = key > 150 ? 2 : 1;
  size.head = Math.min(Math.ceil(key / keyLines) + 22, Math.max(60, Math.floor(matrix.clientHeight / 2)));
  const occurs = (kind) => totals.some((counts) => counts[kind] > 0);
  totalKinds = byId("show-totals").checked ? Object.keys(kinds).filter(occurs) : [];
  size.cell = Math.max(keyLines * line + 4, 20, totalKinds.length > 0 ? 7 * `${operators.length}`.length + 3 : 0);
  for (const [part, pixels] of Object.entries(size)) matrix.style.setProperty(`--${part}`, `${pixels}px`);
}

/** The rows and columns that fit whole, and the first of each. */
function view() {
  const room = matrix.clientHeight - size.head - totalKinds.length * size.total - 6;
  const height = Math.max(1, Math.floor(room / size.row));
  const width = Math.max(1, Math.floor((matrix.clientWidth - size.name) / size.cell));
  const within = (first, count, shown) => Math.max(0, Math.min(Math.round(first), count - shown));
  return {
    height,
    width,
    top: within(matrix.scrollTop / size.row, rows.length, height),
    left: within(matrix.scrollLeft / size.cell, columns.length, width),
  };
}

/** Makes the elements, for a new size or a new filter. */
function layOut() {
  measure();
  const { height, width } = view();
  const extent = byId("extent").style;
  extent.height = `${matrix.clientHeight + Math.max(0, rows.length - height) * size.row}px`;
  extent.width = `${matrix.clientWidth + Math.max(0, columns.length - width) * size.cell}px`;
  byId("window").style.height = `${matrix.clientHeight}px`;
  byId("window").style.width = `${matrix.clientWidth}px`;
  const withRole = (role, className = "") => Object.assign(element("div", className), { role });
  const makeCell = (role, className) => withRole(role, className).appendChild(new Text()).parentNode;
  const makeRows = (count, firstRole, role) => Array.from({ length: count }, () => {
    const row = withRole("row", "row");
    row.append(makeCell(firstRole, "name"));
    for (let i = 0; i < Math.min(width, columns.length); ++i) row.append(makeCell(role));
    return row;
  });
  byId("head").replaceChildren(...makeRows(1, "columnheader", "columnheader"));
  byId("body").replaceChildren(...makeRows(Math.min(height, rows.length), "rowheader", "gridcell"));
  byId("totals").replaceChildren(...makeRows(totalKinds.length, "rowheader", "gridcell"));
  matrix.ariaRowCount = 1 + rows.length + totalKinds.length;
  matrix.ariaColCount = 1 + columns.length;
  draw();
}

function update(node, className, text) {
  if (node.className !== className) node.className = className;
  if (node.firstChild.data !== text) node.firstChild.data = text;  // Cheaper than a new text node.
}

/** After a short scroll, the rows that left the view go round to the other end, and the rest need no change. */
function rotateRows(top) {
  const lines = [...byId("body").children];
  const shift = top - drawnTop;
  drawnTop = top;
  if (Math.abs(shift) > lines.length / 2) return;
  if (shift > 0) byId("body").append(...lines.slice(0, shift));
  if (shift < 0) byId("body").prepend(...lines.slice(shift));
}

/** Whether the filters are about other cells. */
function isFaded(op, key) {
  if (filter.states.length > 0) return !filter.states.includes(kindAt(op, key));
  return filter.plugin !== "" && !isTriedFrom(filter.plugin, op, key);
}

function draw() {
  const { top, left } = view();
  rotateRows(top);
  const mark = (isCurrent) => (isCurrent ? " current" : "");
  // The window may have grown, and then layOut is about to run.
  const cellsOf = (line) => [...line.children].slice(1, 1 + columns.length - left);
  cellsOf(byId("head").firstChild).forEach((node, x) => {
    update(node, `key${mark(left + x === cursor.column)}`, data.keys[columns[left + x]]);
    node.ariaColIndex = left + x + 2;
  });
  matrix.removeAttribute("aria-activedescendant");
  byId("cursor")?.removeAttribute("aria-label");
  byId("cursor")?.removeAttribute("id");
  [...byId("body").children].slice(0, rows.length - top).forEach((line, y) => {
    const op = rows[top + y];
    line.ariaRowIndex = top + y + 2;
    update(line.firstChild, `name${mark(top + y === cursor.row)}`, op.name);
    line.firstChild.title = op.schema;
    cellsOf(line).forEach((cell, x) => {
      const key = columns[left + x];
      const kind = kindAt(op, key);
      const isCurrent = top + y === cursor.row && left + x === cursor.column;
      update(cell, `cell ${kind}${isFaded(op, key) ? " faded" : ""}${mark(isCurrent)}`, kinds[kind][0]);
      if (!isCurrent) return;
      cell.id = "cursor";
      cell.ariaLabel = `${op.name}, ${data.keys[key]}: ${kinds[kind][1]}`;
      matrix.setAttribute("aria-activedescendant", "cursor");
    });
  });
  [...byId("totals").children].forEach((line, y) => {
    const kind = totalKinds[y];
    line.ariaRowIndex = rows.length + y + 2;
    update(line.firstChild, "name", `total ${kinds[kind][1]}`);
    cellsOf(line).forEach((cell, x) => {
      const count = totals[left + x][kind];
      update(cell, count > 0 ? `total ${kind}` : "total", count > 0 ? `${count}` : "");
    });
  });
}

function moveTo(row, column) {
  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  cursor = { row: clamp(row, 0, rows.length - 1), column: clamp(column, 0, columns.length - 1) };
  const { height, width, top, left } = view();
  matrix.scrollTo(clamp(left, cursor.column - width + 1, cursor.column) * size.cell,
    clamp(top, cursor.row - height + 1, cursor.row) * size.row);
  draw();
  explain();
}

// The panel

function explain() {
  const panel = byId("explanation");
  const op = rows[cursor.row];
  const key = columns[cursor.column];
  if (!isExplaining || op === undefined || key === undefined) {
    const hint = op === undefined || key === undefined ? "Nothing passes these filters."
      : "Click a cell, or press Enter on it, to see why it has its kernel. Click a total to list its operators.";
    panel.replaceChildren(element("p", "notice", notice), element("p", "faint", hint),
      element("p", "faint", "The arrows, Page Up, Page Down, Home and End move. / searches, and Escape closes."));
    return;
  }
  const ruling = rulings[op.rulings[key]];
  const list = element("ol", "");
  for (const attempt of ruling.attempts) {
    const [, outcome, label, reason] = attempt;
    const kernel = kernelOf(op, attempt);
    const item = element("li", outcome === "runs" ? "runs" : "");
    item.append(element("strong", "", outcome), `: ${label} at ${kernel.key}`, element("div", "faint", reason),
      element("code", "", kernel.description));
    list.append(item);
  }
  const counts = Object.entries(totals[cursor.column]).filter(([, count]) => count > 0)
    .map(([kind, count]) => `${count} ${kinds[kind][1]}`);
  panel.replaceChildren(element("h2", "", `${op.name} at ${data.keys[key]}`), element("code", "faint", op.schema),
    element("p", "notice", notice), element("p", "", endings[ruling.ending]), list,
    element("p", "faint", `Totals at ${data.keys[key]}: ${counts.join(", ")}.`),
    Object.assign(element("a", "", "Link to this cell"), { href: address() }));
}

// Input

function changeFilter(change, series = "") {
  notice = "";
  applyFilter({ ...filter, ...change });
  remember(series);
}

matrix.addEventListener("keydown", (event) => {
  const { row, column } = cursor;
  const target = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - view().height, column],
    PageDown: [row + view().height, column],
    Home: [event.ctrlKey ? 0 : row, 0],
    End: [event.ctrlKey ? Infinity : row, Infinity],
    Enter: [row, column],
    " ": [row, column],
    Escape: [row, column],
  }[event.key];
  if (!target || event.altKey || event.metaKey) return;
  event.preventDefault();
  const toggles = ["Enter", " ", "Escape"].includes(event.key);
  if (toggles) isExplaining = event.key !== "Escape";
  notice = "";
  moveTo(...target);
  if (toggles || isExplaining) remember(toggles ? "" : "moves");
});
matrix.addEventListener("click", ({ target }) => {
  if (target.role !== "gridcell") return;
  const position = (node) => [...node.parentNode.children].indexOf(node);
  const { top, left } = view();
  const [line, column] = [position(target.parentNode), left + position(target) - 1];
  if (byId("totals").contains(target)) {
    if (target.textContent !== "") changeFilter({ keys: `"${data.keys[columns[column]]}"`, states: [totalKinds[line]] });
    return;
  }
  [isExplaining, notice] = [true, ""];
  moveTo(top + line, column);
  remember();
});
matrix.addEventListener("scroll", draw, { passive: true });
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.type === "search";
  if (isTyping ? !["Enter", "ArrowDown"].includes(event.key) : event.key !== "/") return;
  event.preventDefault();
  (isTyping ? matrix : byId("search")).focus();
});
byId("search").addEventListener("input", ({ target }) => changeFilter({ search: target.value }, "search"));
byId("key-search").addEventListener("input", ({ target }) => changeFilter({ keys: target.value }, "keys"));
byId("plugin").addEventListener("change", ({ target }) => changeFilter({ plugin: target.value }));
byId("own-keys").addEventListener("change", ({ target }) => changeFilter({ ownKeys: target.checked }));
byId("states").addEventListener("change", () => changeFilter({
  states: [...byId("states").querySelectorAll(":checked")].map((box) => box.value),
}));
byId("reset").addEventListener("click", () => changeFilter(noFilter));
byId("show-totals").addEventListener("change", layOut);
addEventListener("popstate", followAddress);

for (const [kind, [letter, meaning]] of Object.entries(kinds)) {
  byId("states").appendChild(element("label", "")).append(
    Object.assign(element("input", ""), { type: "checkbox", value: kind }),
    Object.assign(element("span", `cell ${kind}`, letter), { ariaHidden: "true" }), meaning);
}
for (const owner of data.owners.filter(Boolean).sort()) byId("plugin").append(new Option(owner, owner));
byId("plugin").hidden = byId("plugin").length === 1;
for (const [part, font] of Object.entries(fonts)) matrix.style.setProperty(`--${part}-font`, font);
byId("source").textContent = data.source;
followAddress();
new ResizeObserver(() => {
  layOut();
  if (isExplaining) moveTo(cursor.row, cursor.column);
}).observe(matrix);
matrix.focus();
