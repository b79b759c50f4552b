const DATA = JSON.parse(document.getElementById("data").textContent);
const INDEX = new Map(DATA.columns.map((name, index) => [name, index]));
const get = (row, name) => row[INDEX.get(name)] ?? null;
const viewOf = (row) => row[DATA.columns.length];
const byId = (id) => document.getElementById(id);

// Children are nodes or plain text; nothing is ever parsed as HTML.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const address = (path) => path.split("/").map(encodeURIComponent).join("/");
const pictureOf = (row, ending) => address(`pictures/${viewOf(row).stem}~${ending}`);
const badge = (status, text = status) => html("span", { class: `badge ${status}` }, text);
const rgb = (colour) => `rgb(${colour.join(",")})`;

const UNITS = [["um_per_px", "scale", "µm/px"], ["_per_px", "", "1/px"], ["_per_mm", "", "1/mm"], ["_um", "", "µm"],
  ["_px", "", "px"], ["_mm2", "", "mm²"], ["_mm3", "", "mm³"]];
const WORDS = { gcl_ipl: "GCL-IPL", onl_ism: "ONL-ISM", os_rpe: "OS-RPE", vessel_density: "vessel density (0–1)" };

function label(name) {
  const [ending, word, unit] = UNITS.find(([ending]) => name.endsWith(ending)) ?? ["", "", ""];
  const text = (name.slice(0, name.length - ending.length) + word)
    .replace(/gcl_ipl|onl_ism|os_rpe|vessel_density/, (found) => WORDS[found])
    .replaceAll("_", " ")
    .replace(/\b(nfl|inl|opl|ise|etdrs|iqr)\b/g, (found) => found.toUpperCase());
  return text[0].toUpperCase() + text.slice(1) + (unit && ` (${unit})`);
}

function shown(value) {
  if (typeof value !== "number") return value ?? "";
  return Number.isInteger(value) || Math.abs(value) >= 1000 ? value.toFixed(0) : value.toPrecision(4);
}

const NOT_MEASURES = ["file", "status", "reason", "mask", "acquisition", "overlay", "table", "dicom_seg", "run"];
const MEASURES = DATA.columns.filter((name) => !NOT_MEASURES.includes(name) && DATA.rows.some((row) => get(row, name) !== null));

// Names are shown below the folder that all files share.
const SHARED_FOLDER = DATA.rows.reduce((shared, row) => {
  while (!get(row, "file").startsWith(shared)) shared = shared.slice(0, -1);
  return shared;
}, DATA.rows[0]?.[0] ?? "").replace(/[^\\/]*$/, "");
const nameOf = (row) =>
  get(row, "file").slice(SHARED_FOLDER.length) + (get(row, "acquisition") === null ? "" : ` [${get(row, "acquisition")}]`);
