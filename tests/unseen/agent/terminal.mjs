// Runs a command in the client's terminal.
import { setTimeout as sleep } from "node:timers/promises";
import { MARK } from "./processes.mjs";
import { request } from "./rpc.mjs";

const PATIENCE_MS = 2000;

export const client = { hasTerminal: false };

export async function runInTerminal(turn, command) {
  const { id: sessionId, cwd } = turn.session;
  // After a stop, a client that does not answer must not hold up the Turn.
  const bounded = (promise) => Promise.race([promise, turn.stopped.then(() => sleep(PATIENCE_MS))]);
  const env = [{ name: MARK, value: turn.family.mark }];
  const creating = request("terminal/create", { sessionId, command: "/bin/sh", args: ["-c", command], cwd, env, outputByteLimit: 400_000 });
  const created = await bounded(creating);
  if (!created) {
    creating.then(({ terminalId }) => request("terminal/release", { sessionId, terminalId })).catch(() => {});
    await turn.family.kill();
    return { output: "", interrupted: true };
  }
  const tell = (verb) => bounded(request(`terminal/${verb}`, { sessionId, terminalId: created.terminalId }));
  try {
    const exit = await Promise.race([tell("wait_for_exit"), turn.stopped]);
    const interrupted = turn.signal.aborted;
    if (interrupted) {
      // The command may have started after the stop, and the client may kill only its first process.
      await turn.family.kill();
      await tell("kill").catch(() => {});
    }
    const printed = await tell("output");
    return { output: (printed?.output ?? "").toWellFormed(), code: exit?.exitCode, signal: exit?.signal, interrupted };
  } finally {
    await tell("release").catch(() => {});
  }
}
