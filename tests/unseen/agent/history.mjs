// Turns the journal into the messages of a request.
import { design } from "./designs.mjs";
import { clip } from "./output.mjs";

const ROLE = "You are a coding agent.";
const ADVICE = "Use the shell tool to look at the project and to change it. Check your work, and say briefly what you did.";

function stepMessages(journal, { text, calls }, limit) {
  const kept = calls.filter((call) => design.unbegun === "close" || !journal.about("result", call.id).unbegun);
  if (kept.length === 0) return text.trim() ? [{ role: "assistant", content: text }] : [];
  const toolCalls = kept.map(({ id, name, input }) => ({ id, type: "function", function: { name, arguments: JSON.stringify(input) } }));
  const results = kept.map(({ id }) => ({ role: "tool", tool_call_id: id, content: clip(journal.about("result", id).text, limit) }));
  return [{ role: "assistant", content: text.trim() ? text : null, tool_calls: toolCalls }, ...results];
}

// A cut leaves out the events before `from`, except the message at `pinned`, and clips the texts before `until` to `limit`.
export function messagesOf(journal, cut = journal.last("cut")) {
  const system = cut ? [ROLE, cut.summary] : [ROLE, ADVICE];
  const messages = [{ role: "system", content: system.filter(Boolean).join("\n") }];
  journal.events.forEach((event, index) => {
    if (cut && index < cut.from && index !== cut.pinned) return;
    const limit = cut?.limit && index < cut.until && index !== cut.pinned ? cut.limit : Infinity;
    if (event.type === "user") messages.push({ role: "user", content: clip(event.text, limit) });
    if (event.type === "assistant") messages.push(...stepMessages(journal, event, limit));
  });
  return messages;
}
