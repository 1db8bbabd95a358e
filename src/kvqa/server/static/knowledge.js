// The knowledge and the reasoner that questions use. The browser has the files; the server holds them for a while.

import { complain, element, megabytes } from "./dom.js";
import { allKept, discard, keep, kept, snapshot } from "./kept.js";
import { call } from "./server.js";

export const knowledge = {
  options: null,
  /** Each has `file`, `nameColumn`, `added`, and the server's `id` for it. */
  files: [],
  /** Null until the visitor ticks something. As with --knowledge, files then take the place of the server's own. */
  ticked: null,
  reasoner: null,
  overview: null,
  /** By name, the files that are being read (null) or that were refused (the cause). */
  arriving: new Map(),
};

/** "change" after any change, and "withdraw", with a name as its detail, when something must no longer be used. */
export const events = new EventTarget();
const changed = () => events.dispatchEvent(new Event("change"));
export const withdraw = (name) => events.dispatchEvent(new CustomEvent("withdraw", { detail: name }));

export const labels = () => knowledge.ticked ?? (knowledge.files.length ? [] : knowledge.options?.knowledge.default ?? []);
export const chosen = () => ({ labels: labels(), files: knowledge.files });
export const namesOf = (choice) => [...choice.files.map(({ file }) => file.name), ...choice.labels];

/** Run `action` with the fields that name a choice. If the server has lost the files, they are sent again. */
export async function using(choice, action) {
  const fields = () => [...choice.labels.map((name) => ["knowledge", name]), ...choice.files.map(({ id }) => ["upload", id])];
  try {
    return await action(fields());
  } catch (error) {
    if (error.status !== 410) throw error;
  }
  for (const entry of choice.files) {
    await upload(entry);
    if (knowledge.files.includes(entry)) await keep("files", entry.file.name, entry);
  }
  return action(fields());
}

async function upload(entry) {
  entry.id = (await call("POST", "uploads", [["name_column", entry.nameColumn], ["table", entry.file]])).id;
}

let latest = Promise.resolve();

/** Changes are made one after another. Each ends with a fresh look at the server, and says what `act` returns. */
export function change(act = () => "") {
  const make = async () => {
    try {
      complain("knowledge");
      if (!knowledge.options) await loadOptions();
      const done = await act();
      element("knowledge-status").textContent = done || "";
      await loadOptions();
      await keep("settings", "knowledge", { ticked: knowledge.ticked, reasoner: knowledge.reasoner });
      knowledge.overview = null;
      if (namesOf(chosen()).length) knowledge.overview = await using(chosen(), (fields) => call("GET", "knowledge", fields));
    } catch (error) {
      if (error.status !== 401) complain("knowledge", error.message);
    }
    changed();
  };
  return (latest = latest.then(make));
}

/** Resolves when no change is under way. */
export async function settled() {
  for (let awaited; awaited !== latest; ) await (awaited = latest);
}

async function loadOptions() {
  const options = (knowledge.options = await call("GET", "options"));
  if (!options.reasoner.offered.includes(knowledge.reasoner)) [knowledge.reasoner] = options.reasoner.default;
  const gone = (knowledge.ticked ?? []).filter((name) => !options.knowledge.offered.includes(name));
  if (!gone.length) return;
  knowledge.ticked = knowledge.ticked.filter((name) => !gone.includes(name));
  complain("knowledge", `The server no longer offers ${gone.join(", ")}.`);
}

export function restoreKnowledge() {
  latest = (async () => {
    Object.assign(knowledge, await kept("settings", "knowledge"));
    knowledge.files = (await allKept("files")).sort((one, other) => one.added - other.added);
  })();
  return change();
}

export function tick(name, on) {
  if (!on) withdraw(name);
  return change(() => {
    knowledge.ticked = [...labels().filter((other) => other !== name), ...(on ? [name] : [])];
  });
}

export function chooseReasoner(name) {
  return change(() => void (knowledge.reasoner = name));
}

/** A file takes the place of one with its name, unless it cannot be read. */
export function addFile(file, nameColumn) {
  knowledge.arriving.set(file.name, null);
  changed();
  return change(async () => {
    const [earlier, before] = [knowledge.files.find((entry) => entry.file.name === file.name), labels()];
    const entry = { nameColumn: nameColumn ?? earlier?.nameColumn ?? "", added: earlier?.added ?? Date.now() };
    try {
      const limit = knowledge.options.limits.file_bytes;
      if (file.size > limit) {
        throw new Error(`${file.name}: past the limit of ${megabytes(limit)}. Split it, or use kvqa knowledge add.`);
      }
      await upload(Object.assign(entry, { file: await snapshot(file) }));
    } catch (error) {
      knowledge.arriving.set(file.name, error.message + (earlier ? " The earlier version is still in use." : ""));
      return "";
    }
    knowledge.arriving.delete(file.name);
    knowledge.files = earlier ? knowledge.files.map((each) => (each === earlier ? entry : each)) : [...knowledge.files, entry];
    await keep("files", file.name, entry);
    if (earlier && earlier.id !== entry.id) {
      withdraw(file.name);
      release(earlier);
    }
    const displaced = before.filter((name) => !labels().includes(name)).join(", ");
    return `${file.name} is in use${displaced && `, in place of ${displaced}. Tick that to use both`}.`;
  }).then(() => {
    if (knowledge.arriving.get(file.name) === null) knowledge.arriving.delete(file.name);
    changed();
  });
}

export function removeFile(name) {
  return change(async () => {
    withdraw(name);
    await dropFiles(knowledge.files.filter(({ file }) => file.name === name));
    if (!namesOf(chosen()).length) knowledge.ticked = null;
    return `${name} is removed.`;
  });
}

export async function dropFiles(entries) {
  knowledge.files = knowledge.files.filter((entry) => !entries.includes(entry));
  for (const entry of entries) {
    await discard("files", entry.file.name);
    release(entry);
  }
}

// If this fails, the server is down and holds nothing anyway.
const release = ({ id }) => call("DELETE", "uploads", [["upload", id]]).catch(() => {});
