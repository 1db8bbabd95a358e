const REASONERS = {
  mail: "MAIL: attention over both graphs",
  nsm: "NSM: step by step",
  xnm: "XNM: step by step, in modules",
  none: "None: the vision model alone",
};
const TRIES_WHEN_BUSY = 4;

const element = (id) => document.getElementById(id);
const state = { photo: null, table: null, asking: null, optionsLoaded: false };
const knowledgeBoxes = () => [...element("knowledge").querySelectorAll("input")];
const chosenKnowledge = () => knowledgeBoxes().filter((box) => box.checked).map((box) => box.value);

// Talking to the user

function tell(text, style = "") {
  element("error").textContent = "";
  element("status").className = style;
  element("status").textContent = text;
}

function complain(text, culprit) {
  tell("");
  element("error").textContent = text[0].toUpperCase() + text.slice(1);
  culprit?.focus();
}

function spoken(answer) {
  if (answer.answer === null) return `No answer. ${answer.reason ?? ""}`;
  const percent = `${Math.round(100 * answer.confidence)}%`;
  const sureness = answer.calibrated ? `${percent} confidence` : `${percent} score, not calibrated`;
  return `Answer: ${answer.answer}. ${sureness}. The details are in the Answer region.`;
}

// Talking to the server

async function call(path, init = {}) {
  const token = element("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token.replace(/[^!-~]/g, "?")}` } : {};
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error("The server cannot be reached, or a chosen file has changed on disk: choose it again.");
  });
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  if (response.status === 401) {
    element("token-field").hidden = false;
    element("token").focus();
    throw new Error(token ? "That access token is not right." : "Enter this server's access token.");
  }
  const error = new Error(body.error ?? `The server failed (HTTP ${response.status}).`);
  throw Object.assign(error, { pause: response.status === 429 && Number(response.headers.get("Retry-After")) });
}

async function loadOptions() {
  const options = await call("v1/options");
  element("knowledge").replaceChildren(...options.knowledge.offered.map((name) => {
    const label = Object.assign(document.createElement("label"), { className: "button" });
    const checked = options.knowledge.default.includes(name);
    label.append(Object.assign(document.createElement("input"), { type: "checkbox", value: name, checked }), name);
    return label;
  }));
  element("reasoner").replaceChildren(...options.reasoner.offered.map((name) => new Option(REASONERS[name] ?? name, name)));
  element("table").accept = options.table_types.join();
  element("token-field").hidden = true;
  sessionStorage.setItem("kvqa-token", element("token").value);
  state.optionsLoaded = true;
  summarise();
}

async function send(body, signal) {
  for (let tries = 1; ; tries++) {
    try {
      return await call("v1/ask?html=true", { method: "POST", body, signal });
    } catch (error) {
      if (!error.pause || tries === TRIES_WHEN_BUSY) throw error;
      tell(`The server is busy. Trying again in ${error.pause} s…`, "busy");
      await new Promise((resume) => setTimeout(resume, 1000 * error.pause));
    }
  }
}

// A new question or photo takes the place of the question under way.
function stopAsking() {
  state.asking?.abort();
  element("result").setAttribute("aria-busy", "false");
}

async function ask() {
  const question = element("question").value.trim();
  if (!state.photo) return complain("Choose a photo first.", element("photo"));
  if (!question) return complain("Type a question.", element("question"));
  if (state.optionsLoaded && !state.table && !chosenKnowledge().length) {
    element("settings").open = true;
    return complain("Choose some knowledge, or upload a table.", knowledgeBoxes()[0]);
  }
  stopAsking();
  const { signal } = (state.asking = new AbortController());
  tell("Looking at the photo…", "busy");
  element("result").setAttribute("aria-busy", "true");
  try {
    if (!state.optionsLoaded) await loadOptions();
    const body = new FormData();
    body.append("question", question);
    if (!element("about-field").hidden) body.append("about", element("about").value);
    body.append("reasoner", element("reasoner").value);
    for (const name of chosenKnowledge()) body.append("knowledge", name);
    if (state.table) body.append("table", state.table);
    body.append("image", state.photo);
    const answer = await send(body, signal);
    if (!signal.aborted) show(answer);
  } catch (error) {
    if (signal.aborted) return;
    element("result").replaceChildren(welcome);
    complain(error.message);
  }
  if (!signal.aborted) stopAsking();
}

function show(answer) {
  element("result").innerHTML = answer.html; // The server has escaped every user's text in it.
  element("preview").alt = answer.scene.caption || "The chosen photo";
  element("recognised").replaceChildren(...answer.recognised.map((thing) => new Option(thing.answer)));
  tell(spoken(answer), "unseen");
  if (matchMedia("(pointer: coarse)").matches) element("question").blur(); // The keyboard would hide the answer.
  else if (document.activeElement === element("question")) element("question").select();
  const { top } = element("result").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) element("result").scrollIntoView();
}

// The photo and the table

function setPhoto(file) {
  stopAsking();
  if (state.photo) element("about").value = ""; // It named the thing in the photo before.
  element("recognised").replaceChildren();
  state.photo = file;
  const preview = element("preview");
  URL.revokeObjectURL(preview.src);
  preview.src = URL.createObjectURL(file);
  preview.alt = "The chosen photo";
  element("photo-name").textContent = file.name; // Shown if the browser cannot draw it, as with HEIC.
  element("result").replaceChildren(welcome);
  tell(`Photo chosen: ${file.name}. Now type a question.`, "unseen");
  element("question").focus();
}

// As with --knowledge, a table takes the place of the other knowledge, which can be ticked again.
let tickedBeforeTable = [];

function setTable(file) {
  if (file && !state.table) tickedBeforeTable = chosenKnowledge();
  if (!file !== !state.table) {
    for (const box of knowledgeBoxes()) box.checked = !file && (box.checked || tickedBeforeTable.includes(box.value));
  }
  state.table = file;
  element("remove-table").hidden = !file;
  element("remove-table").textContent = file ? `Remove ${file.name}` : "";
  summarise();
  tell(file ? `Answers will come from ${file.name}.` : "The table is removed.");
}

function summarise() {
  const knowledge = [...(state.table ? [state.table.name] : []), ...chosenKnowledge()];
  element("chosen").textContent = `${knowledge.join(", ") || "none"} · ${element("reasoner").value}`;
  element("about-field").hidden = knowledge.every((name) => name === "starter");
}

function take(files) {
  const tableTypes = element("table").accept.split(",").filter(Boolean);
  for (const file of files) {
    (tableTypes.some((type) => file.name.toLowerCase().endsWith(type)) ? setTable : setPhoto)(file);
  }
}

// Wiring

const welcome = element("welcome");

for (const [id, set] of [["photo", setPhoto], ["camera", setPhoto], ["table", setTable]]) {
  element(id).addEventListener("change", ({ target }) => {
    if (target.files.length) set(target.files[0]);
    target.value = ""; // So that choosing the same file again, after an edit, counts as a change.
  });
}
for (const [event, drawn] of [["load", true], ["error", false]]) {
  element("preview").addEventListener(event, () => {
    element("preview").hidden = !drawn;
    element("placeholder").hidden = drawn;
  });
}
element("remove-table").addEventListener("click", () => {
  setTable(null);
  element("table").focus();
});
element("settings").addEventListener("change", summarise);
element("token").addEventListener("change", () => loadOptions().then(() => tell("Signed in."), (error) => complain(error.message)));
element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
addEventListener("paste", (event) => {
  if (!event.clipboardData.files.length) return;
  event.preventDefault();
  take(event.clipboardData.files);
});
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") take(event.dataTransfer.files);
  });
}

// A token in the link stays out of every request's address, and is taken out of the history.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
element("token").value = linked ?? sessionStorage.getItem("kvqa-token") ?? "";
if (linked) history.replaceState(null, "", location.pathname);
element("settings").open = matchMedia("(min-width: 901px)").matches;
loadOptions().catch((error) => complain(error.message));
