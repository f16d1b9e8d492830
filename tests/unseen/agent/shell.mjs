// Runs a command as a child of the agent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setImmediate as nextPoll, setTimeout as sleep } from "node:timers/promises";
import { Output } from "./output.mjs";
import { MARK } from "./processes.mjs";

const DRAIN_MS = 250;

export async function runLocally(turn, command) {
  const env = { ...process.env, [MARK]: turn.family.mark };
  const child = spawn("/bin/sh", ["-c", command], { cwd: turn.session.cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const closed = new Promise((resolve) => child.on("close", resolve));
  turn.family.adopt(child.pid);
  const output = new Output();
  output.read(child.stdout);
  output.read(child.stderr);
  const [code, signal] = await once(child, "exit");
  const interrupted = turn.signal.aborted;
  turn.family.forgetIfEmpty(child.pid);
  if (interrupted) await turn.killing;
  // A background job may hold the pipes for ever, so they get only a moment to drain.
  await Promise.race([closed, sleep(DRAIN_MS).then(() => nextPoll())]);
  return { output: output.text(), code, signal, interrupted };
}
