// One conversation: its mode, its grants and the order of its Turns.
import { closeOpenCalls, describe } from "./calls.mjs";
import { design } from "./designs.mjs";
import { Family } from "./processes.mjs";
import { notify, RpcError } from "./rpc.mjs";
import { Turn } from "./turn.mjs";

const MODES = [
  { id: "ask", name: "Ask", description: "Asks before each command." },
  { id: "auto", name: "Auto", description: "Runs commands without asking." },
  { id: "plan", name: "Plan", description: "Runs no command." },
];

export class Session {
  turns = new Set();
  grants = new Set();
  tail = Promise.resolve();
  lastTokens = 0;
  overflowed = false;

  constructor(id, cwd, journal) {
    this.id = id;
    this.cwd = cwd;
    this.journal = journal;
    this.mode = journal.last("mode")?.mode ?? "ask";
  }

  show(update) {
    notify("session/update", { sessionId: this.id, update });
  }

  say(text, sessionUpdate = "agent_message_chunk") {
    if (text) this.show({ sessionUpdate, content: { type: "text", text } });
  }

  modes() {
    return { currentModeId: this.mode, availableModes: MODES };
  }

  setMode(mode) {
    if (!MODES.some(({ id }) => id === mode)) throw new RpcError(-32602, `There is no mode ${mode}.`);
    this.journal.add({ type: "mode", mode });
    this.mode = mode;
  }

  prompt(text) {
    const busy = [...this.turns].some((turn) => !turn.signal.aborted);
    if (busy && design.busy === "refuse") throw new RpcError(-32600, "A Turn is running. Send the message when it has ended.");
    if (busy && design.busy === "supersede") this.cancel();
    const turn = new Turn(this, text);
    this.turns.add(turn);
    const ending = this.tail.then(() => turn.run()).finally(() => this.turns.delete(turn));
    // The pause lets this Turn's ending be written before the next Turn shows anything.
    this.tail = ending.catch(() => {}).then(() => new Promise(setImmediate));
    return ending;
  }

  cancel() {
    for (const turn of this.turns) turn.stop();
  }

  close() {
    this.cancel();
    return this.tail;
  }

  // Finishes what a killed runtime left behind.
  recover() {
    closeOpenCalls(this.journal);
    const mark = this.journal.last("user")?.mark;
    if (mark && mark !== this.journal.last("ended")?.mark) this.tail = new Family(mark).kill();
    return this.tail;
  }

  replay() {
    for (const event of this.journal.events) {
      if (event.type === "user") this.say(event.text, "user_message_chunk");
      if (event.type !== "assistant") continue;
      this.say(event.text);
      for (const call of event.calls) {
        const open = this.journal.about("began", call.id) ? "in_progress" : "pending";
        const status = this.journal.about("result", call.id)?.status ?? open;
        this.show({ sessionUpdate: "tool_call", ...describe(call), status });
      }
    }
  }
}
