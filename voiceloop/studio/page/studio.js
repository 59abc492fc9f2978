import { refreshState, state, updateState } from "./api.js";
import { reportErrors, setText } from "./common.js";
import { initializeFiles } from "./files.js";
import { initializeFitting } from "./fitting.js";
import { initializeLanguage } from "./language.js";
import { initializePlayback } from "./playback.js";
import { initializeRecording } from "./recording.js";

reportErrors("connection-status", async () => {
  await refreshState();
  setText("directory", state.directory);
  initializeFiles();
  initializeFitting();
  initializeLanguage();
  initializePlayback();
  await initializeRecording();
  updateState({});
})();
