// Builds an answer from the server-sent events of a chat completion.
import { errorOfEvent } from "./errors.mjs";

export class Answer {
  text = "";
  calls = [];
  done = false;
  #rest = "";
  #data = [];
  #afterReturn = false;
  #shown = 0;

  constructor(onText = () => {}) {
    this.onText = onText;
  }

  feed(chunk) {
    // A chunk can end between the two characters of a CRLF.
    const fresh = this.#afterReturn ? chunk.replace(/^\n/, "") : chunk;
    this.#afterReturn = chunk.endsWith("\r");
    const lines = (this.#rest + fresh).split(/\r\n|\n|\r/);
    this.#rest = lines.pop();
    for (const line of lines) if (!this.done) this.#line(line.replace(/^\uFEFF/, ""));
  }

  #line(line) {
    if (line.startsWith("data:")) this.#data.push(line.slice(5));
    if (line !== "") return;
    const data = this.#data.splice(0).join("\n").trim();
    if (data === "[DONE]") this.done = true;
    else if (data) this.#event(JSON.parse(data));
  }

  #event(event) {
    if (event.usage) this.usage = event.usage;
    if (event.error) throw errorOfEvent(event.error);
    const choice = event.choices?.[0];
    if (!choice) return;
    if (choice.finish_reason === "error") throw errorOfEvent(choice);
    if (choice.finish_reason) this.finish = choice.finish_reason;
    const text = choice.delta?.content || choice.delta?.refusal;
    if (text) this.#addText(text);
    for (const piece of choice.delta?.tool_calls ?? []) this.#addToCall(piece);
  }

  #addText(text) {
    this.text += text;
    // Half of a surrogate pair waits for its other half.
    const end = this.text.length - (/[\uD800-\uDBFF]$/.test(text) ? 1 : 0);
    this.onText(this.text.slice(this.#shown, end));
    this.#shown = end;
  }

  #addToCall({ index, id, function: piece }) {
    let call = this.calls.findLast((each) => each.index === index);
    if (!call || (id && call.id && id !== call.id)) this.calls.push((call = { index, id, name: "", arguments: "" }));
    call.id ||= id;
    call.name ||= piece?.name ?? "";
    call.arguments += piece?.arguments ?? "";
  }
}
