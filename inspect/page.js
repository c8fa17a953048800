"use strict";
// The matrix. Only the cells in view exist, and scrolling fills them again. Whatever comes from the snapshot
// reaches the document as text, never as markup. page.cpp writes the data, and has applied the rules.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const operators = data.operators.map(([name, schema, shape, kernels]) => (
  { name, schema, kernels, rulings: data.shapes[shape], lowerName: name.toLowerCase() }));
const rulings = data.rulings.map(([kind, ending, attempts]) => ({ kind, ending, attempts }));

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
const size = { cell: 20, name: 270, head: 150 };
const manyKeys = 40;

const matrix = byId("matrix");
let rows = [];     // The operators that match the search.
let columns = [];  // Positions in data.keys.
let cursor = { row: 0, column: 0 };
let drawnTop = 0;
let isExplaining = false;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function update(node, className, text) {
  if (node.className !== className) node.className = className;
  if (node.firstChild.data !== text) node.firstChild.data = text;  // Cheaper than a new text node.
}

/** The rows and columns that fit whole, and the first of each. */
function view() {
  return {
    height: Math.max(1, Math.floor((matrix.clientHeight - size.head) / size.cell)),
    width: Math.max(1, Math.floor((matrix.clientWidth - size.name) / size.cell)),
    top: Math.round(matrix.scrollTop / size.cell),
    left: Math.round(matrix.scrollLeft / size.cell),
  };
}

/** Makes the elements, for a new size or a new search. */
function layOut() {
  const { height, width } = view();
  const extent = byId("extent").style;
  extent.height = `${matrix.clientHeight + Math.max(0, rows.length - height) * size.cell}px`;
  extent.width = `${matrix.clientWidth + Math.max(0, columns.length - width) * size.cell}px`;
  const withRole = (role, className = "") => Object.assign(element("div", className), { role });
  const makeCell = (role, className) => withRole(role, className).appendChild(new Text()).parentNode;
  const makeRow = (className, firstRole, role) => {
    const row = withRole("row", className);
    row.append(makeCell(firstRole, "name"));
    for (let i = 0; i < Math.min(width, columns.length); ++i) row.append(makeCell(role));
    return row;
  };
  const frame = byId("window");
  frame.style.height = `${matrix.clientHeight}px`;
  frame.style.width = `${matrix.clientWidth}px`;
  frame.replaceChildren(makeRow("row head", "columnheader", "columnheader"));
  for (let i = 0; i < Math.min(height, rows.length); ++i) frame.append(makeRow("row", "rowheader", "gridcell"));
  matrix.ariaRowCount = rows.length + 1;
  matrix.ariaColCount = columns.length + 1;
  draw();
}

/** The positions that the first row and the first cell of the window show. */
function corner() {
  const { height, width, top, left } = view();
  const within = (first, count, room) => Math.max(0, Math.min(first, count - room));
  return { top: within(top, rows.length, height), left: within(left, columns.length, width) };
}

/** After a short scroll, the rows that left the view go round to the other end, and the rest need no change. */
function rotateRows(top) {
  const [head, ...lines] = byId("window").children;
  const shift = top - drawnTop;
  drawnTop = top;
  if (Math.abs(shift) > lines.length / 2) return;
  if (shift > 0) head.parentNode.append(...lines.slice(0, shift));
  if (shift < 0) head.after(...lines.slice(shift));
}

function draw() {
  const { top, left } = corner();
  rotateRows(top);
  const [head, ...lines] = byId("window").children;
  const mark = (isCurrent) => (isCurrent ? " current" : "");
  [...head.children].slice(1).forEach((node, x) => {
    update(node, `key${mark(left + x === cursor.column)}`, data.keys[columns[left + x]] ?? "");
    node.ariaColIndex = left + x + 2;
  });
  matrix.removeAttribute("aria-activedescendant");
  document.getElementById("cursor")?.removeAttribute("id");
  lines.forEach((line, y) => {
    const op = rows[top + y];
    if (!op) return;  // The window has grown, and layOut is about to run.
    const [name, ...cells] = line.children;
    line.ariaRowIndex = top + y + 2;
    update(name, `name${mark(top + y === cursor.row)}`, op.name);
    name.title = op.schema;
    cells.forEach((cell, x) => {
      const kind = rulings[op.rulings[columns[left + x]]]?.kind ?? "missing";
      const isCurrent = top + y === cursor.row && left + x === cursor.column;
      update(cell, `cell ${kind}${mark(isCurrent)}`, kinds[kind][0]);
      if (!isCurrent) return;
      cell.id = "cursor";
      cell.ariaLabel = `${op.name}, ${data.keys[columns[cursor.column]]}: ${kinds[kind][1]}`;
      matrix.setAttribute("aria-activedescendant", "cursor");
    });
  });
}

function explain() {
  const panel = byId("explanation");
  const op = rows[cursor.row];
  const key = columns[cursor.column];
  if (!isExplaining || op === undefined || key === undefined) {
    panel.replaceChildren(element("p", "faint", "Click a cell, or press Enter on it, to see why it has its kernel."),
      element("p", "faint", "The arrows, Page Up, Page Down, Home and End move. / searches, and Escape closes."));
    return;
  }
  const ruling = rulings[op.rulings[key]];
  const list = element("ol", "");
  for (const [position, outcome, label, reason] of ruling.attempts) {
    const [at, description] = data.kernels[position < 0 ? data.fallbacks[~position] : op.kernels[position]];
    const item = element("li", outcome === "runs" ? "runs" : "");
    item.append(element("strong", "", outcome), `: ${label} at ${at}`, element("div", "faint", reason),
      element("code", "", description));
    list.append(item);
  }
  panel.replaceChildren(element("h2", "", `${op.name} at ${data.keys[key]}`), element("code", "faint", op.schema),
    element("p", "", endings[ruling.ending]), list);
}

function moveTo(row, column) {
  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  cursor = { row: clamp(row, 0, rows.length - 1), column: clamp(column, 0, columns.length - 1) };
  const { height, width, top, left } = view();
  matrix.scrollTo(clamp(left, cursor.column - width + 1, cursor.column) * size.cell,
    clamp(top, cursor.row - height + 1, cursor.row) * size.cell);
  draw();
  explain();
}

const keysWithKernels = new Set(operators.flatMap((op) => op.kernels.map((kernel) => data.kernels[kernel][0])));

/** An operator must hold every word that is sought, and a key any one. */
function search() {
  const wordsOf = (id) => byId(id).value.toLowerCase().split(/[\s,]+/).filter(Boolean);
  const [words, keyWords] = [wordsOf("search"), wordsOf("key-search")];
  const key = columns[cursor.column];
  const isShown = (name) => (keyWords.length > 0 ? keyWords.some((word) => name.toLowerCase().includes(word))
    : !byId("own-keys").checked || keysWithKernels.has(name) || keysWithKernels.has(name.replace(/^Autograd/, "")));
  rows = operators.filter((op) => words.every((word) => op.lowerName.includes(word)));
  columns = [...data.keys.keys()].filter((position) => isShown(data.keys[position]));
  byId("count").textContent =
    `${rows.length} of ${operators.length} operators, ${columns.length} of ${data.keys.length} keys`;
  layOut();
  moveTo(0, columns.indexOf(key));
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
  if (!target || event.altKey) return;
  event.preventDefault();
  if (["Enter", " ", "Escape"].includes(event.key)) isExplaining = event.key !== "Escape";
  moveTo(...target);
});
matrix.addEventListener("click", ({ target }) => {
  if (target.role !== "gridcell") return;
  const position = (node) => [...node.parentNode.children].indexOf(node) - 1;
  const { top, left } = corner();
  isExplaining = true;
  moveTo(top + position(target.parentNode), left + position(target));
});
matrix.addEventListener("scroll", draw, { passive: true });
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.type === "search";
  if (isTyping ? !["Enter", "ArrowDown"].includes(event.key) : event.key !== "/") return;
  event.preventDefault();
  (isTyping ? matrix : byId("search")).focus();
});
for (const id of ["search", "key-search", "own-keys"]) byId(id).addEventListener("input", search);

for (const [name, pixels] of Object.entries(size)) document.body.style.setProperty(`--${name}`, `${pixels}px`);
for (const [kind, [letter, meaning]] of Object.entries(kinds)) {
  byId("legend").appendChild(element("li", "")).append(element("span", `cell ${kind}`, letter), meaning);
}
byId("source").textContent = data.source;
byId("own-keys").checked = data.keys.length > manyKeys && operators.length > manyKeys;
search();
new ResizeObserver(layOut).observe(matrix);
matrix.focus();
