// The photos of the conversation, and the one that the next question is about.

import { announce, complain, element, megabytes, newId } from "./dom.js";
import { allKept, discard, keep, kept, snapshot } from "./kept.js";
import { knowledge } from "./knowledge.js";
import { call } from "./server.js";

/** By id. Each has `file`, `preview`, and `thing`: the card of what the visitor says that it shows. */
export const photos = new Map();
export let current = null;
/** "change" when another photo becomes the current one. */
export const events = new EventTarget();

const addresses = new WeakMap();
const readings = new WeakMap();

export const keepPhoto = (photo) => photos.has(photo.id) && keep("photos", photo.id, photo);
/** Rejects if the server cannot read the photo. */
export const whenRead = (photo) => readings.get(photo);

export function addressOf({ preview }) {
  if (preview && !addresses.has(preview)) addresses.set(preview, URL.createObjectURL(preview));
  return addresses.get(preview);
}

export function show(photo) {
  current = photo;
  keep("settings", "photo", photo?.id);
  draw();
  events.dispatchEvent(new Event("change"));
}

function draw() {
  element("preview").hidden = !current?.preview;
  element("placeholder").hidden = Boolean(current?.preview);
  element("placeholder").classList.toggle("busy", Boolean(current));
  if (current?.preview) Object.assign(element("preview"), { src: addressOf(current), alt: `The chosen photo, ${current.file.name}` });
}

/** The photo is current at once, so that a question typed meanwhile is about it. A bad one gives way again. */
export async function choosePhoto(file) {
  const [photo, before] = [{ id: newId(), file, preview: null, thing: null }, current];
  photos.set(photo.id, photo);
  readings.set(photo, read(photo));
  complain("photo");
  show(photo);
  try {
    await whenRead(photo);
    await keepPhoto(photo);
    draw();
    announce(`Photo chosen: ${file.name}. Now type a question.`);
  } catch (error) {
    if (current === photo) giveWayTo(before?.preview ? before : null);
    complain("photo", error.message);
  }
  events.dispatchEvent(new Event("read"));
}

function giveWayTo(earlier) {
  if (earlier) {
    photos.set(earlier.id, earlier); // It may have been dropped as unused meanwhile.
    keepPhoto(earlier);
  }
  show(earlier);
}

/** The server draws the preview: it knows HEIC and TIFF, and finds a damaged file before any question is asked. */
async function read(photo) {
  const refuse = (cause) => new Error(`${cause}. Take the photo again, or choose another.`);
  const limit = knowledge.options?.limits.photo_bytes;
  if (photo.file.size > limit) throw refuse(`${photo.file.name}: past the limit of ${megabytes(limit)}`);
  photo.file = await snapshot(photo.file);
  try {
    photo.preview = await call("POST", "preview", [["image", photo.file]]);
  } catch (error) {
    if (error.status === 422) throw refuse(error.message.replace(/(?<=damaged) \(.*\)$/, "")); // The decoder's words.
    photo.preview = photo.file;
  }
}

export function dropPhotosBut(needed) {
  for (const photo of photos.values()) {
    if (photo === current || needed.includes(photo.id)) continue;
    photos.delete(photo.id);
    discard("photos", photo.id);
    URL.revokeObjectURL(addresses.get(photo.preview));
    addresses.delete(photo.preview);
  }
}

export async function restorePhotos() {
  for (const photo of await allKept("photos")) photos.set(photo.id, photo);
  const last = photos.get(await kept("settings", "photo"));
  if (last && !current) show(last);
}
