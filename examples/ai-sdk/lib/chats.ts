// Each chat is a file. No function here waits between a read and its write, which makes each one
// atomic in one process. With several processes, use a database and a transaction.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { isToolUIPart, readUIMessageStream, type UIMessage, type UIMessageChunk } from 'ai'

type Part = UIMessage['parts'][number]
const fileOf = (id: string) => `chats/${encodeURIComponent(id)}.json`
const load = (id: string): UIMessage[] => (existsSync(fileOf(id)) ? JSON.parse(readFileSync(fileOf(id), 'utf8')) : [])

function save(id: string, messages: UIMessage[]) {
  mkdirSync('chats', { recursive: true })
  writeFileSync(`${fileOf(id)}.new`, JSON.stringify(messages))
  renameSync(`${fileOf(id)}.new`, fileOf(id))
  return messages
}

/** Gives nothing for a message that has come before. */
export function addMessage(id: string, message: UIMessage) {
  const messages = load(id).map((each) => ({ ...each, parts: each.parts.flatMap(closed) }))
  if (!messages.some((each) => each.id === message.id)) return save(id, [...messages, message])
}

/** ASK-02, ASK-04: only a request that is still open takes an answer, and that is saved at once. */
export function addAnswers(id: string, message: UIMessage) {
  const messages = load(id)
  const answers = new Map(message.parts.filter(isToolUIPart).map(({ approval }) => [approval?.id, approval?.approved]))
  const open = messages.at(-1)?.parts.filter(isToolUIPart).filter((call) => call.state === 'approval-requested')
  if (!open?.length || open.some((call) => answers.get(call.approval.id) === undefined)) return
  for (const call of open) {
    const approval = { ...call.approval, approved: answers.get(call.approval.id) }
    Object.assign(call, { state: 'approval-responded', approval })
  }
  return save(id, messages)
}

/** HIST-04, HIST-10: saves the reply whenever a call changes, and at its end. */
export async function record(id: string, messages: UIMessage[], stream: ReadableStream<UIMessageChunk>) {
  const earlier = messages.at(-1)?.role === 'assistant' ? messages.slice(0, -1) : messages
  let reply = structuredClone(messages[earlier.length])
  let saved = ''
  for await (reply of readUIMessageStream({ message: reply, stream })) {
    const states = reply.parts.filter(isToolUIPart).map((call) => call.state).join()
    if (states !== saved) save(id, [...earlier, reply])
    saved = states
  }
  if (reply) save(id, [...earlier, reply])
}

/** HIST-01, HIST-02, HIST-03: a call that its Turn left open gets a result that tells the truth. */
function closed(part: Part): Part[] {
  if (!isToolUIPart(part) || part.state.startsWith('output')) return [part]
  if (part.state === 'input-streaming') return []
  if (part.approval && !part.approval.approved) {
    return [{ ...part, state: 'output-denied', approval: { id: part.approval.id, approved: false } } as Part]
  }
  const errorText = 'This call was cut short. It may have taken effect, so check before you repeat it.'
  return [{ ...part, state: 'output-error', errorText } as Part]
}
