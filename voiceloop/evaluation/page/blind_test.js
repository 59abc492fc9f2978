// The blind test. The mapping from A and B to experiments is kept in this module, never in the document.
const SIGNIFICANCE_LEVEL = 0.05;
const SIDE_KEYS = ["a", "b"];

const getElement = (id) => document.getElementById(id);
const getButton = (key) => document.querySelector(`[data-key="${key}"]`);
const experimentSelects = [...document.querySelectorAll("#setup select")];
const getExperimentName = (index) => experimentSelects[0].options[index].text;
const player = new Audio(); // it has no controls, which would show each clip's duration

let experimentIndices, trials, playingSide;
let votes = []; // for each trial so far, the preferred experiment's index, or null
let playedSides = new Set();
let hasUnsavedVotes = false;

function shuffleItems(items) {
  return items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function setStatus(text) {
  getElement("status").textContent = text;
}

// Show the sections with these ids, hide the others, and focus the first.
function showSections(...visibleIds) {
  for (const id of ["setup", "trial", "result", "comparison"]) getElement(id).hidden = !visibleIds.includes(id);
  getElement("skip").hidden = true;
  getElement("confirmation").hidden = true;
  for (const audio of [player, ...document.querySelectorAll("audio")]) audio.pause();
  setStatus("");
  getElement(visibleIds[0]).focus();
}

function startTest() {
  if (hasUnsavedVotes && !confirm("Start again without saving the last tally?")) return;
  const selectedIndices = experimentSelects.map((select) => select.selectedIndex);
  const availableTrials = [...document.querySelectorAll(".utterance")].map((row) => {
    const sides = shuffleItems(selectedIndices), voices = row.querySelectorAll(".voice");
    return { ...row.dataset, sides, clipUrls: sides.map((index) => voices[index].querySelector("audio")?.src) };
  }).filter((trial) => trial.clipUrls.every(Boolean));
  if (selectedIndices[0] === selectedIndices[1] || !availableTrials.length) {
    setStatus("Choose two different experiments that have audio of the same sentences.");
    return;
  }
  [experimentIndices, trials, votes] = [selectedIndices, shuffleItems(availableTrials), []];
  showCurrentTrial();
}

// After the last vote the test stays blind, so that this vote can be undone too.
function showCurrentTrial() {
  const trial = trials[votes.length];
  hasUnsavedVotes = votes.length > 0;
  playedSides = new Set();
  showSections("trial");
  setPlayingSide();
  getElement("choices").hidden = getButton("f").hidden = !trial;
  getElement("count").textContent = trial ? `Sentence ${votes.length + 1} of ${trials.length}` : "";
  getElement("sentence").textContent = trial ? trial.text : "That was the last sentence.";
  if (!trial) requestConfirmation();
}

// No shortcut ends the test. The focus goes to the group and not to its button, so neither does a stray Enter or Space.
function requestConfirmation() {
  const alternative = votes.length < trials.length ? "go on with A and B" : "undo the last choice with U";
  getElement("confirmation-text").textContent =
    `You have rated ${votes.length} of ${trials.length}. You can ${alternative}, or end the test with Tab and Enter.`;
  getElement("confirmation").hidden = false;
  getElement("confirmation").focus();
}

function cancelConfirmation() {
  if (getElement("confirmation").hidden) return;
  getElement("confirmation").hidden = true;
  getElement("trial").focus();
}

function setPlayingSide(side) {
  playingSide = side;
  SIDE_KEYS.forEach((key, index) => getButton(key).setAttribute("aria-pressed", index === side));
}

function playSide(side) {
  if (votes.length === trials.length) return;
  cancelConfirmation();
  player.src = trials[votes.length].clipUrls[side];
  player.play().catch((error) => {
    if (error.name !== "AbortError") setStatus(`The clip cannot be played: ${error.message}`);
  });
  setPlayingSide(side);
}

// An undefined `side` is a vote for neither.
function recordVote(side) {
  if (votes.length === trials.length) return;
  if (playedSides.size < SIDE_KEYS.length) {
    setStatus("Play both A and B first.");
    return;
  }
  votes.push(trials[votes.length].sides[side] ?? null);
  showCurrentTrial();
}

function undoVote() {
  if (!votes.length) {
    setStatus("There is no choice to undo.");
    return;
  }
  votes.pop();
  showCurrentTrial();
}

// The two-sided sign test: the probability that a fair coin splits at least this unevenly.
function computeSignTestP(winCount, lossCount) {
  const trialCount = winCount + lossCount;
  let term = 0.5 ** trialCount, tailProbability = 0;
  for (let successes = 0; successes <= Math.min(winCount, lossCount); successes++) {
    tailProbability += term;
    term *= (trialCount - successes) / (successes + 1);
  }
  return Math.min(2 * tailProbability, 1);
}

function computeTally() {
  const countVotes = (choice) => votes.filter((vote) => vote === choice).length;
  const preferred = experimentIndices.map(countVotes);
  return {
    experiments: experimentIndices.map(getExperimentName),
    preferred,
    no_preference: countVotes(null),
    p: computeSignTestP(...preferred),
  };
}

function showResult() {
  const { experiments, preferred, no_preference, p } = computeTally();
  const rows = [...experiments.map((name, index) => [name, preferred[index]]), ["No preference", no_preference]];
  getElement("tally").replaceChildren();
  for (const cells of rows) {
    const row = getElement("tally").insertRow();
    for (const cell of cells) row.insertCell().textContent = cell;
  }
  const winner = experiments[preferred[0] > preferred[1] ? 0 : 1];
  getElement("chance").textContent = `Guessing would give each ${(preferred[0] + preferred[1]) / 2} on average, and a `
    + `split at least this uneven ${Number((100 * p).toPrecision(2))}% of the time. `
    + (p < SIGNIFICANCE_LEVEL ? `You preferred ${winner}, beyond chance.` : "That is within chance.");
  showSections("result", "setup", "comparison");
}

// A spreadsheet would run =A1 as a formula, and turn a name such as 1e-3 or 3-4 into a number or a date.
function escapeCsvCell(text) {
  const escaped = /^[\s=+\-@]|^[\d.]\S*$/.test(text) ? `'${text}` : text;
  return `"${escaped.replaceAll('"', '""')}"`;
}

function downloadFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  hasUnsavedVotes = false;
}

function saveTally() {
  downloadFile("listening-tally.json", "application/json", JSON.stringify(computeTally(), null, 1));
}

function saveVotes() {
  const rows = votes.map((vote, index) => {
    const { speaker, text, sides } = trials[index];
    return [speaker, text, ...sides.map(getExperimentName), vote === null ? "" : getExperimentName(vote)];
  });
  const header = ["speaker", "text", "a", "b", "preferred"];
  const lines = [header, ...rows].map((row) => row.map(escapeCsvCell).join(",") + "\r\n");
  downloadFile("listening-votes.csv", "text/csv", "\ufeff" + lines.join("")); // the BOM tells Excel that it is UTF-8
}

const keyActions = {
  a: () => playSide(0),
  b: () => playSide(1),
  1: () => recordVote(0),
  2: () => recordVote(1),
  0: () => recordVote(),
  u: undoVote,
  f: requestConfirmation,
};
for (const [key, action] of Object.entries(keyActions)) getButton(key).onclick = action;
document.onkeydown = (event) => {
  if (getElement("trial").hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  keyActions[event.key.toLowerCase()]?.();
};
player.onplaying = () => { if (playingSide !== undefined) playedSides.add(playingSide); };
player.onended = () => setPlayingSide();
getElement("start").onclick = startTest;
getElement("skip").onclick = () => showSections("comparison", "setup");
getElement("end").onclick = showResult;
getElement("save-votes").onclick = saveVotes;
getElement("save-tally").onclick = saveTally;
onbeforeunload = (event) => { if (hasUnsavedVotes) event.preventDefault(); };
