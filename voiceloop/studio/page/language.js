// Step 1: the language of the prompts and of the voice.
import { fetchJson, state, updateState } from "./api.js";
import { createElement, getElement, reportErrors } from "./common.js";

function createGroup(label, hasPrompts) {
  const group = createElement("optgroup", { label });
  group.append(...state.languages.filter(({ has_prompts }) => has_prompts === hasPrompts).map(({ code, name }) => new Option(name, code)));
  return group;
}

let changeQueue = Promise.resolve(), queuedChangeCount = 0;

function renderLanguage() {
  if (!queuedChangeCount) getElement("language").value = state.language;
  getElement("sentence").lang = state.language || "en";
  // A text that the user has not edited follows the language.
  for (const id of ["text", "clone-text"]) getElement(id).defaultValue = state.sample_text;
}

// Arrow keys change the menu faster than the studio answers, so the requests go in order.
function changeLanguage() {
  const code = getElement("language").value;
  queuedChangeCount += 1;
  const request = changeQueue.then(() => fetchJson("PUT", "language", { code })).finally(() => (queuedChangeCount -= 1));
  changeQueue = request.catch(renderLanguage);
  return request.then(updateState);
}

export function initializeLanguage() {
  getElement("language").replaceChildren(
    new Option("Detect it (sentences in English)", ""),
    createGroup("With sentences to read", true),
    createGroup("From recordings that you have", false),
  );
  getElement("language").onchange = reportErrors("take-status", changeLanguage);
  document.addEventListener("statechange", renderLanguage);
}
