// Photos and questions for a first visit.

import { ask } from "./conversation.js";
import { button, complain, element, make } from "./dom.js";
import { addFiles } from "./knowledge-panel.js";
import { labels, tick } from "./knowledge.js";
import { choosePhoto, current } from "./photos.js";

const SAMPLES = [
  { photo: "coffee.jpg", question: "Where was this cup made?", table: "sample-things.csv" },
  { photo: "rocket.jpg", question: "Where will this vehicle go?" },
  { photo: "cat.jpg", question: "What does this animal like to hunt?" },
];

async function fetched(name) {
  return new File([await (await fetch(`static/${name}`)).blob()], name);
}

async function run({ photo, question, table }) {
  if (table) addFiles([await fetched(table)]);
  else if (!labels().includes("starter")) tick("starter", true);
  choosePhoto(await fetched(photo));
  element("ask").focus();
  ask(question, current);
}

element("sample-list").append(...SAMPLES.map((sample) => button(
  [
    make("img", { src: `static/${sample.photo}`, alt: "" }),
    make("span", {}, sample.question, make("span", { className: "hint" }, sample.table ? "From a sample table" : "From common sense")),
  ],
  () => run(sample).catch(() => complain("question", "The server cannot be reached.")),
)));
