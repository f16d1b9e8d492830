"use strict";

const POLL_MS = 500;
const STANDINGS = {
  proposed: "■ Nothing runs until you approve.",
  approved: "▶ Approved. Work may run.",
  rejected: "■ Rejected. Nothing runs until you correct it.",
};
const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);

let shown = null; // the state on the screen
let readId = null; // the Checkpoint that the person has had the chance to read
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

function draw() {
  const { status, difference, correction } = shown;
  const isUnread = status === "proposed" && shown.checkpointId !== readId;
  Object.assign(byId("standing"), { className: status, textContent: STANDINGS[status] });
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
    byId("said").hidden = !correction?.text;
    say("quote", correction?.text);
    say("operation", correction?.operation);
  }
  drawWork("tainted", shown.tainted);
  drawWork("work", shown.work);
}

async function call(route, body) {
  const response = await fetch(`/api/model/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify({ sessionId: shown.sessionId, ...body }),
  }).catch(() => {
    throw new Error("The server does not answer. Is `turnproof-ref serve` still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Each request names the Checkpoint on the screen, so a stale tab can only be refused.
async function act(route, body) {
  if (isBusy || !shown) return false;
  isBusy = true;
  requests += 1;
  say("error", null);
  try {
    shown = await call(route, { checkpointId: shown.checkpointId, ...body });
    if (route === "interrupt") readId = shown.checkpointId;
    draw();
    return true;
  } catch (error) {
    say("error", error.message);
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
    if (!isBusy && requests === before && (isNews || byId("standing").className === "offline")) {
      shown = state;
      readId ??= state.checkpointId;
      draw();
    }
  } catch (error) {
    Object.assign(byId("standing"), { className: "offline", textContent: error.message });
  }
  setTimeout(poll, POLL_MS);
}

byId("approve").addEventListener("click", async (event) => {
  if (event.detail > 1) return; // the second half of a double click on the button before it
  if (await act("approve", { intentHash: shown.intentHash })) byId("heading").focus();
});
byId("review").addEventListener("click", () => {
  readId = shown.checkpointId;
  say("error", null);
  draw();
  byId("heading").focus();
});
byId("correct").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await act("interrupt", { correction: byId("words").value })) {
    byId("words").value = "";
    byId("heading").focus();
  }
});
byId("words").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    byId("correct").requestSubmit();
  }
});
poll();
