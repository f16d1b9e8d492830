// A small coding agent that speaks the Agent Client Protocol. It needs Linux.
import { randomUUID } from "node:crypto";
import { Journal } from "./journal.mjs";
import { RpcError, serve } from "./rpc.mjs";
import { Session } from "./session.mjs";
import { client } from "./terminal.mjs";

const sessions = new Map();

function find(sessionId) {
  if (!sessions.has(sessionId)) throw new RpcError(-32002, `There is no session ${sessionId}.`);
  return sessions.get(sessionId);
}

function textOf(prompt) {
  const blocks = Array.isArray(prompt) ? prompt : [];
  const text = blocks.map((block) => block.text ?? block.resource?.text ?? block.uri ?? "").join("\n");
  if (!text.trim()) throw new RpcError(-32602, "The message has no text.");
  return text.toWellFormed();
}

const methods = {
  initialize({ clientCapabilities }) {
    client.hasTerminal = clientCapabilities?.terminal === true;
    return {
      protocolVersion: 1,
      agentInfo: { name: "unseen-agent", version: "1.0.0" },
      agentCapabilities: { loadSession: true },
      authMethods: [],
    };
  },

  "session/new"({ cwd }) {
    const sessionId = randomUUID();
    sessions.set(sessionId, new Session(sessionId, cwd, Journal.create(sessionId)));
    return { sessionId, modes: find(sessionId).modes() };
  },

  async "session/load"({ sessionId, cwd }) {
    if (!sessions.has(sessionId)) {
      sessions.set(sessionId, new Session(sessionId, cwd, Journal.open(sessionId)));
      await find(sessionId).recover();
    }
    find(sessionId).replay();
    return { modes: find(sessionId).modes() };
  },

  "session/prompt": ({ sessionId, prompt }) => find(sessionId).prompt(textOf(prompt)),
  "session/cancel": ({ sessionId }) => find(sessionId).cancel(),
  "session/set_mode": ({ sessionId, modeId }) => find(sessionId).setMode(modeId),
};

serve(methods, async () => {
  await Promise.all([...sessions.values()].map((session) => session.close()));
  process.exit(0);
});
