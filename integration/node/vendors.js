// Takes two turns with the fake provider through each vendor's own SDK, and prints what the SDK understood.
// The second request holds the first reply as the SDK assembled it.
// Anthropic's SDK is held below 1.0, from which it speaks a later version of the API than the server does.
//
// Usage: node vendors.js API_KEY TYPE=URL...
import Anthropic from '@anthropic-ai/sdk'
import {GoogleGenAI} from '@google/genai'
import OpenAI from 'openai'

const [apiKey, ...entries] = process.argv.slice(2)
const urls = Object.fromEntries(entries.map((entry) => entry.split('=')))
const user = /** @type {const} */ ({role: 'user', content: 'hi'})

async function chat() {
  const client = new OpenAI({apiKey, baseURL: urls.openai, maxRetries: 0})
  /** @param {OpenAI.ChatCompletionMessageParam[]} messages */
  const ask = (messages) =>
    client.chat.completions.stream({model: 'm', messages, stream_options: {include_usage: true}}).finalChatCompletion()
  const first = await ask([user])
  const {content, tool_calls: calls = []} = first.choices[0].message
  const second = await ask([user, {role: 'assistant', content, tool_calls: calls}, {role: 'tool', tool_call_id: calls[0].id, content: 'done'}])
  const call = /** @type {OpenAI.ChatCompletionMessageFunctionToolCall} */ (calls[0]).function
  return [content, call.name, call.arguments, first.usage?.completion_tokens, second.choices[0].message.content]
}

async function responses() {
  const client = new OpenAI({apiKey, baseURL: urls.openai, maxRetries: 0})
  let text = ''
  /** @param {any[]} input */
  const ask = (input) =>
    client.responses
      .stream({model: 'm', input, store: false, include: ['reasoning.encrypted_content']})
      .on('response.output_text.delta', (event) => (text = event.snapshot))
      .finalResponse()
  const first = await ask([user])
  const firstText = text
  // The SDK adds parsed_arguments, which the API refuses.
  const output = JSON.parse(JSON.stringify(first.output, (key, value) => (key === 'parsed_arguments' ? undefined : value)))
  const call = output.at(-1)
  await ask([user, ...output, {type: 'function_call_output', call_id: call.call_id, output: 'done'}])
  return [firstText, call.name, call.arguments, first.usage?.output_tokens, text]
}

async function messages() {
  const client = new Anthropic({apiKey, baseURL: urls.anthropic, maxRetries: 0})
  /** @param {Anthropic.MessageParam[]} messages */
  const ask = (messages) => client.messages.stream({model: 'm', max_tokens: 100, messages}).finalMessage()
  /** @param {Anthropic.Message} message */
  const textOf = (message) => message.content.map((block) => (block.type === 'text' ? block.text : '')).join('')
  const first = await ask([user])
  const call = /** @type {Anthropic.ToolUseBlock} */ (first.content.at(-1))
  const second = await ask([
    user,
    {role: 'assistant', content: first.content},
    {role: 'user', content: [{type: 'tool_result', tool_use_id: call.id, content: 'done'}]},
  ])
  return [textOf(first), call.name, JSON.stringify(call.input), first.usage.output_tokens, textOf(second)]
}

async function gemini() {
  const client = new GoogleGenAI({apiKey, vertexai: false, httpOptions: {baseUrl: urls.google, apiVersion: ''}})
  const conversation = client.chats.create({model: 'gemini-3'})
  /** @param {import('@google/genai').PartListUnion} message */
  async function ask(message) {
    const parts = []
    let tokens
    for await (const chunk of await conversation.sendMessageStream({message})) {
      parts.push(...(chunk.candidates?.[0].content?.parts ?? []))
      tokens = chunk.usageMetadata?.candidatesTokenCount
    }
    return {text: parts.map((part) => (part.thought ? '' : part.text)).join(''), call: parts.find((part) => part.functionCall)?.functionCall, tokens}
  }
  const {text, call, tokens} = await ask('hi')
  const second = await ask({functionResponse: {id: call?.id, name: call?.name, response: {output: 'done'}}})
  return [text, call?.name, JSON.stringify(call?.args), tokens, second.text]
}

for (const api of [chat, responses, messages, gemini]) console.log(api.name, ...(await api()))
