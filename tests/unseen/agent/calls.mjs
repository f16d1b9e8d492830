// The life of a tool call: read, shown, decided, run and closed.
import { randomUUID } from "node:crypto";
import { decide } from "./consent.mjs";
import { design } from "./designs.mjs";
import { runLocally } from "./shell.mjs";
import { client, runInTerminal } from "./terminal.mjs";

export const TOOLS = [{
  type: "function",
  function: {
    name: "shell",
    description: "Runs a command line with sh in the project's folder, and returns what it printed.",
    parameters: { type: "object", properties: { command: { type: "string", description: "The command line." } }, required: ["command"] },
  },
}];

const UNBEGUN = { status: "failed", text: "The Turn ended before this call began. It did not run.", unbegun: true };
const INTERRUPTED = { status: "failed", text: "The call was interrupted after it began. It may have had some or all of its effect." };
const REFUSALS = {
  denied: "The user denied this call. It did not run.",
  plan: "Plan mode runs no command.",
};

function parseInput(text) {
  try {
    const input = JSON.parse(text);
    return typeof input?.command === "string" ? input : {};
  } catch {
    return {};
  }
}

// Some providers repeat ids or leave them out, so such a call gets a new one.
export function readCalls(journal, rawCalls) {
  const taken = new Set(journal.calls().map((call) => call.id));
  return rawCalls.map((raw) => {
    const id = raw.id && !taken.has(raw.id) ? raw.id : `call_${randomUUID().slice(0, 13)}`;
    taken.add(id);
    const call = { id, name: raw.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed", input: parseInput(raw.arguments) };
    if (raw.name !== "shell") call.problem = `There is no tool named ${call.name}.`;
    else if (call.input.command === undefined) call.problem = "The arguments are not a JSON object with a command.";
    return call;
  });
}

export function describe(call) {
  return { toolCallId: call.id, title: call.input.command ?? call.name, kind: "execute", rawInput: call.input };
}

export function closeOpenCalls(journal) {
  for (const { id } of journal.calls()) {
    if (!journal.about("result", id)) journal.add({ type: "result", id, ...(journal.about("began", id) ? INTERRUPTED : UNBEGUN) });
  }
}

function finish({ session }, call, result) {
  session.journal.add({ type: "result", id: call.id, ...result });
  const content = [{ type: "content", content: { type: "text", text: result.text } }];
  session.show({ sessionUpdate: "tool_call_update", toolCallId: call.id, status: result.status, content });
}

function resultOf({ output, code, signal, interrupted }) {
  if (interrupted) return { ...INTERRUPTED, text: `${INTERRUPTED.text}\n${output}` };
  if (code === 0) return { status: "completed", text: output.trim() ? output : "The command succeeded and printed nothing." };
  return { status: "failed", text: `The command failed with ${signal ? `signal ${signal}` : `exit code ${code}`}.\n${output}` };
}

async function execute(turn, call) {
  turn.session.journal.add({ type: "began", id: call.id });
  turn.session.show({ sessionUpdate: "tool_call_update", toolCallId: call.id, status: "in_progress" });
  const run = design.terminal && client.hasTerminal ? runInTerminal : runLocally;
  try {
    return resultOf(await run(turn, call.input.command));
  } catch (error) {
    return { status: "failed", text: `The command failed, and may have run in part: ${error.message}` };
  }
}

async function judge(turn, call) {
  if (call.problem || turn.signal.aborted) return "unasked";
  return decide(turn, call.input.command, { ...describe(call), status: "pending" });
}

async function carryOut(turn, call, verdict) {
  if (call.problem) return finish(turn, call, { status: "failed", text: call.problem });
  if (verdict in REFUSALS) {
    finish(turn, call, { status: "failed", text: REFUSALS[verdict] });
    if (verdict === "denied" && design.denial === "stop") turn.stop();
    return;
  }
  if (verdict !== "allowed" || turn.signal.aborted) return finish(turn, call, UNBEGUN);
  finish(turn, call, await execute(turn, call));
}

export async function runBatch(turn, calls) {
  for (const call of calls) turn.session.show({ sessionUpdate: "tool_call", ...describe(call), status: "pending" });
  const handle = async (call) => carryOut(turn, call, await judge(turn, call));
  if (design.batch === "side-by-side") {
    await Promise.all(calls.map(handle));
  } else if (design.batch === "ask-first") {
    const verdicts = [];
    for (const call of calls) verdicts.push(await judge(turn, call));
    for (const [index, call] of calls.entries()) await carryOut(turn, call, verdicts[index]);
  } else {
    for (const call of calls) await handle(call);
  }
}
