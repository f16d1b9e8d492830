// What the environment decides.
const number = (name, fallback) => (Number(process.env[name]) > 0 ? Number(process.env[name]) : fallback);

export const settings = {
  modelUrl: process.env.MODEL_URL,
  contextWindow: number("CONTEXT_WINDOW", 128_000),
  stepLimit: number("STEP_LIMIT", Infinity),
  streamTimeoutMs: number("STREAM_TIMEOUT_MS", 600_000),
};
