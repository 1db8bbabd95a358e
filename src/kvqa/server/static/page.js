// The page's start, and where files and questions come in.

import { ask, restoreConversation } from "./conversation.js";
import { complain, element } from "./dom.js";
import { addFiles } from "./knowledge-panel.js";
import { change, knowledge, restoreKnowledge } from "./knowledge.js";
import { choosePhoto, current, restorePhotos } from "./photos.js";
import "./samples.js";
import { takeToken } from "./server.js";
import { unsettledName } from "./things.js";

// Some systems give these no media type.
const PHOTO_NAME = /\.(jpe?g|png|webp|hei[cf]|avif|tiff?|bmp|gif)$/i;

function takePhoto(file) {
  choosePhoto(file);
  if (!matchMedia("(pointer: coarse)").matches) element("question").focus();
}

/** Photos and knowledge may come together, and each goes where it belongs. */
function take(files) {
  const pictures = files.filter((file) => file.type.startsWith("image/") || PHOTO_NAME.test(file.name));
  const others = files.filter((file) => !pictures.includes(file));
  if (others.length) addFiles(others);
  if (pictures.length) takePhoto(pictures[0]);
  if (pictures.length > 1) complain("photo", `One photo at a time: only ${pictures[0].name} was taken.`);
}

function submit() {
  const question = element("question").value.trim();
  const [length, limit] = [[...question].length, knowledge.options?.limits.question_characters];
  if (!current) return complain("question", "Choose a photo first.");
  if (!question) return complain("question", "Type a question.");
  if (length > limit) {
    return complain("question", `The question has ${length.toLocaleString("en")} characters. Shorten it to ${limit.toLocaleString("en")} or fewer.`);
  }
  complain("question");
  element("question").value = "";
  sessionStorage.removeItem("kvqa-draft");
  if (matchMedia("(pointer: coarse)").matches) element("question").blur(); // The keyboard would hide the answer.
  ask(question, current);
}

for (const id of ["photo", "camera", "table"]) {
  element(id).addEventListener("change", ({ target }) => {
    if (target.files.length) id === "table" ? addFiles([...target.files]) : takePhoto(target.files[0]);
    target.value = ""; // So that choosing the same file again, after an edit, counts as a change.
  });
}
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") take([...event.dataTransfer.files]);
  });
}
addEventListener("paste", (event) => {
  const [files, text] = [[...event.clipboardData.files], event.clipboardData.getData("text/plain").trim()];
  if (!files.length) return;
  // Office programs add a picture of the text that was copied. File managers add the name of the file.
  if (text && !files.some((file) => text.includes(file.name))) {
    if (!document.activeElement.matches("input:not([type=file], [type=checkbox])")) element("question").focus();
    return;
  }
  event.preventDefault();
  take(files);
});
addEventListener("hashchange", () => {
  takeToken();
  change();
});
element("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  change();
});
element("question").addEventListener("input", ({ target }) => sessionStorage.setItem("kvqa-draft", target.value));
element("ask-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  await restored;
  const name = await unsettledName();
  if (name) complain("question", `${name} means no single thing of yours. Pick one under the photo, or empty that field.`);
  else submit();
});
// What has the focus must not scroll under the question, which stays at the top.
new ResizeObserver(([{ target }]) => element("talk").style.setProperty("--covered", `${target.offsetHeight + 16}px`)).observe(element("ask-form"));

takeToken();
element("question").value ||= sessionStorage.getItem("kvqa-draft") ?? "";
element("knowledge").open = matchMedia("(min-width: 901px)").matches;
restoreKnowledge();
const restored = restorePhotos().then(restoreConversation);
