// A conversation is a list of events that only grows. Each is on disk before anything acts on it.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { RpcError } from "./rpc.mjs";

const folder = join(homedir(), ".unseen-agent");
const pathOf = (id) => join(folder, `${encodeURIComponent(id)}.jsonl`);

function parse(line) {
  try {
    return [JSON.parse(line)];
  } catch {
    return []; // A kill can leave half a line.
  }
}

export class Journal {
  constructor(path, events) {
    this.path = path;
    this.events = events;
  }

  static create(id) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(pathOf(id), "");
    return new Journal(pathOf(id), []);
  }

  static open(id) {
    if (!existsSync(pathOf(id))) throw new RpcError(-32002, `There is no session ${id}.`);
    return new Journal(pathOf(id), readFileSync(pathOf(id), "utf8").split("\n").flatMap(parse));
  }

  add(event) {
    appendFileSync(this.path, "\n" + JSON.stringify(event));
    this.events.push(event);
  }

  last(type) {
    return this.events.findLast((event) => event.type === type);
  }

  about(type, callId) {
    return this.events.find((event) => event.type === type && event.id === callId);
  }

  calls() {
    return this.events.flatMap((event) => event.calls ?? []);
  }
}
