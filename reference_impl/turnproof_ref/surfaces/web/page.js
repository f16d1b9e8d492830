"use strict";

const POLL_MS = 500;
const PATIENCE_MS = 3000; // after that with no answer, what is on the screen may be untrue
const ACTION_LIMIT_MS = 15000;
const STANDINGS = {
  proposed: "■ Nothing runs until you approve.",
  approved: "▶ Approved. Work may run.",
  rejected: "■ Rejected. Nothing runs until you correct it.",
};
const EMPTY = "■ The plan has no items. Nothing runs until you add one and approve it.";
const STOPPED = "All work has been stopped.";
const LOST = "⚠ Lost touch: the server does not answer. Work may be running.";
const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);

let shown = null; // the state on the screen
let news = null; // what changed on the way to it, which stays on the screen once it is read
let edited = null; // the state whose items are being edited
let isLost = false;
let isBusy = false;
let requests = 0;

// The Checkpoint that the person has had the chance to read. The tab's history keeps it over a reload.
const readId = () => history.state?.readId;
const markAsRead = () => history.replaceState({ readId: shown.checkpointId }, "");
const isEditorStale = () => edited !== null && edited.intentHash !== shown.intentHash;
const command = (words) => (words.join(" ") === "*" ? "* (any command)" : words.join(" "));

function take(state) {
  const isRepeat = shown && state.previous === shown.checkpointId && state.correction?.text === "";
  const isStillNews = isRepeat && shown.status !== "approved"; // a dislike does not settle a change
  if (state.checkpointId !== shown?.checkpointId && !isStillNews) news = state.news;
  [shown, isLost] = [state, false];
  if (!readId()) markAsRead();
  if (state.status === "approved" && byId("outcome").textContent.endsWith(STOPPED)) report(null);
}

function fill(list, tag, texts) {
  list.replaceChildren(
    ...texts.map((text) => Object.assign(document.createElement(tag), { textContent: text })),
  );
  return list;
}

function say(id, text) {
  Object.assign(byId(id), { hidden: !text, textContent: text ?? "" });
}

// It goes in the header, which is on the screen however long the plan is.
function report(text, { failed = false } = {}) {
  say("outcome", text);
  byId("outcome").classList.toggle("failed", failed);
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

function addLine({ value, original = null, disabled = false }) {
  const line = byId("line").content.firstElementChild.cloneNode(true);
  const [field, button] = line.querySelectorAll("textarea, button");
  const number = byId("draft").children.length + 1;
  const label = () => {
    button.textContent = field.disabled ? "Keep" : "Remove";
    button.ariaLabel = `${button.textContent} item ${number}`;
  };
  Object.assign(field, { value: original, original, disabled, ariaLabel: `Item ${number}` });
  field.untouched = field.value; // the original, with its line ends tidied
  field.value = value;
  field.addEventListener("keydown", submitOnEnter);
  button.addEventListener("click", () => label((field.disabled = !field.disabled)));
  label();
  byId("draft").append(line);
}

function takeNewItem() {
  if (byId("new").value.trim()) addLine({ value: byId("new").value });
  byId("new").value = "";
}

// What was typed stays with its item. The rewording of an item that has gone becomes a new item.
function openEditor(typed) {
  edited = shown;
  byId("draft").replaceChildren();
  for (const item of shown.items) {
    const at = typed.findIndex(({ original }) => original === item);
    addLine(at < 0 ? { value: item, original: item } : typed.splice(at, 1)[0]);
  }
  for (const { value, untouched, disabled } of typed) {
    if (value !== untouched && !disabled) addLine({ value });
  }
  draw();
  (byId("draft").querySelector("textarea:enabled") ?? byId("new")).focus();
}

const draftFields = () => [...byId("draft").querySelectorAll("textarea")];

function changes() {
  const edit = { remove: [], reword: [], add: [] };
  draftFields().forEach(({ value, original, untouched, disabled }, index) => {
    const isGone = disabled || !value.trim();
    if (original === null) edit.add.push(...(isGone ? [] : [value]));
    else if (isGone) edit.remove.push(index + 1);
    else if (value !== untouched) edit.reword.push({ number: index + 1, text: value });
  });
  return edit;
}

function submitOnEnter(event) {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
}

function saying({ text, operation }) {
  const line = byId("saying").content.firstElementChild.cloneNode(true);
  line.querySelector("q").textContent = text;
  line.querySelector(".tag").textContent = operation;
  return line;
}

function drawNews() {
  byId("difference").hidden = !news;
  if (!news) return;
  const { difference } = news;
  const wider = (difference.allowed ?? []).map(command);
  say("since", `since ${news.since}`);
  byId("said").replaceChildren(...news.said.map(saying));
  for (const part of ["removed", "added", "retained"]) fill(byId(part), "li", difference[part]);
  fill(byId("changed"), "li", difference.changed.map((pair) => pair.join(" → ")));
  fill(byId("wider"), "li", wider);
  for (const part of document.querySelectorAll(".wider")) part.hidden = !wider.length;
  byId("allowed").classList.toggle("widened", wider.length > 0);
}

function draw() {
  const { status } = shown;
  const isUnread = status === "proposed" && shown.checkpointId !== readId();
  const isEditing = edited !== null;
  const words = shown.items.length ? STANDINGS[status] : EMPTY;
  const standing = isLost ? ["offline", LOST] : [status, words];
  Object.assign(byId("standing"), { className: standing[0], textContent: standing[1] });
  say("running", !isLost && shown.running.length ? `Running: ${shown.running.join("; ")}` : null);
  byId("stop").hidden = !(isLost || status === "approved" || shown.running.length);
  for (const id of ["dislike", "reject"]) byId(id).hidden = status === "rejected" || !shown.items.length;
  for (const id of ["verdicts", "choices"]) byId(id).hidden = isEditing;
  for (const id of ["draft", "adding", "editing"]) byId(id).hidden = !isEditing;
  byId("items").hidden = isEditing && !isEditorStale();
  byId("stale").hidden = !isEditorStale();
  say("propose", isEditorStale() ? "Carry my changes over" : "Propose these changes");
  byId("choices").replaceChildren(...(status === "proposed" ? shown.choices : []).map(choice));
  fill(byId("items"), "li", shown.items);
  const allowed = shown.allowed.map(command).join("; ");
  say("allowed", allowed && `Commands allowed: ${allowed}`);
  say("remark", shown.remark);
  say("identity", `${shown.checkpointId} · ${shown.intentHash.slice(0, 12)}`);
  byId("review").hidden = !isUnread;
  byId("elsewhere").hidden = !isUnread || isEditing;
  byId("approve").hidden = !shown.awaitsApproval || isUnread;
  drawNews();
  drawWork("tainted", shown.tainted);
  drawWork("work", shown.work);
}

async function call(route, body) {
  const unanswered = () => {
    throw new Error("The server does not answer. Is `turnproof-ref serve` still running?");
  };
  const response = await fetch(`/api/model/${route}?read=${readId() ?? ""}`, {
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
  report("Stopping…");
  try {
    take(await call("stop", {}));
    report(why ? `${why} ${STOPPED}` : STOPPED, { failed: Boolean(why) });
    if (shown.previous === readId() && shown.correction?.text === "") markAsRead();
    draw();
  } catch (error) {
    report(`The work may go on. ${error.message} \`turnproof-ref intent stop\` stops it too.`, { failed: true });
  } finally {
    requests += 1;
  }
}

// Each request names the Checkpoint on the screen, so a stale tab can only be refused.
async function decide(route, body) {
  if (isBusy || !shown) return false;
  isBusy = true;
  requests += 1;
  report(null);
  try {
    // The person's own change does not stand for having read an earlier one from elsewhere.
    const wasRead = shown.checkpointId === readId();
    take(await call(route, { checkpointId: shown.checkpointId, ...body }));
    if (wasRead) markAsRead();
    if (route === "edit") edited = null;
    draw();
    byId("heading").focus();
    return true;
  } catch (error) {
    // Whoever objects to an older Checkpoint does not want the work to go on either.
    if (error.status === 409 && route !== "approve") await stop(error.message);
    else report(error.message, { failed: true });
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
      take(state);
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
  markAsRead();
  report(null);
  draw();
  byId("heading").focus();
});
onClick("change", () => openEditor([]));
onClick("discard", () => {
  edited = null;
  draw();
  byId("heading").focus();
});
byId("edit").addEventListener("submit", (event) => {
  event.preventDefault();
  takeNewItem();
  const edit = changes();
  if (isEditorStale()) openEditor(draftFields());
  else if (Object.values(edit).some((part) => part.length)) decide("edit", edit);
  else byId("discard").click();
});
byId("correct").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await decide("interrupt", { correction: byId("words").value })) byId("words").value = "";
});
byId("words").addEventListener("keydown", submitOnEnter);
poll();
