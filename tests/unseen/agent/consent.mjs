// Decides whether a command may run. "Always" covers that exact command line, in that session.
import { design } from "./designs.mjs";
import { request } from "./rpc.mjs";

const OPTIONS = [
  { optionId: "once", name: "Allow", kind: "allow_once" },
  { optionId: "always", name: "Always allow this command", kind: "allow_always" },
  { optionId: "reject", name: "Deny", kind: "reject_once" },
];

// The verdict is "allowed", "denied", "plan" or "withdrawn".
export async function decide(turn, command, toolCall) {
  const { session } = turn;
  const mode = design.mode === "at-once" ? session.mode : turn.mode;
  if (mode === "plan") return "plan";
  if (mode === "auto" || session.grants.has(command)) return "allowed";
  const asked = request("session/request_permission", { sessionId: session.id, toolCall, options: OPTIONS }).catch(() => undefined);
  const answer = await Promise.race([asked, turn.stopped]);
  if (turn.signal.aborted) return "withdrawn";
  const choice = answer?.outcome?.outcome === "selected" ? answer.outcome.optionId : "reject";
  if (choice === "always") session.grants.add(command);
  return choice === "once" || choice === "always" ? "allowed" : "denied";
}
