// The usual route for useChat. The browser keeps the history, and the server keeps nothing.
import { convertToModelMessages, createUIMessageStreamResponse, streamText, toUIMessageStream } from 'ai'
import { support } from '../../../lib/support'

export async function POST(request: Request) {
  const { messages } = await request.json()
  const result = streamText({ ...support, messages: await convertToModelMessages(messages) })
  return createUIMessageStreamResponse({ stream: toUIMessageStream({ stream: result.stream }) })
}
