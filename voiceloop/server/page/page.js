// The server's page: type a text, and play or save its speech.
import { createElement, describeOmittedText, getElement, reportErrors, setAudio, setText, showMessage } from "./common.js";

const MAX_CHARACTERS = 4096;
const WAV_HEADER_BYTES = 44, WAV_BYTE_RATE_OFFSET = 28;
let requestController = new AbortController();
let languages = [], speakerLanguages = new Map();

// The slider is logarithmic, so that normal speed is at its midpoint.
const getSpeed = () => Number((2 ** getElement("speed").value).toFixed(2));

function renderSettings() {
  const characterCount = [...getElement("text").value].length;
  setText("count", `${characterCount.toLocaleString("en")} of ${MAX_CHARACTERS.toLocaleString("en")}`);
  getElement("count").classList.toggle("error", characterCount > MAX_CHARACTERS);
  setText("factor", `${getSpeed()}×`);
  getElement("speed").ariaValueText = `${getSpeed()} times`;
  setText("chosen", getElement("voice").value);
}

function throwConnectionError(error) {
  if (error.name === "AbortError") throw error;
  throw new Error("the server did not finish its answer. Check that it is still running");
}

async function sendRequest(path, options = {}) {
  const keyInput = getElement("key"), headers = { "Content-Type": "application/json" };
  if (keyInput.value) headers.Authorization = `Bearer ${keyInput.value.trim()}`;
  const response = await fetch(path, { ...options, headers }).catch(throwConnectionError);
  if (response.ok) return response;
  if (response.status !== 401) throw new Error((await response.json()).error.message);
  setText("key-hint", "The server's key");
  getElement("unlock").hidden = false;
  getElement("speech").hidden = true;
  keyInput.select();
  keyInput.focus();
  throw new Error(keyInput.value ? "that is not the server's key" : "");
}

function createLanguageGroup(label, hasSpeaker) {
  const group = createElement("optgroup", { label });
  group.append(...languages.filter((language) => language.has_speaker === hasSpeaker).map(({ id, name }) => new Option(name, id)));
  return group;
}

// Return a sentence on the languages of a speech `response` that are not the speaker's, or "".
function describeOtherLanguages(response, speaker) {
  const getPrimaryCode = (tag) => tag.split("-")[0];
  const names = (response.headers.get("Content-Language")?.split(", ") ?? [])
    .filter((tag) => getPrimaryCode(tag) !== getPrimaryCode(speakerLanguages.get(speaker)))
    .map((tag) => languages.find(({ id }) => id === tag)?.name ?? tag);
  return names.length ? `Read in ${names.join(" and ")}, which is not this speaker's language. ` : "";
}

async function loadVoices() {
  ({ languages } = await (await sendRequest("v1/audio/languages")).json()); // unlike the voices, they need the key
  getElement("language").replaceChildren(
    new Option("Automatic", ""), createLanguageGroup("With a speaker", true), createLanguageGroup("With a foreign accent", false),
  );
  const { voices } = await (await sendRequest("v1/audio/voices")).json();
  speakerLanguages = new Map(voices.map(({ id, language }) => [id, language]));
  getElement("voice").replaceChildren(...voices.map(({ id, language }) => new Option(`${id} (${language})`, id)));
  getElement("unlock").hidden = true;
  getElement("speech").hidden = false;
  getElement("text").focus();
  showMessage("status", "");
  renderSettings();
}

function stopSpeech() {
  requestController.abort();
  getElement("player").pause();
  if (getElement("result").hidden) showMessage("status", "");
}

function showResult(wav) {
  setAudio("player", wav && new Blob([wav], { type: "audio/wav" }));
  getElement("result").hidden = !wav;
  if (wav) getElement("save").href = getElement("player").src;
  else getElement("save").removeAttribute("href");
}

async function synthesizeText() {
  stopSpeech();
  showResult(null); // after a failure, "Save WAV" must not offer the previous text's audio
  requestController = new AbortController();
  showMessage("status", "Making the speech…");
  const voice = getElement("voice").value;
  const body = JSON.stringify({
    input: getElement("text").value, voice, language: getElement("language").value, speed: getSpeed(), response_format: "wav",
  });
  const response = await sendRequest("v1/audio/speech", { method: "POST", body, signal: requestController.signal });
  const wav = new DataView(await response.arrayBuffer().catch(throwConnectionError));
  showResult(wav);
  const seconds = (wav.byteLength - WAV_HEADER_BYTES) / wav.getUint32(WAV_BYTE_RATE_OFFSET, true);
  const isSilent = new Uint8Array(wav.buffer, WAV_HEADER_BYTES).every((byte) => byte === 0);
  const warning = isSilent ? "The text has no words, so the audio is silent." : describeOmittedText(response);
  showMessage("status", `${seconds.toFixed(1)} seconds of speech. ${describeOtherLanguages(response, voice)}${warning}`.trim(), warning && "warning");
  await getElement("player").play();
}

getElement("speech").onsubmit = reportErrors("status", synthesizeText);
getElement("unlock").onsubmit = reportErrors("status", loadVoices);
getElement("speech").oninput = renderSettings;
getElement("stop").onclick = stopSpeech;
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") stopSpeech();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !getElement("speech").hidden) {
    event.preventDefault();
    getElement("speech").requestSubmit();
  }
});

setText("base", new URL("v1", location.href).href);
renderSettings();
reportErrors("status", loadVoices)();
