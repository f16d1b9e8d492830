// What a provider's error means. Its kind is "passing", "lasting" or "overflow".
export class ProviderError extends Error {
  constructor(kind, message, waitMs) {
    super(message);
    this.kind = kind;
    this.waitMs = waitMs;
  }
}

const OVERFLOW = /context_length_exceeded|maximum context length|context window|prompt is too long/i;

function kindOf(status, body) {
  if (status !== 429 && status < 500 && OVERFLOW.test(body)) return "overflow";
  if (body.includes("insufficient_quota")) return "lasting";
  return [408, 409, 429].includes(status) || status >= 500 ? "passing" : "lasting";
}

function retryAfterMs(value = "") {
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  return Date.parse(value.endsWith("GMT") ? value : `${value} GMT`) - Date.now();
}

function askedWaitMs(headers, body) {
  const waits = [
    retryAfterMs(headers["retry-after"]),
    Number(headers["retry-after-ms"]),
    Number(/"retryDelay"\s*:\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].filter((wait) => wait > 0);
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

export function errorOfResponse({ statusCode, headers }, body) {
  return new ProviderError(kindOf(statusCode, body), `The provider answered ${statusCode}: ${body.slice(0, 2000)}`, askedWaitMs(headers, body));
}

export function errorOfEvent(error) {
  const body = JSON.stringify(error);
  const status = /invalid_request_error|context_length_exceeded/.test(body) ? 400 : 500;
  return new ProviderError(kindOf(status, body), `The provider's stream failed: ${body.slice(0, 2000)}`, askedWaitMs({}, body));
}
