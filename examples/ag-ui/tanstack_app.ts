// TanStack AI over AG-UI, with a tool that needs approval.
import { serve } from '@hono/node-server'
import { chat, chatParamsFromRequest, toolDefinition, toServerSentEventsResponse } from '@tanstack/ai'
import { openaiChatCompletions } from '@tanstack/ai-openai'
import { z } from 'zod'
import { probe } from './turnproof-probe.ts'

const tool = toolDefinition({
  name: 'probe',
  description: 'Do the job at this URL.',
  inputSchema: z.object({ url: z.string() }),
  needsApproval: true,
}).server(({ url }, context) => probe(url, context?.abortSignal))

async function run(request: Request) {
  const { messages, threadId, runId, parentRunId, resume } = await chatParamsFromRequest(request)
  const abortController = new AbortController()
  const stream = chat({
    adapter: openaiChatCompletions('gpt-4.1'),
    tools: [tool],
    messages, threadId, runId, parentRunId, resume, abortController,
  })
  return toServerSentEventsResponse(stream, { abortController })
}

serve({ fetch: run, hostname: '127.0.0.1', port: Number(process.env.PORT) })
