"use strict";

const POLL_MS = 500;
const PATIENCE_MS = 3000; // after that with no answer, what is on the screen may be untrue
const ACTION_LIMIT_MS = 15000;
const STANDINGS = {
  proposed: "■ Nothing runs until you approve.",
  approved: "▶ Approved. Work may run.",
  rejected: "■ Rejected. Nothing runs until you correct it.",
};
const LOST = "⚠ Lost touch: the server does not answer. Work may be running.";
const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);

let shown = null; // the state on the screen
let readId = null; // the Checkpoint that the person has had the chance to read
let editedId = null; // the Checkpoint whose items are being edited
let isLost = false;
let isBusy = false;
let requests = 0;

function fill(list, tag, texts) {
  list.replaceChildren(
    ...texts.map((text) => Object.assign(document.createElement(tag), { textContent: text })),
  );
  return list;
}

function say(id, text) {
  Object.assign(byId(id), { hidden: !text, textContent: text ?? "" });
}

function drawWork(id, work) {
  const rows = work.latest.map((row) =>
    fill(document.createElement("tr"), "td", [row.name, row.state.replace("_", " "), row.what]),
  );
  const omitted = work.count - rows.length;
  byId(id).hidden = !work.count;
  byId(id).querySelector("tbody").replaceChildren(...rows);
  byId(id).querySelector(".more").textContent = omitted ? `and ${omitted} more` : "";
}

function choice({ reply, words }) {
  const line = fill(document.createElement("li"), "button", [words]);
  line.firstChild.addEventListener("click", () => decide("interrupt", { correction: reply }));
  return line;
}

function addLine(text, original = null) {
  const line = byId("line").content.firstElementChild.cloneNode(true);
  const [field, button] = line.querySelectorAll("textarea, button");
  const number = byId("draft").children.length + 1;
  const label = () => {
    button.textContent = field.disabled ? "Keep" : "Remove";
    button.ariaLabel = `${button.textContent} item ${number}`;
  };
  Object.assign(field, { value: text, ariaLabel: `Item ${number}` });
  field.original = original === null ? null : field.value; // which has its line ends tidied
  field.addEventListener("keydown", submitOnEnter);
  button.addEventListener("click", () => label((field.disabled = !field.disabled)));
  label();
  byId("draft").append(line);
}

function takeNewItem() {
  if (byId("new").value.trim()) addLine(byId("new").value);
  byId("new").value = "";
}

function changes() {
  const edit = { remove: [], reword: [], add: [] };
  byId("draft").querySelectorAll("textarea").forEach(({ value, original, disabled }, index) => {
    const isGone = disabled || !value.trim();
    if (original === null) edit.add.push(...(isGone ? [] : [value]));
    else if (isGone) edit.remove.push(index + 1);
    else if (value !== original) edit.reword.push({ number: index + 1, text: value });
  });
  return edit;
}

function submitOnEnter(event) {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
}

function draw() {
  const { status, difference, correction } = shown;
  const isUnread = status === "proposed" && shown.checkpointId !== readId;
  const isEditing = editedId !== null;
  const standing = isLost ? ["offline", LOST] : [status, STANDINGS[status]];
  Object.assign(byId("standing"), { className: standing[0], textContent: standing[1] });
  say("running", !isLost && shown.running.length ? `Running: ${shown.running.join("; ")}` : null);
  byId("stop").hidden = !(isLost || status === "approved" || shown.running.length);
  byId("reject").hidden = status === "rejected";
  for (const id of ["items", "verdicts", "choices"]) byId(id).hidden = isEditing;
  for (const id of ["draft", "adding", "editing"]) byId(id).hidden = !isEditing;
  byId("choices").replaceChildren(...(status === "proposed" ? shown.choices : []).map(choice));
  fill(byId("items"), "li", shown.items);
  const allowed = shown.allowed.map((words) => words.join(" ")).join("; ");
  say("allowed", allowed && `Commands allowed: ${allowed}`);
  say("remark", shown.remark);
  say("identity", `${shown.checkpointId} · ${shown.intentHash.slice(0, 12)}`);
  byId("elsewhere").hidden = byId("review").hidden = !isUnread;
  byId("approve").hidden = status !== "proposed" || isUnread;
  byId("difference").hidden = !difference;
  if (difference) {
    for (const part of ["removed", "added", "retained"]) fill(byId(part), "li", difference[part]);
    fill(byId("changed"), "li", difference.changed.map((pair) => pair.join(" → ")));
    const wider = (difference.allowed ?? []).map((words) => words.join(" "));
    fill(byId("wider"), "li", wider.map((words) => (words === "*" ? "* (any command)" : words)));
    for (const part of document.querySelectorAll(".wider")) part.hidden = !wider.length;
    byId("said").hidden = !correction?.text;
    say("quote", correction?.text);
    say("operation", correction?.operation);
  }
  drawWork("tainted", shown.tainted);
  drawWork("work", shown.work);
}

async function call(route, body) {
  const unanswered = () => {
    throw new Error("The server does not answer. Is `turnproof-ref serve` still running?");
  };
  const response = await fetch(`/api/model/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify({ sessionId: shown.sessionId, ...body }),
    signal: AbortSignal.timeout(body ? ACTION_LIMIT_MS : PATIENCE_MS),
  }).catch(unanswered);
  const answer = await response.json().catch(unanswered);
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// It names no Checkpoint and waits for no other request, so it works from any tab at any time.
async function stop(why = null) {
  requests += 1;
  try {
    [shown, isLost] = [await call("stop", {}), false];
    say("error", why && `${why} All work has been stopped.`);
    if (shown.previous === readId && shown.correction?.text === "") readId = shown.checkpointId;
    draw();
  } catch (error) {
    say("error", `${error.message} The work may go on. \`turnproof-ref intent stop\` stops it too.`);
  } finally {
    requests += 1;
  }
}

// Each request names the Checkpoint on the screen, so a stale tab can only be refused.
async function decide(route, body) {
  if (isBusy || !shown) return false;
  isBusy = true;
  requests += 1;
  say("error", null);
  try {
    const wasRead = shown.checkpointId === readId;
    shown = await call(route, { checkpointId: shown.checkpointId, ...body });
    if (route !== "dislike" || wasRead) readId = shown.checkpointId;
    if (route === "edit") editedId = null;
    draw();
    byId("heading").focus();
    return true;
  } catch (error) {
    // Whoever objects to an older Checkpoint does not want the work to go on either.
    if (error.status === 409 && route !== "approve") await stop(error.message);
    else say("error", error.message);
    return false;
  } finally {
    isBusy = false;
    requests += 1;
  }
}

async function poll() {
  const before = requests;
  try {
    const state = await call("state");
    const isNews = JSON.stringify(state) !== JSON.stringify(shown);
    // An answer that crossed one of our own requests may be the older one.
    if (!isBusy && requests === before && (isNews || isLost)) {
      [shown, isLost] = [state, false];
      readId ??= state.checkpointId;
      draw();
    }
  } catch (error) {
    isLost = true;
    if (shown) draw();
    const words = error.status ? `⚠ Lost touch: ${error.message}` : LOST;
    Object.assign(byId("standing"), { className: "offline", textContent: words });
  }
  setTimeout(poll, POLL_MS);
}

const onClick = (id, listener) => byId(id).addEventListener("click", listener);
onClick("stop", () => stop());
onClick("dislike", () => decide("dislike"));
onClick("reject", () => decide("reject"));
onClick("add", takeNewItem);
onClick("approve", (event) => {
  if (event.detail > 1) return; // the second half of a double click on the button before it
  decide("approve", { intentHash: shown.intentHash });
});
onClick("review", () => {
  readId = shown.checkpointId;
  say("error", null);
  draw();
  byId("heading").focus();
});
onClick("change", () => {
  editedId = shown.checkpointId;
  byId("draft").replaceChildren();
  for (const item of shown.items) addLine(item, item);
  draw();
  (byId("draft").querySelector("textarea") ?? byId("new")).focus();
});
onClick("discard", () => {
  editedId = null;
  draw();
  byId("heading").focus();
});
byId("edit").addEventListener("submit", (event) => {
  event.preventDefault();
  takeNewItem();
  const edit = changes();
  if (Object.values(edit).some((part) => part.length)) decide("edit", { ...edit, checkpointId: editedId });
  else byId("discard").click();
});
byId("correct").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await decide("interrupt", { correction: byId("words").value })) byId("words").value = "";
});
byId("words").addEventListener("keydown", submitOnEnter);
poll();
