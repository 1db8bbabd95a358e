// One question on its way to the server and back.

import { chosen, change, events, knowledge, namesOf, settled, using } from "./knowledge.js";
import { whenRead } from "./photos.js";
import { call } from "./server.js";
import { hasThings } from "./things.js";

const POLL_MS = 700;

/** Fills in the turn's `used` and `about`, reports progress as sentences, and resolves to the server's reply. */
export async function answer(turn, photo, controller, report) {
  const { signal } = controller;
  await Promise.all([whenRead(photo), settled()]);
  if (!knowledge.overview) await change();
  const choice = chosen();
  const names = knowledge.reasoner === "none" ? [] : namesOf(choice);
  if (knowledge.options && knowledge.reasoner !== "none" && !names.length) throw new Error("Tick some knowledge, or add a file.");
  const thing = hasThings() ? photo.thing : null;
  Object.assign(turn, { used: { names, reasoner: knowledge.reasoner }, about: thing?.name, hasThings: hasThings() });

  const withdrawn = ({ detail }) => names.includes(detail) && controller.abort(`Cancelled, because ${detail} was removed or changed.`);
  events.addEventListener("withdraw", withdrawn);
  const polling = setInterval(() => reportPlace(turn.id, report), POLL_MS);
  const fields = [["question", turn.question], ["reasoner", knowledge.reasoner ?? ""], ["about", thing?.about ?? ""]];
  const onBusy = (seconds) => report(`The queue is full. Trying again in ${seconds} s…`);
  try {
    const path = `ask?html=true&ticket=${turn.id}`;
    return await using(choice, (named) => call("POST", path, [...fields, ...named, ["image", photo.file]], { signal, onBusy }));
  } finally {
    clearInterval(polling);
    events.removeEventListener("withdraw", withdrawn);
  }
}

async function reportPlace(ticket, report) {
  // The question is not in the queue while it is being sent.
  const place = await call("GET", "queue", [["ticket", ticket]]).catch(() => null);
  if (!place) return;
  report(place.ahead ? `Waiting: ${place.ahead} question${place.ahead > 1 ? "s" : ""} ahead of yours.` : "Working on it…");
}
