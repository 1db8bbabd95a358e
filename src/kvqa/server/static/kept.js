// What this browser keeps between visits: files, photos, the conversation and the settings.
// Each item is written by itself, so that two tabs do not erase each other's work.

import { element } from "./dom.js";

const SHELVES = ["files", "photos", "turns", "settings"];

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("kvqa");
  opening.onupgradeneeded = () => SHELVES.forEach((name) => opening.result.createObjectStore(name));
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/** Without storage, as on a full disk, the page works on and says that a reload will lose its work. */
async function transact(shelf, mode, act) {
  try {
    const transaction = (await database).transaction(shelf, mode);
    const request = act(transaction.objectStore(shelf));
    transaction.commit();
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch {
    element("not-kept").hidden = false;
  }
}

export const keep = (shelf, key, value) => transact(shelf, "readwrite", (items) => items.put(value, key));
export const discard = (shelf, key) => transact(shelf, "readwrite", (items) => items.delete(key));
export const kept = (shelf, key) => transact(shelf, "readonly", (items) => items.get(key));
export const allKept = async (shelf) => (await transact(shelf, "readonly", (items) => items.getAll())) ?? [];

/** A copy in memory, since a chosen file cannot be read again once it has changed on disk. */
export async function snapshot(file) {
  return new File([await file.arrayBuffer()], file.name, { type: file.type });
}
