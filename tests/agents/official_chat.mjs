// Reads cases of answers and acts, and prints the state of the AI SDK's own client after each act.
import { readFileSync } from 'node:fs'
import { setImmediate as tick } from 'node:timers/promises'
import * as ai from 'ai'

const STOPPED = 'The person stopped this call. It may have done part of its work.'
class Chat extends ai.AbstractChat {}

// It copies where the state of @ai-sdk/react does: on a replacement, and not on a push.
class State {
  status = 'ready'
  messages = []
  snapshot = (message) => message && { ...message, parts: message.parts.map((part) => ({ ...part })) }
  pushMessage = (message) => void (this.messages = [...this.messages, message])
  replaceMessage = (place, message) => void (this.messages = this.messages.with(place, this.snapshot(message)))
}

async function play({ answers, acts, browses, keys }) {
  const requests = []
  let open, isOver
  const fetch = async (url, { method, body }) => {
    requests.push([method, url, body ? JSON.parse(body) : null])
    const [text, status, end] = answers.shift() ?? ['None left', 500, 'whole']
    const start = (stream) => {
      stream.enqueue(new TextEncoder().encode(text))
      if (end === 'whole') stream.close()
      open = { end, cut: () => ((open = null), stream.error(new TypeError('network error'))) }
    }
    return new Response(status === 204 ? null : new ReadableStream({ start }), { status })
  }
  const onlyTheLast = ({ id, messages, trigger, messageId, body }) => ({
    body: { ...body, id, message: messages.at(-1), trigger, messageId },
  })
  const transport = new ai.DefaultChatTransport({
    ...{ api: '/chat', fetch, body: keys.body, resumeStreamIsReplay: keys.resume_is_replay },
    prepareSendMessagesRequest: keys.sends === 'last-message' ? onlyTheLast : undefined,
  })
  const isAsking = ({ messages }) => messages.at(-1).parts.some((part) => part.state === 'approval-requested')
  const chat = new Chat({
    ...{ id: 'mine', state: new State(), transport, generateId: () => crypto.randomUUID() },
    onFinish: ({ isAbort, isError, finishReason }) => (isOver = isAbort || isError || finishReason === 'interrupted'),
    sendAutomaticallyWhen: (now) =>
      !isOver &&
      !isAsking(now) &&
      !openCalls().length &&
      (ai.lastAssistantMessageIsCompleteWithApprovalResponses(now) ||
        (browses && ai.lastAssistantMessageIsCompleteWithToolCalls(now))),
  })
  const openCalls = () =>
    (chat.lastMessage?.parts ?? []).filter(
      (part) => browses && part.type === 'tool-browse' && part.state === 'input-available' && !part.providerExecuted,
    )
  const isBusy = () => ['submitted', 'streaming'].includes(chat.status)

  // Nothing here waits for a timer or a socket, so one tick lets the client do all that it can.
  async function settle() {
    for (;;) {
      await tick()
      const [call] = isBusy() ? [] : openCalls()
      const result = isOver ? { state: 'output-error', errorText: STOPPED } : { output: 'ok' }
      if (open?.end === 'cut') open.cut()
      else if (call) await chat.addToolOutput({ toolCallId: call.toolCallId, ...result })
      else return
    }
  }

  const states = []
  for (const [act, ...words] of acts) {
    if (act === 'stop' || (act === 'say' && isBusy())) await chat.stop().then(settle)
    if (act === 'say') chat.sendMessage({ text: words[0] })
    if (act === 'answer') await chat.addToolApprovalResponse({ id: words[0], approved: words[1] })
    if (act === 'resume') {
      open.cut()
      await tick()
      chat.resumeStream()
    }
    await settle()
    const { messages, error } = chat
    const status = isBusy() ? 'streaming' : chat.status
    states.push(JSON.parse(JSON.stringify({ status, error: error?.message, messages, requests: requests.splice(0) })))
  }
  return states
}

for (const each of JSON.parse(readFileSync(0, 'utf8'))) console.log(JSON.stringify(await play(each)))
