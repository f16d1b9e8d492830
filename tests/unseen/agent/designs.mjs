// Five ways to keep the same rules. The environment variable DESIGN chooses one.
//
// batch       "in-turn" asks and runs call by call, "side-by-side" does all at once, "ask-first" asks for all and then runs them.
// busy        What becomes of a message during a Turn: "queue", "refuse" or "supersede".
// attempts    How often a request is sent before the Turn fails.
// unbegun     Whether the history keeps a call that never began, with a result that says so ("close"), or not ("drop").
// text        Whether the answer is shown as it arrives ("stream") or when it is whole ("hold").
// halfAnswer  Whether the history keeps the text of an answer that a stop cut off.
// denial      Whether a denial is only told to the model ("tell") or stops the Turn ("stop").
// badCall     Whether a call that cannot be understood is only told to the model ("tell") or fails the Turn ("fail").
// compaction  Whether the model summarises old messages ("summarise") or they are left out ("trim").
// mode        Whether a change of mode holds "at-once" or from the "next-turn".
// graceMs     How long a process has between SIGTERM and SIGKILL.
// terminal    Whether commands run in the client's terminal, if it offers one.
const steady = {
  batch: "in-turn", busy: "queue", attempts: 4, unbegun: "close", text: "stream", halfAnswer: "keep",
  denial: "tell", badCall: "tell", compaction: "summarise", mode: "at-once", graceMs: 0, terminal: false,
};

const designs = {
  steady,
  eager: { ...steady, batch: "side-by-side", busy: "supersede", attempts: 5, unbegun: "drop", halfAnswer: "drop", compaction: "trim" },
  strict: {
    ...steady, busy: "refuse", attempts: 1, text: "hold", halfAnswer: "drop", denial: "stop", badCall: "fail",
    compaction: "trim", mode: "next-turn",
  },
  hosted: { ...steady, batch: "side-by-side", busy: "refuse", attempts: 3, mode: "next-turn", terminal: true },
  patient: { ...steady, batch: "ask-first", unbegun: "drop", text: "hold", mode: "next-turn", graceMs: 400 },
};

export const design = designs[process.env.DESIGN ?? "steady"];
if (!design) throw new Error(`DESIGN must be one of: ${Object.keys(designs).join(", ")}.`);
