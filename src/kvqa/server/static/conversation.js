// The questions and their answers, the newest first.

import { answer } from "./asking.js";
import { announce, button, element, make, newId } from "./dom.js";
import { allKept, discard, keep } from "./kept.js";
import { addressOf, dropPhotosBut, events as photoEvents, photos, show } from "./photos.js";
import { choices, pin, searchField } from "./things.js";

// Each may keep a whole photo in the browser's storage.
const MOST_TURNS = 50;
// A thing that is less than this share as likely as the first gets no button of its own.
const WORTH_OFFERING = 0.1;

/** By id, the oldest first: each turn, its element, and while it waits, its controller. */
const turns = new Map();

export async function ask(question, photo) {
  const turn = { id: newId(), question, photo: photo.id, failure: "The page was closed before the answer came." };
  const controller = new AbortController();
  const progress = make("p", { className: "busy" }, "Sending…");
  const shown = add(turn, controller);
  fill(shown, unanswered(turn, progress, button("Cancel", () => controller.abort("Cancelled."))));
  for (const id of [...turns.keys()].slice(0, -MOST_TURNS)) remove(id);
  tidy();
  reveal(shown);
  keep("turns", turn.id, turn);

  const report = (text) => {
    if (progress.isConnected && progress.textContent !== text) announce((progress.textContent = text));
  };
  const cancelled = new Promise((_, reject) => controller.signal.addEventListener("abort", reject));
  try {
    const reply = await Promise.race([answer(turn, photo, controller, report), cancelled]);
    Object.assign(turn, { failure: null, html: reply.html, correction: correctionOf(reply, turn) });
    announce(spoken(reply));
  } catch (error) {
    turn.failure = controller.signal.aborted ? controller.signal.reason : error.message;
    announce(turn.failure);
  }
  if (!turns.has(turn.id)) return;
  await keep("turns", turn.id, turn);
  draw(turn, shown);
}

function spoken(reply) {
  if (reply.answer === null) return `No answer. ${reply.reason}`;
  const sureness = `${Math.round(100 * reply.confidence)}% ${reply.calibrated ? "confidence" : "score, not calibrated"}`;
  return `Answer: ${reply.answer}. ${sureness}. ${reply.reason ?? ""}`;
}

/** The things to offer, unless the question itself named the only one, or was about none. */
function correctionOf({ answer: given, things, cards, recognised }, turn) {
  const isSettled = things.length === 1 ? !recognised.length && !turn.about : !things.length && given !== null;
  if (!turn.hasThings || isSettled) return null;
  const isLikely = (card) => things.some((thing) => thing.origin === card.origin && thing.name === card.name && thing.probability >= WORTH_OFFERING * things[0].probability);
  const isAsked = given === null && !turn.about && !(things[0]?.probability > 0.9);
  return { isAsked, cards: turn.about ? [] : cards.filter((card) => !isAsked || isLikely(card)) };
}

function add(turn, controller) {
  const shown = make("li", { className: "turn" });
  turns.set(turn.id, { turn, shown, controller });
  element("turns").prepend(shown);
  return shown;
}

/** If the focus was on something that goes, such as Cancel, it returns to the question. */
function fill(shown, ...children) {
  if (shown.contains(document.activeElement)) focusQuestion();
  shown.replaceChildren(...children.filter(Boolean));
}

function unanswered(turn, ...rest) {
  return make("div", { className: "panel unanswered" }, make("p", { className: "asked", dir: "auto" }, turn.question), rest);
}

function draw(turn, shown) {
  const photo = photos.get(turn.photo);
  const again = () => {
    focusQuestion();
    show(photo);
    return ask(turn.question, photo);
  };
  if (turn.failure) {
    const retry = () => {
      again();
      remove(turn.id);
    };
    return fill(shown, unanswered(turn, make("p", { className: "error" }, turn.failure), photo?.preview && button("Ask again", retry)));
  }
  const drawing = make("div", { innerHTML: turn.html }); // The server has escaped every user's text in it.
  drawing.querySelector(".kvqa-question").replaceWith(heading(turn, photo));
  if (turn.correction && photo) {
    const pick = (card) => {
      pin(photo, card);
      again();
    };
    drawing.querySelector(".kvqa-workings").before(correction(turn.correction, pick));
  }
  fill(shown, drawing);
}

function heading({ question, used, about }, photo) {
  const source = used.reasoner === "none" ? "No knowledge: the vision model alone" : `Knowledge: ${used.names.join(", ")} · Reasoner: ${used.reasoner}`;
  const choose = () => {
    show(photo);
    element("question").focus();
    announce(`The next question is about ${photo.file.name}.`);
  };
  const title = "Ask more about this photo";
  const picture = photo && button(make("img", { className: "thumbnail", src: addressOf(photo), alt: `${title}, ${photo.file.name}` }), choose, { className: "picture", title });
  const hint = make("p", { className: "hint" }, source, about && ` · You said it is ${about}`);
  return make("div", { className: "heading" }, picture, make("div", {}, make("p", { className: "asked", dir: "auto" }, question), hint));
}

function correction({ isAsked, cards }, pick) {
  const options = [cards.length && choices(cards, pick), searchField(cards.length ? "Or find another" : "Find it among your things", pick)];
  if (isAsked) return make("div", { className: "correction" }, make("h3", {}, "Which one is it?"), options);
  return make("details", { className: "correction" }, make("summary", {}, "Not the right thing?"), options);
}

/** On a touch screen the keyboard would hide the answer. */
function focusQuestion() {
  element(matchMedia("(pointer: coarse)").matches ? "ask" : "question").focus({ preventScroll: true });
}

function reveal(shown) {
  const { top } = shown.getBoundingClientRect();
  if (top < element("ask-form").getBoundingClientRect().bottom || top > innerHeight / 2) element("talk").scrollIntoView();
}

function remove(id) {
  const { shown, controller } = turns.get(id);
  turns.delete(id);
  controller?.abort("Cancelled.");
  shown.remove();
  discard("turns", id);
}

function tidy() {
  element("clear").hidden = !turns.size;
  element("samples").open = !turns.size;
  dropUnusedPhotos();
}

const dropUnusedPhotos = () => dropPhotosBut([...turns.values()].map(({ turn }) => turn.photo));

export async function restoreConversation() {
  for (const turn of await allKept("turns")) draw(turn, add(turn));
  tidy();
  photoEvents.addEventListener("read", dropUnusedPhotos);
}

element("clear").addEventListener("click", () => {
  if (!confirm("Delete these questions and their photos from this browser?")) return;
  for (const id of turns.keys()) remove(id);
  show(null);
  tidy();
  element("photo").focus();
});
