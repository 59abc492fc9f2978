// Counts and durations as text.
export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function formatDuration(seconds) {
  const wholeSeconds = Math.round(seconds);
  return wholeSeconds < 60 ? `${wholeSeconds} s` : `${Math.floor(wholeSeconds / 60)} min ${wholeSeconds % 60} s`;
}
