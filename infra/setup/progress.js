const REMINDER_MS = 20_000;

// Stdout belongs to the command that runs afterwards, which may be printing JSON.
function say(text) {
  process.stderr.write(`${text}\n`);
}

/** Announces `work`, shows that it is still going, and says how long it took. */
async function step(title, work) {
  const started = Date.now();
  const elapsed = () => `${Math.round((Date.now() - started) / 1000)} s`;
  say(`${title}…`);
  const reminder = setInterval(() => say(`  still working (${elapsed()})`), REMINDER_MS);
  try {
    await work();
    say(`  done in ${elapsed()}`);
  } finally {
    clearInterval(reminder);
  }
}

module.exports = { say, step };
