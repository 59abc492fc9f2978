// DOM and message helpers that the server's page and the studio share.
export const getElement = (id) => document.getElementById(id);
export const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const formatSentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/[^.?!]$/, "$&.");

// A screen reader repeats a live region on every write, even if the text is unchanged.
export function setText(id, text) {
  if (getElement(id).textContent !== text) getElement(id).textContent = text;
}

// `severity` is "success", "warning", "error" or "". A new warning or error is scrolled into view.
export function showMessage(id, text, severity = "") {
  const element = getElement(id), isNew = element.textContent !== text;
  setText(id, text);
  element.className = `message ${severity}`;
  if (isNew && text && ["warning", "error"].includes(severity)) element.scrollIntoView({ block: "nearest" });
}

// Wrap `action` as an event listener that shows its failure in the message element `id`.
export const reportErrors = (id, action) => async (event) => {
  event?.preventDefault();
  try {
    await action(event);
  } catch (error) {
    if (error.name !== "AbortError") showMessage(id, formatSentence(error.message), "error");
  }
};

// Return a sentence on the text that is missing from a speech `response`, or "".
export function describeOmittedText(response) {
  const omittedText = decodeURIComponent(response.headers.get("X-Left-Out") ?? "");
  return omittedText && `Left out, because this voice cannot say it: ${omittedText}`;
}

// Load `blob` into the audio element `id`, or unload the element if `blob` is null.
export function setAudio(id, blob) {
  const player = getElement(id);
  URL.revokeObjectURL(player.src);
  if (blob) player.src = URL.createObjectURL(blob);
  else player.removeAttribute("src");
  player.load();
}
