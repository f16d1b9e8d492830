// A chat route as the AI SDK's guides write it. FLAGS turns on one or more of their options.
import { createServer } from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { json } from 'node:stream/consumers'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import * as ai from 'ai'
import { z } from 'zod'

const { FLAGS, MODEL, PORT } = process.env
const flags = new Set(FLAGS.split(' '))
const model = createOpenAICompatible({ name: 'witness', baseURL: MODEL })('gpt-4.1')
const inputSchema = z.object({ url: z.string() })
const execute = ({ url }, { abortSignal }) => fetch(url, { signal: abortSignal }).then((it) => it.text())
const tools = { gated: ai.tool({ inputSchema, execute }), ungated: ai.tool({ inputSchema, execute }) }
if (flags.has('browser')) tools.browse = ai.tool({ inputSchema })

async function streamOf({ messages }, signal) {
  const result = ai.streamText({
    ...{ model, tools, toolApproval: { gated: 'user-approval' }, stopWhen: ai.stepCountIs(5) },
    messages: await ai.convertToModelMessages(messages, { ignoreIncompleteToolCalls: flags.has('ignore') }),
    abortSignal: flags.has('abort') ? signal : undefined,
    experimental_toolApprovalSecret: flags.has('secret') ? 'not a real secret, but long enough' : undefined,
  })
  return ai.createUIMessageStreamResponse({ stream: ai.toUIMessageStream({ stream: result.stream }) }).body
}

// With `resumable` a run outlives its connection, and has the routes <id>/stream and <id>/stop.
const live = new Map()

function another(run) {
  const [one, other] = run.stream.tee()
  run.stream = one
  return other
}

createServer(async (request, response) => {
  const [, id, route] = request.url.split('/')
  let run = live.get(id)
  if (route === 'stop') run?.stop.abort()
  if (route === 'stop' || (route === 'stream' && !run)) return response.writeHead(204).end()
  if (!route) {
    const [body, stop] = [await json(request), new AbortController()]
    run = { stop, stream: await streamOf(body, stop.signal) }
    if (flags.has('resumable')) {
      live.set(body.id, run)
      const forget = () => live.get(body.id) === run && live.delete(body.id)
      another(run).pipeTo(new WritableStream()).then(forget, forget)
    } else response.on('close', () => response.writableFinished || stop.abort())
  }
  response.writeHead(200, ai.UI_MESSAGE_STREAM_HEADERS)
  await pipeline(Readable.fromWeb(flags.has('resumable') ? another(run) : run.stream), response).catch(() => {})
}).listen(Number(PORT), '127.0.0.1')
