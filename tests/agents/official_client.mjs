// Reads a first message and a list of URLs, and prints what @ag-ui/client makes of each answer.
import { readFileSync } from 'node:fs'
import { HttpAgent } from '@ag-ui/client'

const { first, urls } = JSON.parse(readFileSync(0, 'utf8'))
console.warn = console.error = () => {}
for (const url of urls) {
  const agent = new HttpAgent({ url, initialMessages: [first] })
  let ending, detail, interrupts, sent
  const subscriber = {
    onRunStartedEvent: () => void ([ending, detail, interrupts] = []),
    onRunErrorEvent: ({ event }) => void ([ending, detail, interrupts] = ['error', event.message]),
    onRunFinishedEvent: (end) => void ([ending, interrupts] = [end.outcome, end.interrupts]),
  }
  await agent.runAgent({}, subscriber).catch((error) => {
    ;[ending, detail, interrupts] = ['thrown', String(error)]
  })
  const kept = structuredClone({ messages: agent.messages, state: agent.state })
  agent.pendingInterrupts = []
  agent.fetch = async (_, request) => ((sent = JSON.parse(request.body)), new Response(''))
  await agent.runAgent()
  sent = { messages: sent.messages, state: sent.state }
  console.log(JSON.stringify({ ending: ending ?? 'truncated', detail, interrupts, kept, sent }))
}
