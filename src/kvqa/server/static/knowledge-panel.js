// The panel that lists the knowledge, and what was understood of each file.

import { button, element, make, redraw, rescueFocus } from "./dom.js";
import { addFile, chooseReasoner, chosen, events, knowledge, labels, namesOf, removeFile, tick } from "./knowledge.js";
import { forget, removeStoredFile, saveFiles } from "./stores.js";

const REASONERS = {
  mail: "MAIL: weighs all the facts at once",
  nsm: "NSM: step by step",
  xnm: "XNM: step by step, in modules",
  none: "None: the vision model alone",
};

function draw() {
  const { options, overview, files, arriving, reasoner } = knowledge;
  const uploaded = (entry) => overview?.files.find((file) => file.upload === entry.id);
  redraw(element("files"), [...arriving].map(arrival), files.map((entry) => ownFile(entry, uploaded(entry))));
  if (!options) return;
  redraw(element("offered"), options.knowledge.offered.map(checkbox));
  redraw(
    element("offered-files"),
    (overview?.notices ?? []).map((text) => make("li", { className: "warning" }, text)),
    (overview?.files ?? []).filter((file) => !file.upload).map(offeredFile),
    overview?.taught.length && taughtPhotos(overview.taught),
  );
  element("table").accept = options.table_types.join();
  element("save-form").hidden = !(files.length && options.may_change_stores);
  element("stores").replaceChildren(...options.stores.map((name) => new Option(name)));
  element("store").placeholder = labels().find((name) => options.stores.includes(name)) ?? "my things";
  element("reasoner").replaceChildren(
    ...options.reasoner.offered.map((name) => new Option(REASONERS[name] ?? name, name, false, name === reasoner)),
  );
  element("unused").hidden = reasoner !== "none" || namesOf(chosen()).every((name) => name === "starter");
  element("chosen").textContent = reasoner === "none" ? "not used" : namesOf(chosen()).join(", ") || "none";
}

function checkbox(name) {
  const box = make("input", { type: "checkbox", key: name, checked: labels().includes(name) });
  box.onchange = () => tick(name, box.checked);
  return make("label", { className: "button" }, box, name === "starter" ? "starter (common sense)" : name);
}

function arrival([name, refusal]) {
  if (!refusal) return make("li", { className: "file busy" }, `Reading ${name}…`);
  const dismiss = () => {
    knowledge.arriving.delete(name);
    draw();
    rescueFocus("table");
  };
  const text = make("p", { role: "alert", className: "error" }, `Not added. ${refusal}`);
  return make("li", { className: "file" }, text, button("Dismiss", dismiss, { ariaLabel: `Dismiss ${name}`, key: `dismiss ${name}` }));
}

function ownFile({ file }, understood) {
  const rename = (header) => addFile(file, header);
  const twin = understood && understood.name !== file.name;
  const remove = () => removeFile(file.name).then(() => rescueFocus("table"));
  return listed(file.name, "", understood, remove, rename, twin && `Another ${file.name} is in use too. Saving this one to its store replaces it.`);
}

function offeredFile(file) {
  const removable = file.removable && knowledge.options.may_change_stores;
  const remove = () => removeStoredFile(file.store, file.name)?.then(() => rescueFocus("table"));
  return listed(file.name, file.store ? `in ${file.store}` : "on the server", file, removable && remove);
}

/** A file that can be renamed is the visitor's own, and starts unfolded. */
function listed(name, place, understood, remove, rename, warning) {
  const key = `${place} ${name}`;
  const { tables = [], notes = [], passages = [], summary = "" } = understood ?? {};
  const warnings = [warning, ...notes, ...tables.flatMap((table) => table.notes)].filter(Boolean);
  const hint = [place, summary, warnings.length && `${warnings.length} to check`].filter(Boolean).join(" · ");
  const details = make(
    "details",
    { key, open: Boolean(rename) },
    make("summary", { key: `${key} summary` }, make("bdi", {}, name), make("span", { className: "hint" }, hint)),
    tables.map((table) => tableOverview(table, tables.length > 1, rename)),
    passages.map((text) => make("blockquote", { dir: "auto" }, text)),
    warnings.map((text) => make("p", { className: "warning" }, text)),
  );
  return make("li", { className: "file" }, details, remove && button("Remove", remove, { ariaLabel: `Remove ${name} ${place}`.trim() }));
}

function tableOverview({ source, rows, headers, first_rows: firstRows, name_column: nameColumn, joins }, isOneOfSeveral, rename) {
  const cell = (tag, more) => (text, place) => make(tag, { className: headers[place] === nameColumn ? "name" : "", ...more }, text);
  const grid = make(
    "table",
    {},
    make("tr", {}, headers.map(cell("th", { scope: "col" }))),
    firstRows.map((row) => make("tr", {}, row.map(cell("td", { dir: "auto" })))),
  );
  const choices = headers.map((header) => new Option(header, header, false, header === nameColumn));
  const select = make("select", { key: `${source} name`, ariaLabel: `Name column of ${source}`, onchange: () => rename(select.value) }, choices);
  return make(
    "div",
    { className: "table" },
    make("p", { className: "hint" }, `${isOneOfSeveral ? `${source}: ` : ""}${firstRows.length} of ${rows.toLocaleString("en")} rows`),
    make("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: `First rows of ${source}` }, grid),
    rename ? make("label", { className: "line" }, "Name column", select) : make("p", {}, `Name column: ${nameColumn}`),
    joins.map(({ column, table, key }) => make("p", { className: "join" }, `Join: ${column} refers to ${key} in ${table}`)),
  );
}

function taughtPhotos(taught) {
  const photos = taught.map((each) => make(
    "div",
    { className: "line" },
    each.photo && make("img", { className: "thumbnail", src: each.photo, alt: "" }),
    make("bdi", {}, each.thing),
    knowledge.options.may_change_stores && button("Forget", () => forget(each), { ariaLabel: `Forget this photo of ${each.thing}` }),
  ));
  return make("li", { className: "file" }, make("details", { key: "taught" }, make("summary", { key: "taught summary" }, "Taught photos"), photos));
}

export function addFiles(files) {
  element("knowledge").open = true;
  for (const file of files) addFile(file);
}

events.addEventListener("change", draw);
element("reasoner").addEventListener("change", ({ target }) => chooseReasoner(target.value));
element("save-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  await saveFiles(element("store").value.trim() || element("store").placeholder);
  rescueFocus("table");
});
