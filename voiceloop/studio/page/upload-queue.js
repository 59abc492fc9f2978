// Uploads finished takes. Each stays in IndexedDB until the studio has saved it, so that it
// survives a closed tab and a stopped studio.
import { fetchJson, sleep, state, updateState } from "./api.js";

const RETRY_INTERVAL_MS = 1000;
const PERMANENT_ERROR_STATUSES = [404, 413, 422];

export const pendingTakes = [];
const queuedTimes = new Set();
let database, listeners;
const openStore = () => database?.transaction("takes", "readwrite").objectStore("takes");

function waitForRequest(request) {
  const { promise, resolve, reject } = Promise.withResolvers();
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
  return promise;
}

// `onFinished(take, error)` is called once a take is saved or rejected, and `onRetry(error)` after
// each temporary failure.
export async function openUploadQueue(onFinished, onRetry) {
  listeners = { onFinished, onRetry };
  const request = indexedDB.open("voiceloop-studio");
  request.onupgradeneeded = () => request.result.createObjectStore("takes", { keyPath: "time" });
  database = await waitForRequest(request).catch(() => null); // the user may have disabled storage
  window.addEventListener("focus", enqueueStoredTakes); // a stale tab may have stored more
  await enqueueStoredTakes();
}

async function enqueueStoredTakes() {
  const storedTakes = database ? await waitForRequest(openStore().getAll()) : [];
  storedTakes.filter(({ folder, time }) => folder === state.directory && !queuedTimes.has(time)).forEach(enqueueTake);
}

export function uploadTake(name, sampleRate, samples) {
  const take = { time: Date.now(), folder: state.directory, name, rate: sampleRate, samples }; // the stored schema
  enqueueTake(take);
  const store = openStore();
  store?.put(take);
  store?.transaction.commit();
}

function enqueueTake(take) {
  queuedTimes.add(take.time);
  if (pendingTakes.push(take) === 1) drainQueue();
}

async function drainQueue() {
  while (pendingTakes.length) {
    const [take] = pendingTakes;
    let rejection;
    try {
      updateState(await fetchJson("PUT", `takes/${take.name}`, { rate: take.rate }, take.samples));
    } catch (error) {
      if (!PERMANENT_ERROR_STATUSES.includes(error.status)) {
        listeners.onRetry(error);
        await sleep(RETRY_INTERVAL_MS);
        continue;
      }
      rejection = error;
    }
    openStore()?.delete(take.time);
    pendingTakes.shift();
    listeners.onFinished(take, rejection);
  }
}
