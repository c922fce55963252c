import copy
import gc
import json
import pickle
import weakref

import numpy as np
import pytest
import tokendraw as td
from support import STOP, row_for, zipf_rows

TOOLS = [
    {"type": "function", "function": {"name": "go", "parameters": {"properties": {"to": {"type": "string"}}}}}
]
CALL = b'\n{"name": "go", "arguments": {"to": "Cork"}}\n'
TURN = [257, *b"\nHm.\n", 258, *"\n\nGrüße\n".encode(), 259, *CALL, 260, STOP]
ROWS = zipf_rows(8, 261, exponent=0.5)


def start(vocabulary, request, **options):
    model = td.Config(chat_format="qwen3")
    return td.Responder(vocabulary, **options).start(td.Config.parse(request, "openai", model), [104, 105])


def test_a_turn_comes_apart_and_its_deltas_join(vocabulary):
    reply = start(vocabulary, {"tools": TOOLS, "logprobs": True, "top_logprobs": 2})
    deltas = []
    while not reply.finish_reason():
        deltas.append(reply.step(row_for(TURN[len(deltas)])))
    message = reply.message()
    [call] = message.tool_calls
    assert (message.reasoning, message.content, message.tokens) == ("Hm.", "Grüße", TURN)
    assert (call.name, json.loads(call.arguments)) == ("go", {"to": "Cork"})
    assert "".join(delta.content for delta in deltas) == "Grüße"
    assert "".join(delta.reasoning for delta in deltas) == "Hm."
    pieces = [piece for delta in deltas for piece in delta.tool_calls]
    assert (pieces[0].index, pieces[0].id, pieces[0].name) == (0, call.id, "go")
    assert "".join(piece.arguments for piece in pieces) == call.arguments
    assert [(delta.position, delta.token) for delta in deltas] == list(enumerate(TURN))
    assert message.logprobs == [delta.logprobs for delta in deltas]
    assert deltas[0].logprobs == td.Logprobs(257, pytest.approx(0), 1, pytest.approx({257: 0, 0: -50}))
    assert deltas[-1].finish_reason == reply.finish_reason() == "stop_id"
    with pytest.raises(td.Error, match="has finished"):
        reply.step(row_for(0))


def test_a_host_that_draws_elsewhere(vocabulary):
    reply = td.Responder(vocabulary).start(td.Config(regex="ab[cd]", suppress_tokens=[ord("d")]))
    assert reply.forced_tokens() == list(b"ab")
    assert [reply.accept(token).content for token in b"ab"] == ["a", "b"]
    words = np.empty(vocabulary.mask_words, np.int32)
    reply.fill_mask(words)
    assert list(td.Sampler().distribution(row_for(0), mask=words)) == [ord("c")]
    with pytest.raises(td.Error) as raised:
        reply.accept(ord("x"))
    assert raised.value.code == "forbidden_token"
    assert reply.accept(ord("c")).finish_reason == "grammar"
    reply.rollback(2)
    assert (reply.message().content, reply.finish_reason()) == ("a", None)


def test_the_tokens_are_those_of_the_configs_sampler(vocabulary):
    config = td.Config(temperature=0.7, ban_eos=True, max_tokens=8)
    sampler = td.Sampler.from_config(config, vocabulary)
    tokens = [sampler.sample(row) for row in ROWS]
    reply = td.Responder(vocabulary).start(config)
    assert [delta.token for delta in reply.copy().verify(tokens[:7], ROWS, "matching")] == tokens
    assert [reply.step(row).token for row in ROWS] == tokens
    assert reply.finish_reason() == "length"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_clone_of_a_fork_goes_on_as_the_original(vocabulary, clone):
    reply = td.Responder(vocabulary).start(td.Config(regex="[a-z]+", ban_eos=True), iter([1, 2])).fork(3)
    reply.step(ROWS[0])
    other = clone(reply)
    assert [other.step(row) for row in ROWS] == [reply.step(row) for row in ROWS]
    assert (other.stream, other.message()) == (3, reply.message())


def test_a_batch_of_replies(vocabulary):
    first = start(vocabulary, {"max_tokens": 1, "seed": 1})
    replies = [first.fork(stream) for stream in range(3)]
    expected = [reply.copy().step(row) for reply, row in zip(replies, ROWS[[4, 4, 0]], strict=True)]
    assert td.step_batch(replies, ROWS, rows=[4, 4, 0]) == expected
    with pytest.raises(td.BatchError, match="has finished") as raised:
        td.step_batch([replies[0], first], ROWS[3:5])
    assert raised.value.results[1] == expected[0]


def test_the_options_of_a_responder(vocabulary):
    mine = td.ChatFormat(name="mine", reasoning_begin="[", reasoning_end="]")
    responder = td.Responder(vocabulary, formats=[mine], limits={"samples": 2}, encode=lambda text: [120])
    reply = responder.start(td.Config(chat_format="mine", bad_words=["x"]))
    for token in b"[a]b":
        reply.accept(token)
    assert (reply.message().reasoning, reply.message().content) == ("a", "b")
    assert reply.step(row_for(120)).token != 120
    with pytest.raises(td.Error, match="samples"):
        responder.start(td.Config(n=3))


def test_the_cache_and_the_notes(vocabulary):
    responder = td.Responder(vocabulary)
    replies = [responder.start(td.Config(regex="abc", max_tokens=2)) for _ in range(3)]
    assert {"hits": 2, "misses": 1, "grammars": 1}.items() <= responder.cache_counts().items()
    assert "finish_in_time" in replies[0].notes[0]


def test_a_responder_in_a_cycle_is_collected(vocabulary):
    class Engine:
        def encode(self, text):
            return []

    engine = Engine()
    engine.responder = td.Responder(vocabulary, encode=engine.encode)
    watched = weakref.ref(engine)
    del engine
    gc.collect()
    assert watched() is None


def test_chat_formats():
    assert "qwen3" in td.chat_formats()
    assert td.detect_chat_format("{{ messages }}") is None
