"""Each provider's own SDK as a client of the witness. The history is kept as the SDK gave it."""

import json
from dataclasses import dataclass

import anthropic
import boto3
import openai
from botocore.config import Config
from botocore.exceptions import ClientError
from google import genai
from google.genai import types
from google.oauth2.credentials import Credentials

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
ERRORS = (openai.OpenAIError, anthropic.APIError, genai.errors.APIError, ClientError)
ONCE = {"max_retries": 0, "timeout": 60}
CLAUDE_ON_BEDROCK = "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-v1:0"
AWS = boto3.Session("none", "none", region_name="us-east-1")


@dataclass
class Answer:
    text: str
    calls: list
    """Each is an id and a command."""
    is_cut: bool
    tokens: tuple


class Chat:
    def __init__(self, url):
        self.sdk = openai.OpenAI(base_url=url, api_key="none", **ONCE)
        self.history = []

    def say(self, text):
        self.history.append({"role": "user", "content": text})

    def give(self, calls):
        self.history += [{"role": "tool", "tool_call_id": key, "content": "ok"} for key, _ in calls]

    def ask(self, *, streams):
        tools = [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}]
        request = {"model": "m", "messages": self.history, "tools": tools}
        if streams:
            usage = {"include_usage": True}
            with self.sdk.chat.completions.stream(**request, stream_options=usage) as stream:
                whole = stream.until_done().current_completion_snapshot
        else:
            whole = self.sdk.chat.completions.create(**request)
        [choice] = whole.choices
        self.history.append(choice.message.to_dict())
        calls = [(c.id, command_in(c.function.arguments)) for c in choice.message.tool_calls or ()]
        tokens = whole.usage.prompt_tokens, whole.usage.completion_tokens
        return Answer(choice.message.content, calls, choice.finish_reason == "length", tokens)

    def models(self):
        return [model.id for model in self.sdk.models.list()]


class Responses(Chat):
    def give(self, calls):
        output = {"type": "function_call_output", "output": "ok"}
        self.history += [output | {"call_id": key} for key, _ in calls]

    def ask(self, *, streams):
        tools = [{"type": "function", "name": "bash", "parameters": SCHEMA}]
        request = {"model": "m", "input": self.history, "tools": tools}
        request["include"] = ["reasoning.encrypted_content"]
        if streams:
            with self.sdk.responses.stream(**request) as stream:
                whole = list(stream)[-1].response
        else:
            whole = self.sdk.responses.create(**request)
        if whole.error:  # the SDK leaves a failed response to its caller
            raise openai.OpenAIError(whole.error.message)
        self.history += [item.to_dict(warnings=False) for item in whole.output]
        called = [item for item in whole.output if item.type == "function_call"]
        calls = [(call.call_id, command_in(call.arguments)) for call in called]
        tokens = whole.usage.input_tokens, whole.usage.output_tokens
        return Answer(whole.output_text, calls, whole.status == "incomplete", tokens)

    def count(self):
        return self.sdk.responses.input_tokens.count(model="m", input=self.history).input_tokens


class Anthropic(Chat):
    model = "m"

    def __init__(self, url):
        root = url.removesuffix("/v1")
        self.sdk = anthropic.Anthropic(base_url=root, api_key="none", **ONCE)
        self.history = []

    def give(self, calls):
        results = [{"type": "tool_result", "tool_use_id": key, "content": "ok"} for key, _ in calls]
        self.history.append({"role": "user", "content": results})

    def ask(self, *, streams):
        request = {"model": self.model, "messages": self.history, "max_tokens": 2000}
        request["tools"] = [{"name": "bash", "input_schema": SCHEMA}]
        request["thinking"] = {"type": "enabled", "budget_tokens": 1024}
        if streams:
            with self.sdk.messages.stream(**request) as stream:
                whole = stream.get_final_message()
        else:
            whole = self.sdk.messages.create(**request)
        self.history.append({"role": "assistant", "content": whole.to_dict()["content"]})
        text = "".join(block.text for block in whole.content if block.type == "text")
        calls = [(b.id, b.input["command"]) for b in whole.content if b.type == "tool_use"]
        tokens = whole.usage.input_tokens, whole.usage.output_tokens
        return Answer(text, calls, whole.stop_reason == "max_tokens", tokens)

    def count(self):
        return self.sdk.messages.count_tokens(model=self.model, messages=self.history).input_tokens


class Gemini:
    def __init__(self, url):
        options = types.HttpOptions(base_url=url.removesuffix("v1"), timeout=60_000)
        self.sdk = genai.Client(vertexai=False, api_key="none", http_options=options)
        self.history = []

    def say(self, text):
        self.history.append({"role": "user", "parts": [{"text": text}]})

    def give(self, calls):
        result = {"function_response": {"name": "bash", "response": {"output": "ok"}}}
        self.history.append({"role": "user", "parts": [result for _ in calls]})

    def ask(self, *, streams):
        tools = [{"function_declarations": [{"name": "bash", "parameters_json_schema": SCHEMA}]}]
        request = {"model": "gemini-3-m", "contents": self.history, "config": {"tools": tools}}
        if streams:
            chunks = list(self.sdk.models.generate_content_stream(**request))
        else:
            chunks = [self.sdk.models.generate_content(**request)]
        parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
        kept = [part.model_dump(exclude_none=True) for part in parts]
        self.history.append({"role": "model", "parts": kept})
        text = "".join(part.text for part in parts if part.text and not part.thought)
        calls = [(None, p.function_call.args["command"]) for p in parts if p.function_call]
        usage = chunks[-1].usage_metadata
        is_cut = chunks[-1].candidates[0].finish_reason == "MAX_TOKENS"
        return Answer(text, calls, is_cut, (usage.prompt_token_count, usage.candidates_token_count))

    def models(self):
        return [model.name.removeprefix("models/") for model in self.sdk.models.list()]

    def count(self):
        return self.sdk.models.count_tokens(model="m", contents=self.history).total_tokens


class AzureChat(Chat):
    def __init__(self, url):
        root, self.history = url.removesuffix("/v1"), []
        self.sdk = openai.AzureOpenAI(azure_endpoint=root, api_key="none", api_version="1", **ONCE)


class AzureResponses(AzureChat, Responses):
    pass


class VertexChat(Chat):
    def __init__(self, url):
        super().__init__(f"{url}/projects/p/locations/global/endpoints/openapi")


class VertexGemini(Gemini):
    def __init__(self, url):
        options = types.HttpOptions(base_url=url.removesuffix("/v1"), api_version="v1")
        account = {"project": "p", "location": "us-east5", "credentials": Credentials("none")}
        self.sdk, self.history = genai.Client(vertexai=True, http_options=options, **account), []


class VertexAnthropic(Anthropic):
    model = "claude-haiku-4-5@20251001"

    def __init__(self, url):
        account = {"project_id": "p", "region": "us-east5", "access_token": "none"}
        self.sdk, self.history = anthropic.AnthropicVertex(base_url=url, **account, **ONCE), []


class BedrockAnthropic(Anthropic):
    model = CLAUDE_ON_BEDROCK

    def __init__(self, url):
        account = {"aws_access_key": "none", "aws_secret_key": "none", "aws_region": "us-east-1"}
        self.sdk = anthropic.AnthropicBedrock(base_url=url.removesuffix("/v1"), **account, **ONCE)
        self.history = []


class Converse:
    def __init__(self, url):
        root, once = url.removesuffix("/v1"), Config(retries={"total_max_attempts": 1})
        self.sdk, self.history = AWS.client("bedrock-runtime", endpoint_url=root, config=once), []

    def say(self, text):
        self.history.append({"role": "user", "content": [{"text": text}]})

    def give(self, calls):
        results = [{"toolUseId": key, "content": [{"text": "ok"}]} for key, _ in calls]
        self.history.append({"role": "user", "content": [{"toolResult": it} for it in results]})

    def ask(self, *, streams):
        tool = {"toolSpec": {"name": "bash", "inputSchema": {"json": SCHEMA}}}
        request = {"modelId": CLAUDE_ON_BEDROCK, "messages": self.history}
        request["toolConfig"] = {"tools": [tool]}
        request["additionalModelRequestFields"] = {"thinking": {"type": "enabled"}}
        if streams:
            whole = put_together(self.sdk.converse_stream(**request)["stream"])
        else:
            whole = self.sdk.converse(**request)
        self.history.append(message := whole["output"]["message"])
        text = "".join(block.get("text", "") for block in message["content"])
        used = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        calls = [(call["toolUseId"], call["input"]["command"]) for call in used]
        tokens = whole["usage"]["inputTokens"], whole["usage"]["outputTokens"]
        return Answer(text, calls, whole["stopReason"] == "max_tokens", tokens)

    def count(self):
        given = {"converse": {"messages": self.history}}
        return self.sdk.count_tokens(modelId="m", input=given)["inputTokens"]


def put_together(stream):
    """boto3 gives a stream's events as they are."""
    whole, blocks, fields = {}, [], {}
    for event in stream:
        [(name, said)] = event.items()
        if name == "contentBlockStop":
            assert said["contentBlockIndex"] == len(blocks)
            if "input" in fields:
                fields = {"toolUse": fields | {"input": json.loads(fields["input"])}}
            elif "signature" in fields:
                fields = {"reasoningContent": {"reasoningText": fields}}
            blocks, fields = [*blocks, fields], {}
        elif piece := said.get("start") or said.get("delta"):
            inner = piece.get("toolUse") or piece.get("reasoningContent") or piece
            fields |= {field: fields.get(field, "") + text for field, text in inner.items()}
        else:
            whole |= said
    return whole | {"output": {"message": {"role": whole["role"], "content": blocks}}}


def command_in(arguments):
    return json.loads(arguments)["command"]
