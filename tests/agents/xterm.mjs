// Replays asciicasts in xterm.js, and prints each screen that stood before a key or at the end.
import { readFileSync } from "node:fs";
import xterm from "@xterm/headless";
import unicode from "@xterm/addon-unicode11";

const screens = {};
for (const file of process.argv.slice(2)) {
  const [head, ...events] = readFileSync(file, "utf8").trim().split("\n").map((it) => JSON.parse(it));
  const terminal = new xterm.Terminal({ cols: head.width, rows: head.height, allowProposedApi: true });
  terminal.loadAddon(new unicode.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  screens[file] = [];
  let pending = "";
  for (const [, kind, text] of [...events, [0, "i", ""]]) {
    if (kind === "o") {
      pending += text;
      continue;
    }
    await new Promise((done) => terminal.write(pending, done));
    pending = "";
    if (kind === "r") terminal.resize(...text.split("x").map(Number));
    if (kind !== "i") continue;
    const buffer = terminal.buffer.active;
    // A row keeps its cells beyond a narrowed window, and a zero-width space shows nothing.
    const shown = (line) => line.translateToString(false, 0, terminal.cols).replaceAll("\u200b", "");
    const row = (_, number) => shown(buffer.getLine(buffer.baseY + number)).trimEnd();
    screens[file].push(Array.from({ length: terminal.rows }, row));
  }
}
console.log(JSON.stringify(screens));
