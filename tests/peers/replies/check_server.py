"""Drives examples/server on a real model with OpenAI's own client."""

import argparse
import concurrent.futures
import json
import socket
import subprocess
import time
import typing
import urllib.parse

import httpx
import jsonschema
import openai
import pydantic

WEATHER = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer", "minimum": 1, "maximum": 14}},
    "required": ["city", "days"],
    "additionalProperties": False,
}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": WEATHER}}]
STORY = "Tell me a long story."


class Pet(pydantic.BaseModel):
    name: str
    kind: typing.Literal["cat", "dog"]
    toys: list[str]


class Server:
    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(trust_env=False)
        self.client = openai.OpenAI(
            base_url=url,
            api_key="none",
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )

    def ask(self, text, method="create", **fields):
        request = {
            "model": "any",
            "messages": [{"role": "user", "content": text}],
            "max_tokens": 12,
            "seed": 1,
        }
        return getattr(self.client.chat.completions, method)(**request | fields)

    def load(self):
        return self.http.get(self.url.removesuffix("/v1") + "/health").json()["sequences"]

    def wait_for_load(self, wanted):
        deadline = time.monotonic() + 30
        while self.load() != wanted:
            assert time.monotonic() < deadline, f"{self.load()} sequences run, not {wanted}"
            time.sleep(0.02)


def check_streaming(server):
    fields = {"logprobs": True, "top_logprobs": 2}
    whole = server.ask(STORY, **fields)
    *chunks, last = server.ask(STORY, stream=True, stream_options={"include_usage": True}, **fields)
    [choice] = whole.choices
    assert choice.message.content == "".join(chunk.choices[0].delta.content or "" for chunk in chunks) != ""
    assert choice.logprobs.content == [
        entry for chunk in chunks for entry in chunk.choices[0].logprobs.content
    ]
    assert chunks[0].choices[0].delta.role == "assistant"
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * 11 + [choice.finish_reason]
    assert (
        choice.finish_reason == "length" and last.usage == whole.usage and last.usage.completion_tokens == 12
    )


def check_logprobs_and_stops(server):
    [choice] = server.ask(STORY, temperature=0, logprobs=True, top_logprobs=3).choices
    entries, text = choice.logprobs.content, choice.message.content
    assert bytes(byte for entry in entries for byte in entry.bytes).decode() == text
    for entry in entries:
        top = [other.logprob for other in entry.top_logprobs]
        assert len(top) == 3 and top == sorted(top, reverse=True) and entry.logprob == top[0] <= 0
    stop = text[14:21]
    [stopped] = server.ask(STORY, temperature=0, stop=["never said", stop]).choices
    assert (stopped.message.content, stopped.finish_reason) == (text[: text.index(stop)], "stop")


def check_samples(server):
    choices = server.ask(STORY, n=3, temperature=1.5).choices
    assert [choice.index for choice in choices] == [0, 1, 2]
    assert len({choice.message.content for choice in choices}) == 3


def check_parse(server):
    [choice] = server.ask("Invent a pet, as JSON.", "parse", response_format=Pet, max_tokens=30).choices
    assert isinstance(choice.message.parsed, Pet) and choice.finish_reason == "stop"


def is_valid_call(choice):
    calls = choice.message.tool_calls
    return choice.finish_reason == "tool_calls" and all(
        call.id
        and call.function.name == "weather"
        and jsonschema.Draft202012Validator(WEATHER).is_valid(json.loads(call.function.arguments))
        for call in calls
    )


def check_tools(server):
    question = "What is the weather in Cork?"
    with server.ask(question, "stream", tools=TOOLS, tool_choice="required", max_tokens=40) as events:
        assert is_valid_call(events.get_final_completion().choices[0])
    [prose] = server.ask(question, tools=TOOLS, temperature=0).choices
    assert prose.message.content and not prose.message.tool_calls
    # This small model calls no tool by itself, so the prompt opens an optional call for it.
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": "<tool_call>"}]
    [opened] = server.ask(
        "", messages=messages, tools=TOOLS, max_tokens=40, extra_body={"continue_final_message": True}
    ).choices
    assert is_valid_call(opened)
    result = {"role": "tool", "tool_call_id": opened.message.tool_calls[0].id, "content": "Rain."}
    assert (
        server.ask("", messages=[messages[0], opened.message, result], max_tokens=3)
        .choices[0]
        .message.content
    )


def check_calls_in_time(server):
    def call(seed):
        limit = 30 + seed % 31
        reply = server.ask(
            "Weather in Cork?",
            tools=TOOLS,
            tool_choice="required",
            max_tokens=limit,
            seed=seed,
            parallel_tool_calls=seed % 10 == 0,
        )
        return is_valid_call(reply.choices[0]) and reply.usage.completion_tokens <= limit

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        valid = sum(pool.map(call, range(100)))
    print(f"{valid} of 100 required calls within 30 to 60 tokens are complete and valid")
    assert valid == 100


def check_company(server):
    """llama.cpp rounds differently for each shape of batch. A huge temperature makes the rows equal."""

    def text(seed):
        flat = {"dynatemp_range": 1e12, "dynatemp_exponent": 0}
        return server.ask(STORY, seed=seed, max_tokens=8, extra_body=flat).choices[0].message.content

    alone = [text(seed) for seed in range(8)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(text, range(8))) == alone
    assert len(set(alone)) == 8


def check_hanging_up(server):
    endless = {"max_tokens": None, "extra_body": {"ignore_eos": True}}
    with server.ask(STORY, stream=True, **endless) as chunks:
        next(chunks)
        assert server.load() == 1
    server.wait_for_load(0)
    address = urllib.parse.urlparse(server.url)
    body = json.dumps({"messages": [{"role": "user", "content": STORY}], "ignore_eos": True})
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(
            f"POST /v1/chat/completions HTTP/1.1\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        server.wait_for_load(1)
    server.wait_for_load(0)


def check_bad_requests(server):
    def schema(value):
        return {"type": "json_schema", "json_schema": {"name": "x", "strict": True, "schema": value}}

    for fields, cause in [
        ({"temperature": -1}, "temperature"),
        ({"top_p": "high"}, "top_p"),
        ({"n": 1000}, "RequestLimits::samples"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"logit_bias": {"99999999": 1}}, "logit_bias"),
        ({"logit_bias": {"900000": 1}}, "logit_bias"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]}, "only text"),
        ({"messages": [{"role": "user", "content": "word " * 5000}]}, "prompt has"),
        ({"response_format": schema({"type": "int"})}, "type"),
        ({"response_format": schema({"type": "integer", "minimum": 2, "maximum": 1})}, "json_schema"),
        ({"tools": TOOLS + TOOLS}, "two tools"),
        ({"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "other"}}}, "other"),
        ({"extra_body": {"guided_regex": "("}}, "regex"),
        ({"extra_body": {"num_beams": 2}}, "num_beams"),
    ]:
        for stream in (False, True):
            try:
                server.ask("Hi", stream=stream, **fields)
            except openai.BadRequestError as error:
                assert cause in error.body["message"], (fields, error.body)
            else:
                raise AssertionError(f"{fields} was served")
    for body in (b"{", b"[]", b'{"messages": "\xff"}'):
        response = server.http.post(server.url + "/chat/completions", content=body)
        assert response.status_code == 400 and response.json()["error"]["message"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="+", help="what starts the server")
    command = [*parser.parse_args().command, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process.stdout.readline().split()[-1])
            for check in (
                check_streaming,
                check_logprobs_and_stops,
                check_samples,
                check_parse,
                check_tools,
                check_bad_requests,
                check_hanging_up,
                check_company,
                check_calls_in_time,
            ):
                start = time.monotonic()
                check(server)
                print(f"{check.__name__}: passed in {time.monotonic() - start:.0f} s", flush=True)
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
