// Speaking with the quick clone of step 1, and step 3: speaking with a fitted voice, and saving it.
import { sendRequest, state } from "./api.js";
import { describeOmittedText, getElement, reportErrors, setAudio, setText, showMessage } from "./common.js";

const MIN_CLONE_SECONDS = 6;
const formatTime = (seconds) => new Date(seconds * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

function clearSpeech(playerId, statusId) {
  setAudio(playerId, null);
  getElement(playerId).hidden = true;
  showMessage(statusId, "");
}

function renderSelectedVoice() {
  const { number, verdict } = state.voices[getElement("voice").selectedIndex];
  setText("verdict", verdict);
  getElement("save").href = `voices/${number}`;
  getElement("save-small").href = `voices/${number}/small`;
  getElement("save-piper").href = `voices/${number}/piper`;
  getElement("report").href = `voices/${number}/report`;
  clearSpeech("player", "speech-status");
}

function renderVoices() {
  const menu = getElement("voice");
  if (state.voices.length === menu.length || !state.voices.length) return;
  menu.replaceChildren(...state.voices.map(({ number, name, created }) => new Option(`${name}, ${formatTime(created)}`, number)));
  getElement("speech").hidden = false;
  getElement("versions").hidden = state.voices.length < 2;
  renderSelectedVoice();
}

async function playSpeech(voicePath, textId, playerId, statusId) {
  clearSpeech(playerId, statusId);
  showMessage(statusId, "Making the speech…");
  const response = await sendRequest("POST", `${voicePath}/speech`, {}, getElement(textId).value);
  setAudio(playerId, await response.blob());
  getElement(playerId).hidden = false;
  showMessage(statusId, describeOmittedText(response), "warning");
  await getElement(playerId).play();
}

function renderClone() {
  getElement("clone").hidden = state.usable_seconds < MIN_CLONE_SECONDS;
  setText("clone-consent", state.consent);
}

export function initializePlayback() {
  document.addEventListener("statechange", renderVoices);
  document.addEventListener("statechange", renderClone);
  getElement("voice").onchange = renderSelectedVoice;
  getElement("clone").onsubmit = reportErrors("clone-status", () => playSpeech("clone", "clone-text", "clone-player", "clone-status"));
  getElement("speech").onsubmit = reportErrors("speech-status", () => playSpeech(`voices/${getElement("voice").value}`, "text", "player", "speech-status"));
  getElement("text").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) getElement("speech").requestSubmit();
  };
}
