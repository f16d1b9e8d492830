// Sends one request to the model, and again if the error may pass.
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { design } from "./designs.mjs";
import { errorOfResponse, ProviderError } from "./errors.mjs";
import { settings } from "./settings.mjs";
import { Answer } from "./stream.mjs";

const LONGEST_WAIT_MS = 120_000;

async function attempt(body, { signal, onText, onUsage }) {
  const payload = JSON.stringify({ model: "default", stream: true, stream_options: { include_usage: true }, ...body });
  const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(payload), authorization: "Bearer none" };
  const outgoing = request(`${settings.modelUrl}/chat/completions`, { method: "POST", headers, agent: false });
  const hangUp = () => outgoing.destroy();
  signal.addEventListener("abort", hangUp);
  let silent = false;
  // The margin leaves time to retry or fail within the declared limit.
  const watchdog = setTimeout(() => {
    silent = true;
    hangUp();
  }, settings.streamTimeoutMs * 0.9);
  const answer = new Answer(onText);
  let response, errorBody = "";
  try {
    response = await new Promise((resolve, reject) => outgoing.on("response", resolve).on("error", reject).end(payload));
    watchdog.refresh();
    response.setEncoding("utf8");
    for await (const chunk of response) {
      signal.throwIfAborted();
      watchdog.refresh();
      if (response.statusCode === 200) answer.feed(chunk);
      else errorBody += chunk;
      if (answer.done) break;
    }
    if (!answer.done || !answer.finish) throw new ProviderError("passing", "The provider's stream ended before the answer did.");
    return answer;
  } catch (error) {
    if (response && response.statusCode !== 200) throw errorOfResponse(response, errorBody);
    if (error instanceof ProviderError) throw error;
    if (silent) throw new ProviderError("passing", "The provider went silent.", 0);
    throw new ProviderError("passing", `The connection to the provider failed: ${error.message}`);
  } finally {
    clearTimeout(watchdog);
    signal.removeEventListener("abort", hangUp);
    outgoing.destroy();
    if (answer.usage) onUsage(answer.usage);
  }
}

export async function complete(body, listener) {
  const { signal } = listener;
  for (let tries = 1; ; tries++) {
    signal.throwIfAborted();
    listener.onAttempt?.();
    try {
      return await attempt(body, listener);
    } catch (error) {
      if (error.kind !== "passing" || tries >= design.attempts) throw error;
      const waitMs = error.waitMs ?? 100 * 2 ** tries;
      if (waitMs > LONGEST_WAIT_MS) throw error;
      await sleep(waitMs + 20, undefined, { signal });
    }
  }
}
