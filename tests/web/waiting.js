// Runs before the page's own scripts, and keeps a list of what they are waiting for.
// From one such wait to the next, and on to drawing, a page takes only microtasks. So a task that
// finds the list empty knows that nothing is queued and that every reply has been drawn.

window.waitingFor = new Set();

for (const [owner, names] of [
  [window, ["fetch"]],
  [Response.prototype, ["arrayBuffer", "blob", "json", "text"]],
  [Blob.prototype, ["arrayBuffer", "text"]],
  [ReadableStreamDefaultReader.prototype, ["read"]],
  [Clipboard.prototype, ["writeText"]],
]) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...given) {
      const wait = { name: name === "fetch" ? String(given[0]) : name };
      window.waitingFor.add(wait);
      return original.apply(this, given).finally(() => window.waitingFor.delete(wait));
    };
  }
}
