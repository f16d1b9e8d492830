// Collects what a command prints, within a bound.
const LIMIT = 120_000;

export function clip(text, limit) {
  if (text.length <= limit + 40) return text;
  const half = Math.ceil(limit / 2);
  return `${text.slice(0, half)}\n[text left out]\n${text.slice(-half)}`.toWellFormed();
}

export class Output {
  #streams = [];

  // Each stream is decoded and kept by itself, so that one cannot split a character or a line of the other.
  read(stream) {
    const kept = { text: "" };
    this.#streams.push(kept);
    stream.setEncoding("utf8");
    stream.on("data", (chunk) => (kept.text = clip(kept.text + chunk, LIMIT)));
    stream.on("error", () => {});
  }

  text() {
    return this.#streams.map(({ text }) => text).filter(Boolean).join("\n");
  }
}
