// Requests to the studio, and the page's copy of its state.
import { formatSentence, showMessage } from "./common.js";

const POLL_INTERVAL_MS = 1000;
const FORBIDDEN = 403;

export const state = { sentences: [], files: [], voices: [], revision: -1 };

// Merge `changes` into the state, unless a newer response has arrived first.
export function updateState(changes) {
  if (changes.revision < state.revision) return;
  Object.assign(state, changes);
  document.dispatchEvent(new Event("statechange"));
}

// The relative URL includes this run's secret, so a stale tab cannot reach a later run's directory.
// A thrown error has a `status` and a `code` if the studio answered.
export async function sendRequest(method, path, query = {}, body = undefined) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { method, body }).catch(() => {
    throw new Error("the studio is not running: start it again with the same command, and open the new address that it prints");
  });
  if (response.ok) return response;
  const { message, code } = (await response.json()).error;
  const staleMessage = "this tab belongs to a studio that was stopped: open the address that the running studio printed";
  throw Object.assign(new Error(response.status === FORBIDDEN ? staleMessage : message), { status: response.status, code });
}

export const fetchJson = async (...request) => (await sendRequest(...request)).json();
export const refreshState = async () => updateState(await fetchJson("GET", "state"));
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Follow the fit, and changes that another tab makes. `onStatus` gets null while there is no answer.
export async function pollStatus(onStatus) {
  for (; ; await sleep(POLL_INTERVAL_MS)) {
    try {
      const status = await fetchJson("GET", "fit");
      if (status.revision > state.revision) await refreshState();
      showMessage("connection-status", "");
      onStatus(status);
    } catch (error) {
      showMessage("connection-status", formatSentence(error.message), "error");
      onStatus(null);
    }
  }
}
