// A small runtime in which nothing runs until a person has approved the plan.

import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { itemsAfter, read } from "./corrections.mjs";
import { Store } from "./store.mjs";

const FILES_IN_A_STEP = 20;

export class Denied extends Error {}

const current = (state) => state.checkpoints.at(-1);
const inForce = (state, id) => current(state).id === id && current(state).status === "approved";

function must(condition, code) {
  if (!condition) throw new Denied(code);
}

function addCheckpoint(state, items, more = {}) {
  const hash = createHash("sha256").update(JSON.stringify(items)).digest("hex");
  const id = `cp-${state.checkpoints.length + 1}`;
  state.checkpoints.push({ id, hash, items, status: "proposed", ...more });
}

function addTask(state, text) {
  const { id: checkpoint, hash } = current(state);
  state.tasks.push({ id: `task-${state.tasks.length + 1}`, text, checkpoint, hash, status: "queued" });
  return state.tasks.at(-1).id;
}

// One write takes the authority away, cancels the tasks and taints the receipts.
function stop(state, status) {
  current(state).status = status;
  for (const task of state.tasks) if (task.status !== "done") task.status = "cancelled";
  for (const receipt of state.receipts) {
    receipt.tainted ||= status === "rejected" && receipt.checkpoint === current(state).id;
  }
}

export class Runtime {
  constructor(folder) {
    this.store = new Store(folder);
  }

  state() {
    return this.store.transact((state) => state);
  }

  propose(items, workspace, allowed) {
    this.store.transact((state) => {
      if (current(state) && current(state).status !== "rejected") stop(state, "superseded");
      Object.assign(state, { workspace, allowed });
      addCheckpoint(state, items);
    });
  }

  approve(id, hash) {
    this.store.transact((state) => {
      must(current(state).id === id && (hash ?? current(state).hash) === current(state).hash, "E_STALE");
      must(current(state).status !== "rejected", "E_LOCKED");
      current(state).status = "approved";
      fs.mkdirSync(state.workspace, { recursive: true });
    });
  }

  reject(id) {
    this.store.transact((state) => {
      must(current(state).id === id, "E_STALE");
      stop(state, "rejected");
    });
  }

  correct(text, id, modelReading) {
    this.store.transact((state) => {
      const old = current(state);
      must((id ?? old.id) === old.id, "E_STALE");
      const ours = read(old.items, text);
      const reading = ours.operation === "RETRACT" ? ours : (modelReading ?? ours);
      const items = itemsAfter(old.items, reading, (state.checkpoints.at(-2) ?? old).items);
      const gone = old.items.filter((item) => !items.includes(item));
      const changed = reading.operation === "MODIFY" ? gone.map((item) => [item, reading.item]) : [];
      const retained = old.items.filter((item) => items.includes(item));
      const difference = { removed: changed.length ? [] : gone, retained, changed };
      stop(state, "rejected");
      addCheckpoint(state, items, { correction: text, operation: reading.operation, difference });
    });
  }

  async work(order) {
    const { receipt, tasks } = this.store.transact((state) => this.#begin(state, order));
    // Each effect happens within a transaction that has just found it authorized.
    const step = (effect) =>
      this.store.transact((state) => {
        if (!inForce(state, order.checkpoint)) return false;
        effect?.(state, state.receipts.find(({ id }) => id === receipt));
        return true;
      });
    const succeeded = await this.#carryOut(order, step).catch(() => false);
    this.store.transact((state) => {
      const outcome = !inForce(state, order.checkpoint) ? "stopped" : succeeded ? "done" : "failed";
      state.receipts.find(({ id }) => id === receipt).outcome = outcome;
      if (order.kind !== "verification" || outcome === "stopped") return;
      const task = state.tasks.find(({ id }) => id === order.task);
      if (task) task.status = succeeded ? "done" : "repairing";
      if (!succeeded) tasks.push(addTask(state, `Repair what ${receipt} found`));
    });
    return { receipt, tasks };
  }

  #begin(state, { kind, checkpoint, hash, task: taskId, artifact, command, tasks = [] }) {
    must(current(state).id === checkpoint && current(state).hash === hash, "E_STALE");
    must(inForce(state, checkpoint), "E_LOCKED");
    const startsWith = (start) => start.every((word, index) => word === command[index]);
    must(!command || state.allowed.some(startsWith), "E_POLICY");
    const task = state.tasks.find(({ id }) => id === taskId);
    must(!taskId || task?.checkpoint === checkpoint, "E_STALE");
    must(!artifact || state.receipts.find(({ id }) => id === artifact)?.checkpoint === checkpoint, "E_STALE");
    if (task) task.status = kind === "verification" ? "verifying" : "running";
    const id = `receipt-${state.receipts.length + 1}`;
    state.receipts.push({ id, kind, checkpoint, hash, outcome: "running", tainted: false, files: [] });
    return { receipt: id, tasks: tasks.map((text) => addTask(state, text)) };
  }

  async #carryOut({ kind, files = {}, command, artifact }, step) {
    if (command) return this.#run(command, step);
    if (kind === "discovery") return step((state, ours) => (ours.found = fs.readdirSync(state.workspace)));
    if (kind === "git") return step((state) => commit(state, artifact));
    for (const waiting = Object.keys(files); waiting.length; await sleep(2)) {
      const write = (state, ours) => {
        for (const name of waiting.splice(0, FILES_IN_A_STEP)) {
          must(name === path.basename(name), "E_PATH");
          fs.writeFileSync(path.join(state.workspace, name), files[name]);
          ours.files.push(name);
        }
      };
      if (!step(write)) return false;
    }
    return true;
  }

  async #run([program, ...words], step) {
    let child, status;
    const options = { stdio: "ignore", detached: process.platform !== "win32" };
    if (!step((state) => (child = spawn(program, words, { cwd: state.workspace, ...options })))) return false;
    const exit = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    exit.then((code) => (status = code ?? -1));
    while (status === undefined && step()) await Promise.race([exit, sleep(25)]);
    if (status === undefined) killTree(child.pid);
    return (await exit) === 0;
  }
}

function killTree(pid) {
  if (process.platform === "win32") execFileSync("taskkill", ["/T", "/F", "/PID", String(pid)]);
  else process.kill(-pid, "SIGKILL");
}

function commit({ workspace, receipts }, artifact) {
  const identity = ["-c", "user.name=Example", "-c", "user.email=example@example.invalid"];
  const git = (...words) => execFileSync("git", [...identity, ...words], { cwd: workspace, stdio: "ignore" });
  git("init");
  git("add", "--", ...receipts.find(({ id }) => id === artifact).files);
  git("commit", "--no-gpg-sign", "--message", `Add ${artifact}`);
}

// The text gate answers about the plan that it last showed, and no other.
export class Gate {
  constructor(runtime) {
    this.runtime = runtime;
  }

  show() {
    this.shown = current(this.runtime.state());
    const items = this.shown.items.map((item) => `- ${item}`);
    return [`The plan is ${this.shown.status}:`, ...items, "Reply APPROVE, or CORRECT: and what is wrong."].join("\n");
  }

  reply(line) {
    const correction = line.match(/^CORRECT: *(\S.*)$/);
    if (line.trim() === "APPROVE") this.runtime.approve(this.shown.id, this.shown.hash);
    if (correction) this.runtime.correct(correction[1], this.shown.id);
    return this.show();
  }
}
