// Saying which of the visitor's things a photo shows, and teaching that to its store.

import { announce, button, complain, element, make, redraw, rescueFocus } from "./dom.js";
import { chosen, events as knowledgeEvents, knowledge, using } from "./knowledge.js";
import { current, events as photoEvents, keepPhoto, photos } from "./photos.js";
import { call } from "./server.js";
import { forget, teach } from "./stores.js";

const TYPING_PAUSE_MS = 150;

export const hasThings = () => Boolean(knowledge.overview?.has_things) && knowledge.reasoner !== "none";
const search = (text) => using(chosen(), (fields) => call("GET", "things", [...fields, ["text", text]]));

/** A button for each card. Namesakes are told apart by their id or their row. */
export function choices(cards, pick) {
  const each = (card) => button(
    [
      card.photo && make("img", { className: "thumbnail", src: card.photo, alt: "" }),
      make("bdi", {}, card.about === card.name ? card.name : `${card.name} (${card.about})`),
    ],
    () => pick(card),
  );
  return make("div", { className: "buttons things" }, cards.map(each));
}

/** A field that lists matching things as one types. Enter, or `settle`, picks the only match or the exact one. */
export function searchField(label, pick) {
  const input = make("input", { type: "search", dir: "auto", autocomplete: "off", placeholder: "Search by name or code" });
  const found = make("div", { role: "status" });
  const clear = () => {
    input.value = "";
    found.replaceChildren();
  };
  const take = (card) => {
    clear();
    pick(card);
  };
  const look = async () => {
    const text = input.value.trim();
    const cards = text ? await search(text).catch((error) => error) : [];
    if (text !== input.value.trim()) return [];
    const problem = cards.message ?? (text && !cards.length && `Nothing is called ${text}.`);
    found.replaceChildren(problem ? make("p", { className: "hint" }, problem) : choices(cards, take));
    const exact = problem ? [] : cards.filter((card) => card.about.toLowerCase() === text.toLowerCase());
    return exact.length || problem ? exact : cards;
  };
  let timer;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(look, TYPING_PAUSE_MS);
  };
  const settle = async () => {
    const cards = await look();
    if (cards.length === 1) take(cards[0]);
    return input.value.trim();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    settle();
  };
  return make("form", { className: "search", onsubmit, settle, clear }, make("label", {}, make("span", {}, label), input), found);
}

/** Later questions on this photo are about the card's thing, or with null, about whatever is recognised. */
export async function pin(photo, card) {
  photo.thing = card;
  draw();
  announce(card ? `Questions on this photo are about ${card.name}.` : "The thing will be recognised from the photo.");
  await keepPhoto(photo);
}

/** What can be done about the thing that a photo was said to show. */
function teaching(photo) {
  const { thing, taught } = photo;
  const isTaught = knowledge.overview?.taught.some(({ id, store }) => id === taught?.id && store === taught.store);
  if (isTaught) {
    const undo = button("Undo", () => forget(taught), { key: "teach", ariaLabel: "Undo the teaching" });
    return [make("div", { className: "line" }, make("span", { className: "hint" }, `Taught to ${taught.store} as ${taught.thing}.`), undo)];
  }
  if (!(thing && knowledge.options?.may_change_stores)) return [];
  if (!thing.store) return [make("span", { className: "hint" }, "Only a thing in a store, with a name or id of its own, can be taught this photo.")];
  const learn = async () => {
    photo.taught = { store: thing.store, thing: thing.about, id: await teach(thing, photo.file) };
    await keepPhoto(photo);
    draw();
  };
  return [button(`Teach this photo to ${thing.store}`, learn, { key: "teach" })];
}

function draw() {
  const thing = current?.thing;
  element("thing-search").hidden = !(current && hasThings()) || Boolean(thing);
  element("pinned").hidden = !(thing && hasThings());
  const unpin = () => pin(current, null).then(() => rescueFocus("question"));
  redraw(
    element("pinned"),
    thing ? [make("p", {}, "This photo shows ", make("b", { dir: "auto" }, thing.name)), button("Change", unpin, { ariaLabel: "Change the thing" }), ...teaching(current)] : [],
  );
}

/** After a change of knowledge, the thing may have moved to a store, or be gone. */
async function findAgain() {
  draw();
  const [photo, thing] = [current, current?.thing];
  if (!(thing && hasThings())) return;
  const cards = await search(thing.about).catch(() => [thing]);
  if (photo.thing !== thing) return;
  photo.thing = cards.find((card) => card.about === thing.about && card.name === thing.name) ?? null;
  if (!photo.thing) complain("question", `${thing.name} is no longer listed as it was, so the photo decides again.`);
  await keepPhoto(photo);
  draw();
}

const beforeAsking = searchField("Which of your things is it?", (card) => pin(current, card).then(() => rescueFocus("question")));

/** A name that was typed but not picked counts too. Resolves to it if it means no single thing. */
export const unsettledName = async () => (element("thing-search").hidden ? "" : beforeAsking.settle());

element("thing-search").append(beforeAsking);
photoEvents.addEventListener("change", beforeAsking.clear);
knowledgeEvents.addEventListener("change", findAgain);
photoEvents.addEventListener("change", findAgain);
// A row's number may mean a namesake in the next version of its file.
knowledgeEvents.addEventListener("withdraw", () => {
  for (const photo of photos.values()) if (photo.thing && photo.thing.about === photo.thing.origin) pin(photo, null);
});
