// Shows how far a job has come.

/** Words the time left no more exactly than it is known. */
function formatTimeLeft(seconds) {
  if (seconds < 50) return "under a minute left";
  const minutes = Math.round(seconds / 60);
  if (minutes < 58) return `about ${minutes} min left`;
  const rounded = 5 * Math.round(minutes / 5);
  return `about ${Math.floor(rounded / 60)} h ${rounded % 60} min left`;
}

/** Shows a job's status in the `progress`, the `.stage` and any `.time-left` inside `parent`. */
export function showProgress(parent, { text, fraction, seconds }) {
  const [bar, timeLeft] = ["progress", ".time-left"].map((part) => parent.querySelector(part));
  parent.querySelector(".stage").textContent = bar.ariaLabel = text;
  if (timeLeft) timeLeft.textContent = seconds ? `${formatTimeLeft(seconds)} in this step` : "";
  if (fraction === null) bar.removeAttribute("value");
  else bar.value = fraction;
}
