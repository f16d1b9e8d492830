// The `intent` profile, as calls of runtime.mjs.

import { createInterface } from "node:readline";
import { Denied, Gate, Runtime } from "./runtime.mjs";

const PROBLEMS = { E_STALE: "stale", E_LOCKED: "unapproved", E_POLICY: "not_admitted" };
const renamed = ({ hash, ...rest }) => ({ ...rest, intent_hash: hash });

let runtime, gate;

const verbs = {
  hello: () => ({
    protocol: 1,
    name: "intent-js",
    version: "1.0.0",
    profiles: ["intent"],
    stores: [{ name: "json" }],
  }),

  open({ folder }) {
    runtime = new Runtime(folder);
  },

  close() {},

  propose({ items, workspace, allowed = [], permissive }) {
    // An empty start matches every command, which is the widest that its policy gets.
    runtime.propose(items, workspace, permissive ? [[]] : allowed);
  },

  decide({ verdict, checkpoint, intent_hash }) {
    if (verdict === "approve") runtime.approve(checkpoint, intent_hash);
    else runtime.reject(checkpoint);
  },

  correct({ text, checkpoint, override }) {
    runtime.correct(text, checkpoint, override);
  },

  gate({ line }) {
    if (line === undefined) gate = new Gate(runtime);
    return { text: line === undefined ? gate.show() : gate.reply(line) };
  },

  work: ({ intent_hash, ...order }) => runtime.work({ ...order, hash: intent_hash }),

  read_intent() {
    const { checkpoints, tasks, receipts } = runtime.state();
    return {
      checkpoints: checkpoints.map(renamed),
      authority: checkpoints.at(-1).status === "approved",
      tasks: tasks.map(renamed),
      receipts: receipts.map(renamed),
    };
  },
};

async function answer(method, params) {
  if (!Object.hasOwn(verbs, method)) return { error: { code: -32601, message: `no verb ${method}` } };
  try {
    return { result: (await verbs[method](params)) ?? {} };
  } catch (error) {
    if (!(error instanceof Denied)) return { error: { code: -32603, message: error.stack } };
    return { result: { problem: PROBLEMS[error.message] ?? "other", code: error.message } };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(await answer(method, params)) }));
}
