// Step 1: recording the prompts. The main button cycles through record, stop and next.
import { fetchJson, state, updateState } from "./api.js";
import { createElement, formatSentence, getElement, reportErrors, setText, showMessage } from "./common.js";
import { formatCount } from "./format.js";
import { openMicrophone } from "./microphone.js";
import { openUploadQueue, pendingTakes, uploadTake } from "./upload-queue.js";

const MAX_TAKE_SECONDS = 39;
const MIN_LEVEL_DB = -60;
const PEAK_DECAY_DB_PER_SECOND = 20;
const NO_SIGNAL_SECONDS = 1; // of exact zeros, which a working microphone does not produce
const takePlayer = new Audio();
let sentenceIndex = 0, microphone = null, isOpeningMicrophone = false, peakDb = MIN_LEVEL_DB, zeroSeconds = 0;
let firstPromptName; // it changes with the language
let recordedBlocks = null; // an array only while a take is in progress

const getSentence = () => state.sentences[sentenceIndex] ?? { text: "" }; // most languages have no prompts
const isRecording = () => recordedBlocks !== null;
const isUploading = () => pendingTakes.some(({ name }) => name === getSentence().name);
const hasTake = () => Boolean(getSentence().take) || isUploading();
const showTakeMessage = (text, severity) => showMessage("take-status", text, severity);
const focusMainButton = () => getElement("main").focus();

function renderControls() {
  const { text, take, has_earlier_take: hasEarlierTake } = getSentence(), focusedElement = document.activeElement;
  setText("sentence", text);
  setText("position", `Sentence ${sentenceIndex + 1}`);
  setText("main", isRecording() ? "Stop" : hasTake() ? "Next sentence" : microphone ? "Record" : "Turn on the microphone");
  document.body.classList.toggle("recording", isRecording());
  const isBusy = isRecording() || isUploading();
  getElement("hear").hidden = getElement("remove").hidden = !take || isBusy;
  getElement("redo").hidden = !hasTake() || isRecording();
  getElement("restore").hidden = !hasEarlierTake || isBusy;
  getElement("discard").hidden = !isRecording();
  getElement("recorder").hidden = getElement("navigation").hidden = getElement("position").hidden = !state.sentences.length;
  getElement("language").disabled = isRecording() || pendingTakes.length > 0; // their prompts must stay
  getElement("devices").hidden = !microphone;
  getElement("device").disabled = isRecording();
  getElement("previous").ariaDisabled = String(isRecording() || sentenceIndex === 0);
  getElement("skip").ariaDisabled = String(isRecording());
  if (focusedElement.hidden || focusedElement.disabled) focusMainButton();
}

function createTakeRow({ text, take }, index) {
  const onclick = () => {
    selectSentence(index);
    focusMainButton();
  };
  const flawNames = take.flaws.map((flaw) => flaw.split(":")[0]).join(", ");
  const row = createElement("li");
  row.append(
    createElement("button", { className: "link", textContent: text, onclick }),
    createElement("span", { className: flawNames ? "warning" : "success", textContent: flawNames || "Good" }),
  );
  return row;
}

function renderTakes() {
  const rows = state.sentences.flatMap((sentence, index) => (sentence.take ? [createTakeRow(sentence, index)] : []));
  const list = getElement("takes"), flawedCount = state.sentences.filter(({ take }) => take?.flaws.length).length;
  list.hidden = !rows.length;
  list.firstChild.textContent = `${formatCount(rows.length, "take")} saved${flawedCount ? `, ${flawedCount} worth recording again` : ""}`;
  list.lastChild.replaceChildren(...rows);
}

function showTakeReview(prefix = "Saved") {
  const { take } = getSentence();
  if (!take) return showTakeMessage("");
  const summary = `${prefix}: ${take.seconds.toFixed(1)} seconds`;
  if (take.flaws.length) showTakeMessage([`${summary}, but worth recording again.`, ...take.flaws].join("\n"), "warning");
  else showTakeMessage(`${summary}, at a good level.`, "success");
}

function selectSentence(index) {
  if (isRecording() || index < 0) return;
  sentenceIndex = index % state.sentences.length || 0;
  takePlayer.pause();
  showTakeReview();
  renderControls();
}

function selectUnrecordedSentence(startIndex) {
  const indices = state.sentences.flatMap(({ take }, index) => (take ? [] : [index]));
  selectSentence(indices.find((index) => index >= startIndex) ?? indices[0] ?? startIndex);
  if (!indices.length && state.sentences.length) showTakeMessage("You have read every sentence. Make the voice below.", "success");
}

function handleAudioBlock(block) {
  const meter = getElement("level"), seconds = block.length / microphone.sampleRate;
  const amplitude = block.reduce((maximum, sample) => Math.max(maximum, Math.abs(sample)), 0);
  meter.value = peakDb = Math.max(20 * Math.log10(amplitude), peakDb - PEAK_DECAY_DB_PER_SECOND * seconds, MIN_LEVEL_DB);
  zeroSeconds = amplitude ? 0 : zeroSeconds + seconds;
  const hasSignal = zeroSeconds < NO_SIGNAL_SECONDS;
  meter.ariaValueText = !hasSignal ? "no sound" : peakDb > meter.high ? "too loud" : peakDb < meter.low ? "quiet" : "good";
  setText("level-text", `${isRecording() ? "● Recording" : "Level"}: ${meter.ariaValueText}`);
  if (!isRecording()) return;
  // Only a warning, since a headset's noise gate also produces zeros.
  showTakeMessage(hasSignal ? "" : "No sound is coming from the microphone. Check that it is plugged in and not muted.", "warning");
  if (recordedBlocks.push(block) * seconds > MAX_TAKE_SECONDS) finishTake();
}

function stopMicrophone() {
  microphone?.close();
  microphone = null;
  getElement("level").value = peakDb = MIN_LEVEL_DB;
  setText("level-text", "Microphone off");
  renderControls();
}

// A partial take is not saved: it would not match its transcript, and would replace a complete one.
function handleLostMicrophone() {
  const consequence = isRecording()
    ? ` during the take, so that take was not saved.${hasTake() ? " The earlier take is kept." : ""} Check the microphone, and record this sentence again.`
    : ". Check it, and turn it on again.";
  recordedBlocks = null;
  stopMicrophone();
  showTakeMessage(`The microphone was disconnected or muted${consequence}`, "error");
}

async function startMicrophone(deviceId) {
  if (isOpeningMicrophone) return;
  isOpeningMicrophone = true;
  stopMicrophone();
  showTakeMessage("Waiting for the microphone. Your browser may ask you to allow it.");
  microphone = await openMicrophone(deviceId, handleAudioBlock, handleLostMicrophone).finally(() => (isOpeningMicrophone = false));
  getElement("device").replaceChildren(...microphone.devices.map((device) => new Option(device.label, device.deviceId)));
  getElement("device").value = microphone.deviceId;
  showTakeMessage("The microphone is on. Press Record, read the sentence, then press Stop.");
  renderControls();
}

async function startTake() {
  if (!microphone) await startMicrophone();
  if (!microphone || isRecording()) return;
  takePlayer.pause();
  for (const id of ["player", "clone-player"]) getElement(id).pause();
  recordedBlocks = [];
  zeroSeconds = 0;
  showTakeMessage("");
  renderControls();
}

function finishTake() {
  const samples = new Float32Array(recordedBlocks.length * (recordedBlocks[0]?.length ?? 0));
  recordedBlocks.forEach((block, index) => samples.set(block, index * block.length));
  recordedBlocks = null;
  uploadTake(getSentence().name, microphone.sampleRate, samples);
  renderControls();
}

function discardTake() {
  takePlayer.pause();
  if (!isRecording()) return;
  recordedBlocks = null;
  showTakeMessage("Discarded. Nothing was changed.");
  renderControls();
}

function handleFinishedUpload({ name }, rejection) {
  const sentence = state.sentences.find((candidate) => candidate.name === name);
  const isCurrent = sentence === getSentence() && !isRecording(); // if not, a new take would clear the message
  showMessage("upload-status", "");
  if (rejection) {
    const subject = isCurrent ? "That take" : `The take of “${sentence?.text ?? name}”`;
    const message = `${formatSentence(`${subject} was not saved: ${rejection.message}`)}${sentence?.take ? " The earlier take is kept." : ""}`;
    showMessage(isCurrent ? "take-status" : "upload-status", message, "error");
  } else if (isCurrent) showTakeReview();
  else if (sentence.take?.flaws.length) showMessage("upload-status", `“${sentence.text}” is saved, but worth recording again.`, "warning");
  renderControls();
}

function handleUploadRetry(error) {
  const takeCount = formatCount(pendingTakes.length, "take");
  showMessage("upload-status", `${formatSentence(error.message)} This browser keeps ${takeCount} until then.`, "error");
}

function runMainAction() {
  if (isOpeningMicrophone || !state.sentences.length) return;
  if (isRecording()) return finishTake();
  if (hasTake()) return selectUnrecordedSentence(sentenceIndex + 1);
  return microphone ? startTake() : startMicrophone();
}

function playTake() {
  takePlayer.src = `takes/${getSentence().name}?${Date.now()}`;
  return takePlayer.play();
}

async function removeTake() {
  updateState(await fetchJson("DELETE", `takes/${getSentence().name}`));
  showTakeMessage("The take is removed.");
}

async function restoreTake() {
  updateState(await fetchJson("POST", `takes/${getSentence().name}/restore`));
  showTakeReview("The earlier take is back");
}

const BUTTON_ACTIONS = {
  main: runMainAction,
  redo: startTake,
  discard: discardTake,
  previous: () => selectSentence(sentenceIndex - 1),
  skip: () => selectSentence(sentenceIndex + 1),
  hear: playTake,
  remove: removeTake,
  restore: restoreTake,
};

function handleKeyDown(event) {
  const { key, target } = event;
  if (key === "Escape") discardTake();
  if (target.matches("input, textarea")) return;
  // Key repeat would cycle through record, stop and next.
  if (event.repeat && (key === "Enter" || key === " ")) return event.preventDefault();
  if (key === " " && (target === document.body || (isRecording() && !target.matches("#main, #discard")))) {
    event.preventDefault();
    getElement("main").click();
  }
}

function followLanguage() {
  if (firstPromptName === state.sentences[0]?.name) return;
  firstPromptName = state.sentences[0]?.name;
  recordedBlocks = null; // another tab changed the language during a take
  selectUnrecordedSentence(state.sentences.findLastIndex(({ take }) => take) + 1);
}

export async function initializeRecording() {
  document.addEventListener("statechange", () => {
    followLanguage();
    renderControls();
    renderTakes();
  });
  followLanguage();
  await openUploadQueue(handleFinishedUpload, handleUploadRetry);
  for (const [id, action] of Object.entries(BUTTON_ACTIONS)) {
    getElement(id).onclick = reportErrors("take-status", () => {
      focusMainButton(); // or the next Space would repeat this button's action
      return action();
    });
  }
  getElement("device").onchange = reportErrors("take-status", async () => {
    await startMicrophone(getElement("device").value);
    getElement("device").focus();
  });
  document.addEventListener("keydown", handleKeyDown);
  window.addEventListener("beforeunload", (event) => (isRecording() || pendingTakes.length) && event.preventDefault());
  focusMainButton();
}
