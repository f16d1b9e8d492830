// Finds and kills every process that one Turn started: by a mark in the environment, by session and by descent.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export const MARK = "UNSEEN_AGENT_TURN";

function read(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return ""; // The process has ended, or is another user's.
  }
}

function send(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

function living() {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((name) => {
    const stat = read(name, "stat");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!stat || fields[0] === "Z") return [];
    return [{ pid: Number(name), parent: Number(fields[1]), leader: Number(fields[3]), identity: `${name}@${fields[19]}` }];
  });
}

export class Family {
  leaders = new Set();
  known = new Set();

  constructor(mark) {
    this.mark = mark;
  }

  adopt(pid) {
    if (pid) this.leaders.add(pid);
  }

  // The number of an empty group may be given to a stranger.
  forgetIfEmpty(pid) {
    if (!send(-pid, 0)) this.leaders.delete(pid);
  }

  members() {
    const all = living();
    const marked = ({ pid }) => read(pid, "environ").includes(`${MARK}=${this.mark}`);
    const found = new Set(all.filter((each) => this.known.has(each.identity) || this.leaders.has(each.leader) || marked(each)));
    for (const member of found) {
      this.known.add(member.identity);
      for (const each of all) if (each.parent === member.pid) found.add(each);
    }
    return [...found].map(({ pid }) => pid);
  }

  async kill(graceMs = 0) {
    if (graceMs > 0) {
      for (const pid of this.members()) send(pid, "SIGTERM");
      const deadline = Date.now() + graceMs;
      while (Date.now() < deadline && this.members().length > 0) await sleep(50);
    }
    for (let round = 0; round < 200; round++) {
      const members = this.members();
      if (members.length === 0) return;
      // Frozen first, a shell cannot go on to its next command when its child dies.
      for (const pid of members) send(pid, "SIGSTOP");
      for (const pid of this.members()) send(pid, "SIGKILL");
      await sleep(10);
    }
  }
}
