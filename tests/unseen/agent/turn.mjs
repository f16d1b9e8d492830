// One Turn: ask the model, run its calls, and go on until one side ends it.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { closeOpenCalls, readCalls, runBatch, TOOLS } from "./calls.mjs";
import { compact } from "./compaction.mjs";
import { design } from "./designs.mjs";
import { messagesOf } from "./history.mjs";
import { Family } from "./processes.mjs";
import { complete } from "./provider.mjs";
import { settings } from "./settings.mjs";

const MAX_FAILURES = 6;
const MAX_EARLY_COMPACTIONS = 2;
const OVERFLOW_LIMITS = [4000, 400];

export class Turn {
  controller = new AbortController();
  signal = this.controller.signal;
  family = new Family(randomUUID());
  usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  failures = new Map();
  compactions = 0;
  halfAnswer = "";

  constructor(session, text) {
    this.session = session;
    this.text = text;
    setMaxListeners(0, this.signal);
    this.stopped = new Promise((resolve) => this.signal.addEventListener("abort", () => resolve()));
  }

  stop() {
    if (this.signal.aborted) return;
    this.controller.abort();
    this.killing = this.family.kill(design.graceMs);
  }

  count(usage) {
    this.usage.inputTokens += usage.prompt_tokens ?? 0;
    this.usage.outputTokens += usage.completion_tokens ?? 0;
    this.usage.totalTokens = this.usage.inputTokens + this.usage.outputTokens;
  }

  async run() {
    const { journal } = this.session;
    this.mode = this.session.mode;
    journal.add({ type: "user", text: this.text, mark: this.family.mark });
    let stopReason, failure;
    try {
      stopReason = await this.steps();
    } catch (error) {
      failure = error;
    }
    if (design.text === "hold") this.session.say(this.halfAnswer);
    if (this.signal.aborted) {
      await this.killing;
      if (this.halfAnswer && design.halfAnswer === "keep") journal.add({ type: "assistant", text: this.halfAnswer, calls: [], partial: true });
    }
    closeOpenCalls(journal);
    journal.add({ type: "ended", mark: this.family.mark });
    if (this.signal.aborted) return { stopReason: "cancelled", usage: this.usage };
    if (failure) throw failure;
    return { stopReason, usage: this.usage };
  }

  async steps() {
    const { journal } = this.session;
    for (let step = 0; step < settings.stepLimit; step++) {
      this.signal.throwIfAborted();
      const answer = await this.askWithinWindow();
      const whole = answer.finish !== "length" && answer.finish !== "content_filter";
      const calls = whole ? readCalls(journal, answer.calls) : [];
      journal.add({ type: "assistant", text: answer.text, calls });
      if (answer.finish === "length") return "max_tokens";
      if (!whole) throw new Error("The provider's content filter ended the answer.");
      if (calls.length === 0) return "end_turn";
      await runBatch(this, calls);
      const problem = calls.find((call) => call.problem)?.problem;
      if (problem && design.badCall === "fail") throw new Error(problem);
      if (this.isStuck(calls)) throw new Error(`The same call failed ${MAX_FAILURES} times.`);
    }
    return "max_turn_requests";
  }

  isStuck(calls) {
    const statuses = new Map(calls.map((call) => [`${call.name} ${call.input.command}`, this.session.journal.about("result", call.id).status]));
    for (const [key, status] of statuses) {
      if (status === "completed") this.failures.delete(key);
      else this.failures.set(key, (this.failures.get(key) ?? 0) + 1);
    }
    return [...this.failures.values()].some((count) => count >= MAX_FAILURES);
  }

  async askWithinWindow() {
    const { session } = this;
    const limits = [...OVERFLOW_LIMITS];
    if (session.overflowed) await compact(this, limits.shift());
    else if (session.lastTokens >= 0.8 * settings.contextWindow && this.compactions++ < MAX_EARLY_COMPACTIONS) await compact(this);
    session.lastTokens = 0;
    for (;;) {
      try {
        const answer = await this.ask();
        session.overflowed = false;
        return answer;
      } catch (error) {
        if (error.kind !== "overflow") throw error;
        session.overflowed = true;
        let freed = false;
        while (!freed && limits.length > 0) freed = await compact(this, limits.shift());
        if (!freed) throw error;
      }
    }
  }

  async ask() {
    const { session } = this;
    const answer = await complete({ messages: messagesOf(session.journal), tools: TOOLS }, {
      signal: this.signal,
      onAttempt: () => (this.halfAnswer = ""),
      onText: (text) => {
        this.halfAnswer += text;
        if (design.text === "stream") session.say(text);
      },
      onUsage: (usage) => {
        this.count(usage);
        session.lastTokens = (usage.prompt_tokens ?? 0) + (usage.completion_tokens ?? 0);
      },
    });
    this.halfAnswer = "";
    if (design.text === "hold") session.say(answer.text);
    return answer;
  }
}
