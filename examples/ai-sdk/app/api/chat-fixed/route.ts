// The same agent, with what turnproof finds in ../chat mended. The server keeps the history.
import { convertToModelMessages, createUIMessageStreamResponse, generateId, streamText, toUIMessageStream } from 'ai'
import { addAnswers, addMessage, record } from '../../../lib/chats'
import { support } from '../../../lib/support'

const turns = new Map<string, { stop: AbortController; saved: Promise<void> }>()

export async function POST(request: Request) {
  const { id, message } = await request.json()
  if (message.role === 'user') {
    // HIST-04: the Turn before it must have saved all that it did.
    turns.get(id)?.stop.abort()
    await turns.get(id)?.saved
  }
  const messages = message.role === 'user' ? addMessage(id, message) : addAnswers(id, message)
  if (!messages) return new Response('The chat has gone on since then.', { status: 409 })

  const stop = new AbortController()
  const result = streamText({
    ...support,
    messages: await convertToModelMessages(messages),
    abortSignal: AbortSignal.any([request.signal, stop.signal]), // STOP-01, STOP-03, STOP-14
  })
  const [shown, kept] = toUIMessageStream({
    stream: result.stream,
    originalMessages: messages,
    generateMessageId: generateId,
    onError: (error) => (error instanceof Error ? error.message : JSON.stringify(error)), // PROV-01
  }).tee()
  const saved = record(id, messages, kept).finally(() => turns.get(id)?.stop === stop && turns.delete(id))
  turns.set(id, { stop, saved })
  return createUIMessageStreamResponse({ stream: shown })
}
