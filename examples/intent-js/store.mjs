// One JSON file, changed by one process at a time.

import fs from "node:fs";
import path from "node:path";

const LOCK_LIMIT_MS = 20_000;
const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export class Store {
  constructor(folder) {
    this.file = path.join(folder, "goal.json");
    this.lock = path.join(folder, "lock");
  }

  // Nothing is saved if `change` throws.
  transact(change) {
    this.#takeLock();
    try {
      const before = fs.existsSync(this.file) ? fs.readFileSync(this.file, "utf8") : "";
      const state = before ? JSON.parse(before) : { checkpoints: [], tasks: [], receipts: [] };
      const result = change(state);
      if (JSON.stringify(state) !== before) {
        fs.writeFileSync(`${this.file}.draft`, JSON.stringify(state));
        fs.renameSync(`${this.file}.draft`, this.file);
      }
      return result;
    } finally {
      fs.rmdirSync(this.lock);
    }
  }

  // A killed holder leaves its lock behind, so this store could not claim `durability`.
  #takeLock() {
    for (const deadline = Date.now() + LOCK_LIMIT_MS; ; pause(1)) {
      try {
        return fs.mkdirSync(this.lock);
      } catch (error) {
        if (!["EEXIST", "EPERM"].includes(error.code) || Date.now() > deadline) throw error;
      }
    }
  }
}
