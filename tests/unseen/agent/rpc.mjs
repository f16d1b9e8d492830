// JSON-RPC on standard input and output, one message to a line.
const waiting = new Map();
let nextId = 1;
let closed = false;

export class RpcError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

function write(message) {
  if (!closed) process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
}

export function notify(method, params) {
  write({ method, params });
}

export function request(method, params) {
  return new Promise((resolve, reject) => {
    if (closed) return reject(new Error("The client has gone."));
    const id = nextId++;
    waiting.set(id, { resolve, reject });
    write({ id, method, params });
  });
}

function settle({ id, result, error }) {
  const waiter = waiting.get(id);
  waiting.delete(id);
  if (error) waiter?.reject(new Error(error.message));
  else waiter?.resolve(result);
}

async function dispatch(methods, line) {
  let message;
  try {
    message = JSON.parse(line);
  } catch {
    return write({ id: null, error: { code: -32700, message: "The line is not JSON." } });
  }
  if (typeof message !== "object" || message === null) return;
  const { id, method, params } = message;
  if (method === undefined) return settle(message);
  try {
    if (!Object.hasOwn(methods, method)) throw new RpcError(-32601, `There is no method ${method}.`);
    const result = await methods[method](params ?? {});
    if (id !== undefined) write({ id, result: result ?? {} });
  } catch (error) {
    const code = error instanceof RpcError ? error.code : -32603;
    if (id !== undefined) write({ id, error: { code, message: error.message } });
  }
}

export function serve(methods, onClose) {
  const close = () => {
    if (closed) return;
    closed = true;
    onClose();
    for (const { reject } of waiting.values()) reject(new Error("The client has gone."));
  };
  let rest = "";
  process.stdin.setEncoding("utf8");
  process.stdin.on("data", (chunk) => {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.trim() && !closed) dispatch(methods, line);
  });
  process.stdin.on("end", close);
  process.stdin.on("error", close);
  process.stdout.on("error", close);
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, close);
}
