// Step 2: fitting the voice.
import { fetchJson, pollStatus, sendRequest, state } from "./api.js";
import { getElement, reportErrors, setText, showMessage } from "./common.js";
import { formatCount, formatDuration } from "./format.js";
import { pendingTakes } from "./upload-queue.js";

let shownStatus = { state: "idle", revision: -1 };
const showFitMessage = (text, severity) => showMessage("fit-status", text, severity);

function renderAmount() {
  const seconds = state.usable_seconds, meter = getElement("enough");
  meter.value = seconds;
  getElement("start").ariaDisabled = String(Boolean(state.fit_problem));
  setText("amount", `${formatDuration(seconds)} recorded`);
  if (seconds && state.fit_problem) setText("advice", state.fit_problem);
  else if (seconds >= meter.max) setText("advice", "That is enough for a voice. You can record more and make it again at any time.");
  else setText("advice", "Aim for three minutes of speech, or about 60 sentences. One minute is enough for a first try.");
}

function formatTimeLeft(seconds) {
  if (seconds === null) return "This takes a few minutes";
  return seconds < 50 ? "Less than a minute left" : `About ${formatCount(Math.round(seconds / 60), "minute")} left`;
}

// Show the progress bar or the form, and return whether the focus was in the one that is hidden.
function toggleProgress(isRunning) {
  const hadFocus = getElement(isRunning ? "make" : "fitting").contains(document.activeElement);
  getElement("make").hidden = isRunning;
  getElement("fitting").hidden = !isRunning;
  if (hadFocus) getElement(isRunning ? "fit-stage" : "start").focus(); // not Stop, which a second press would activate
  return hadFocus;
}

// `status` is null if the studio does not answer. A fit ends with the studio.
function renderStatus(status) {
  const wasRunning = shownStatus.state === "running";
  if (!status && !wasRunning) return;
  status ??= { ...shownStatus, state: "disconnected" };
  if (status.revision < shownStatus.revision) return; // a poll that was sent before the fit started
  const isUnchanged = status.state === shownStatus.state && status.number === shownStatus.number;
  shownStatus = status;
  if (isUnchanged && !wasRunning) return;
  const hadFocus = toggleProgress(status.state === "running");
  switch (status.state) {
    case "running":
      getElement("progress").value = status.fraction;
      setText("fit-stage", status.description);
      setText("time-left", formatTimeLeft(status.seconds_left));
      return showFitMessage(`Making the voice. ${formatTimeLeft(status.seconds_left)}. You may close this tab, but leave the studio running.`);
    case "failed":
      return showFitMessage(`The voice could not be made. ${status.message}\nYour recordings are safe.`, "error");
    case "disconnected":
      return showFitMessage("The studio stopped before the voice was ready. Your recordings are safe.", "error");
    case "stopped":
      return showFitMessage(wasRunning ? "Stopped. Your recordings are safe." : "");
    case "done":
      if (hadFocus) getElement("text").focus();
      return showFitMessage("The voice is ready. Listen to it below.", "success");
  }
}

async function startFit() {
  if (pendingTakes.length) throw new Error("a take is still being saved: try again in a moment");
  const nameInput = getElement("name");
  nameInput.ariaInvalid = null;
  const status = await fetchJson("POST", "fit", { name: nameInput.value }).catch((error) => {
    if (error.code === "invalid_name") {
      nameInput.ariaInvalid = "true";
      nameInput.select();
      nameInput.focus();
    }
    throw error;
  });
  renderStatus(status);
}

export function initializeFitting() {
  document.addEventListener("statechange", renderAmount);
  getElement("name").value = state.voices[0]?.name ?? getElement("name").value;
  getElement("make").onsubmit = reportErrors("fit-status", startFit);
  getElement("cancel").onclick = reportErrors("fit-status", () => sendRequest("DELETE", "fit"));
  pollStatus(renderStatus);
}
