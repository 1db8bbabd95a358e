// Changing the server's stores.

import { change, dropFiles, knowledge, labels, using, withdraw } from "./knowledge.js";
import { call } from "./server.js";

export function saveFiles(store) {
  return change(async () => {
    const { files } = knowledge;
    if (!files.length) return "";
    await using({ labels: [], files }, (fields) => call("POST", "stores/files", [["store", store], ...fields]));
    knowledge.ticked = [...new Set([...labels(), store])];
    await dropFiles(files);
    return `Saved to ${store}, which is now in use.`;
  });
}

export function removeStoredFile(store, name) {
  const isLast = knowledge.overview.files.filter((file) => file.store === store).length === 1;
  const loss = isLast ? `Delete the store ${store}, with ${name} and any taught photos` : `Delete ${name} from ${store}`;
  if (!confirm(`${loss}, for everyone who uses it?`)) return;
  return change(async () => {
    await call("DELETE", "stores/files", [["store", store], ["file", name.split("/").pop()]]);
    withdraw(store);
    if (isLast) knowledge.ticked = labels().filter((other) => other !== store);
    return isLast ? `${store} is deleted.` : `${name} is deleted from ${store}.`;
  });
}

/** Resolves to the taught photo's id, or to undefined if it failed. */
export async function teach({ store, about, name }, file) {
  let taught;
  await change(async () => {
    taught = await call("POST", "stores/photos", [["store", store], ["thing", about], ["image", file]]);
    return `${store} has learned this photo of ${name}.`;
  });
  return taught?.id;
}

export function forget({ store, thing, id }) {
  return change(async () => {
    await call("DELETE", "stores/photos", [["store", store], ["thing", thing], ["photo", id]]);
    return `${store} has forgotten that photo of ${thing}.`;
  });
}
