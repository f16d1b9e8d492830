// Reads a correction by its plainest words. Anything else is UNCLEAR, and changes no item.

const FILLER = new Set("the and for you say said ask asked did didnt never anything either".split(" "));
const plain = (text) => text.toLowerCase().replace(/['\u2019]/g, "");
const wordsOf = (text) => plain(text).match(/\p{L}{3,}/gu)?.filter((word) => !FILLER.has(word)) ?? [];

// The item that shares most words with the text, as a list of one index or none.
function mentioned(items, text) {
  const scores = items.map((item) => wordsOf(item).filter((w) => wordsOf(text).includes(w)).length);
  const best = Math.max(0, ...scores);
  return best ? [scores.indexOf(best)] : [];
}

export function read(items, text) {
  const said = text.trim().replace(/[.!]+$/, "");
  const about = (operation, words, item) => {
    const removed = mentioned(items, words);
    return removed.length ? { operation, removed, item } : { operation: "UNCLEAR" };
  };
  let found;
  if (/\bi (never|didnt|did not) (say|said|ask)|^(remove|drop)\b/.test(plain(said))) {
    return about("RETRACT", said);
  }
  if (/^roll ?back\b/i.test(said)) return { operation: "ROLLBACK" };
  if ((found = said.match(/\bnew goal: *(.+)/i))) return { operation: "SUPERSEDE", item: found[1] };
  if ((found = said.match(/^replace (.+?) with (.+)/i))) return about("REPLACE", found[1], found[2]);
  if ((found = said.match(/^change (.+?) to .+/i))) return about("MODIFY", found[1], said);
  if ((found = said.match(/^(?:also )?(add .+)/i))) return { operation: "ADD", item: found[1] };
  return { operation: "UNCLEAR" };
}

export function itemsAfter(items, { operation, removed = [], item }, previous) {
  if (operation === "ROLLBACK") return previous;
  if (operation === "SUPERSEDE") return [item];
  if (operation === "ADD") return [...items, item];
  const replacement = operation === "RETRACT" ? [] : [item];
  return items.flatMap((old, index) => (removed.includes(index) ? replacement : [old]));
}
