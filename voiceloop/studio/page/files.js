// Step 1, for existing recordings: uploading files.
import { fetchJson, refreshState, sendRequest, state, updateState } from "./api.js";
import { createElement, formatSentence, getElement, reportErrors, showMessage } from "./common.js";
import { formatCount, formatDuration } from "./format.js";

async function uploadFiles(files) {
  const failures = [];
  showMessage("file-status", `Adding ${formatCount(files.length, "file")}…`);
  for (const file of files) {
    try {
      await file.slice(0, 1).arrayBuffer().catch(() => {
        throw new Error("it cannot be read. If it is a folder, add the files in it");
      });
      await sendRequest("PUT", "files", { name: file.name }, file);
    } catch (error) {
      failures.push(`“${file.name}” was not added. ${formatSentence(error.message)}`);
    }
  }
  const addedCount = files.length - failures.length;
  if (addedCount) await refreshState();
  const unusedFiles = addedCount ? state.files.filter(({ problem }) => problem) : [];
  const lines = [
    ...(addedCount ? [`Added ${formatCount(addedCount, "file")}.`] : []),
    ...failures,
    ...(unusedFiles.length ? [`${formatCount(unusedFiles.length, "file")} will not be used: the list below says why.`] : []),
  ];
  if (unusedFiles.length) getElement("files").open = true;
  showMessage("file-status", lines.join("\n"), failures.length ? "error" : unusedFiles.length ? "warning" : "success");
}

function createFileRow({ name, seconds, problem }) {
  const onclick = reportErrors("file-status", async () => {
    updateState(await fetchJson("DELETE", "files", { name }));
    showMessage("file-status", `Removed “${name}”.`);
    (state.files.length ? getElement("files").firstChild : getElement("choose")).focus();
  });
  const label = createElement("span", { textContent: seconds ? `${name} (${formatDuration(seconds)})` : name });
  if (problem) label.append(createElement("small", { className: "warning", textContent: `Not used: ${problem}` }));
  const row = createElement("li");
  row.append(label, createElement("button", { className: "link", textContent: "Remove", ariaLabel: `Remove ${name}`, onclick }));
  return row;
}

function renderFiles() {
  const list = getElement("files"), unusedCount = state.files.filter(({ problem }) => problem).length;
  list.hidden = !state.files.length;
  list.firstChild.textContent = `${formatCount(state.files.length, "file")} added${unusedCount ? `, ${unusedCount} not used` : ""}`;
  list.lastChild.replaceChildren(...state.files.map(createFileRow));
}

export function initializeFiles() {
  const fileInput = getElement("chooser");
  document.addEventListener("statechange", renderFiles);
  getElement("choose").onclick = () => fileInput.click();
  fileInput.onchange = reportErrors("file-status", () => {
    const files = [...fileInput.files];
    fileInput.value = "";
    return uploadFiles(files);
  });
  // The whole page is the drop target, since a drop outside it would navigate to the file.
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = reportErrors("file-status", ({ dataTransfer }) => {
    document.body.classList.remove("dragging");
    return uploadFiles([...dataTransfer.files]);
  });
}
