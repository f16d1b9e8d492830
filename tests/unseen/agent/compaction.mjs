// Makes the history smaller. It keeps the Turn's own message and whatever the model has not answered yet.
import { design } from "./designs.mjs";
import { messagesOf } from "./history.mjs";
import { clip } from "./output.mjs";
import { complete } from "./provider.mjs";

const sizeOf = (messages) => JSON.stringify(messages).length;

async function summarise(turn, messages, room) {
  const transcript = messages.map(({ role, content }) => `${role}: ${content ?? "(calls)"}`).join("\n");
  const body = { messages: [{ role: "user", content: `Summarise this conversation.\n${clip(transcript, Math.min(room, 6000))}` }] };
  try {
    const answer = await complete(body, { signal: turn.signal, onUsage: (usage) => turn.count(usage) });
    return `Earlier: ${answer.text}`.slice(0, Math.min(room, 2000)).toWellFormed();
  } catch (error) {
    if (error.kind === "overflow") return "";
    throw error;
  }
}

// Returns whether anything was freed. `limit` is the length to which the texts that stay are clipped.
export async function compact(turn, limit) {
  const { journal } = turn.session;
  const { events } = journal;
  const lastAnswer = events.findLastIndex((event) => event.type === "assistant" && !event.partial);
  const from = events[lastAnswer]?.calls.length ? lastAnswer : lastAnswer + 1;
  const pinned = events.findLastIndex((event) => event.type === "user");
  const cut = { type: "cut", from, pinned, until: events.length, limit, summary: "" };
  const before = messagesOf(journal);
  const freed = sizeOf(before) - sizeOf(messagesOf(journal, cut));
  if (freed <= 0) return false;
  if (design.compaction === "summarise" && freed > 200) cut.summary = await summarise(turn, before, Math.floor(freed / 4));
  journal.add(cut);
  return true;
}
