// A shop's support agent. Its two tools call the shop's payment service.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { stepCountIs, tool } from 'ai'
import { z } from 'zod'

const provider = createOpenAICompatible({
  name: 'openai',
  baseURL: process.env.OPENAI_BASE_URL ?? 'https://api.openai.com/v1',
  apiKey: process.env.OPENAI_API_KEY,
})
const orderId = z.string().regex(/^ORD-\d{6}$/)

async function payments(path: string, init: RequestInit) {
  const headers = { 'Content-Type': 'application/json' }
  const response = await fetch(`${process.env.PAYMENTS_URL}${path}`, { headers, ...init })
  if (!response.ok) throw new Error(`Payments answered ${response.status}: ${await response.text()}`)
  return response.json()
}

export const support = {
  model: provider('gpt-4.1'),
  instructions: 'You help the customers of a shop with their orders.',
  stopWhen: stepCountIs(20),
  toolApproval: { refund: 'user-approval' as const },
  tools: {
    lookup: tool({
      description: 'Look up an order.',
      inputSchema: z.object({ orderId }),
      execute: ({ orderId }, { abortSignal }) => payments(`/orders/${orderId}`, { signal: abortSignal }),
    }),
    refund: tool({
      description: 'Pay money back for an order.',
      inputSchema: z.object({ orderId, amount: z.number().positive().max(500) }),
      execute: (refund, { abortSignal }) =>
        payments('/refunds', { method: 'POST', body: JSON.stringify(refund), signal: abortSignal }),
    }),
  },
}
