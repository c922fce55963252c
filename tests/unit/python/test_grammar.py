import copy
import enum
import json
import pickle
import re

import numpy as np
import pytest
import tokendraw as td
from support import STOP

G = td.Grammar
POINT = {
    "type": "object",
    "properties": {"x": {"type": "integer"}, "y": {"enum": ["é"]}},
    "required": ["x", "y"],
}
TOOLS = [{"type": "function", "function": {"name": "go", "parameters": POINT}}]
TAG = {"type": "structural_tag", "format": {"type": "json_schema", "json_schema": POINT}}
CALL = '{"name":"go","arguments":{"x":1,"y":"é"}}'
ELEMENTS = {"syntax": "elements", "before_key": "<", "after_key": ">", "after_value": ";"}


def matches(grammar, vocabulary, text, **options):
    matcher = td.Matcher(grammar, vocabulary, **options)
    return all(matcher.accept(byte) for byte in text.encode()) and matcher.is_complete()


@pytest.mark.parametrize(
    ("grammar", "good", "bad"),
    [
        (G.regex("[0-9]+é"), "12é", "12"),
        (G.regex(re.compile("(?i)a")), "A", "b"),
        (G.choice(label for label in ["yes", "a\0b"]), "a\0b", "a"),
        (G.gbnf('root ::= "a" [b-c]'), "ac", "ad"),
        (G.ebnf('root ::= "a"{2}'), "aa", "a"),
        (G.lark('start: "a" %json {"type": "array"}', json={"whitespace": "compact"}), "a[1,2]", "a[1, 2]"),
        (G.structural_tag(TAG, json={"whitespace": "compact"}), '{"x":1,"y":"é"}', '{"x": 1,"y":"é"}'),
        (G.json(max_whitespace=1), "[ null]", "[  null]"),
        (G.json(whitespace_pattern="\t?"), "[\t1]", "[ 1]"),
        (G.json_schema({"enum": list(enum.Enum("Size", {"small": "S"}))}), '"S"', '"small"'),
        (G.json_schema(POINT), '{"y":"é","x":1}', '{"x":1}'),
        (G.json_schema(json.dumps(POINT), key_order="schema"), '{"x":1,"y":"é"}', '{"y":"é","x":1}'),
        (
            G.json_schema(json.dumps(POINT).encode(), close_objects=True),
            '{"x":1,"y":"é"}',
            '{"x":1,"y":"é","z":1}',
        ),
        (G.json_schema({"type": "string", "format": "date"}, formats=False), '"no"', "1"),
        (G.arguments(POINT, {"syntax": "python"}), 'x=1, y="é"', '{"x":1,"y":"é"}'),
        (G.arguments(POINT, ELEMENTS), "<x>1;<y>é;", "<x>1;"),
        (G.tool_calls(TOOLS), CALL, "text"),
        (G.tool_calls(TOOLS, choice="automatic", before="<c>", after="</c>"), f"So <c>{CALL}</c>", "<c>1"),
        (G.tool_calls(TOOLS, max_calls=2, separator=";"), f"{CALL};{CALL}", f"{CALL};{CALL};{CALL}"),
        (G.sequence([G.literal("a+"), G.token(ord("b"))]), "a+b", "aab"),
        (G.one_of([G.literal("a"), G.optional(G.literal("b"))]), "", "ab"),
        (G.repeat(G.literal("ab"), 2, 3), "ababab", "abababab"),
        (G.repeat(G.literal("a"), 2), "a" * 50, "a"),
        (G.text(excludes=["no"]), "n o", "a no"),
        (G.text(max_tokens=2), "ab", "abc"),
        (td.Config(regex="a+").make_grammar(), "aa", "b"),
    ],
    ids=repr,
)
def test_each_factory_and_its_pickle(vocabulary, grammar, good, bad):
    for same in grammar, pickle.loads(pickle.dumps(grammar)):
        assert matches(same, vocabulary, good) and not matches(same, vocabulary, bad)


def test_random_logits_give_instances_of_a_pydantic_model(vocabulary, pydantic, jsonschema):
    class Pet(pydantic.BaseModel):
        name: str
        legs: int = pydantic.Field(ge=0, le=8)

    class Owner(pydantic.BaseModel):
        pets: list[Pet] = pydantic.Field(min_length=1)

    rng = np.random.default_rng(0)
    for schema, adapter in (Owner, pydantic.TypeAdapter(Owner)), (pydantic.TypeAdapter(list[int]),) * 2:
        matcher = td.Matcher(G.json_schema(schema), vocabulary, finish_within=64)
        for seed in range(10):
            sampler = td.Sampler(matcher, seed)
            while sampler.sample(rng.normal(size=len(vocabulary))) != STOP:
                pass
            assert len(sampler.output()) <= 65
            jsonschema.validate(json.loads(vocabulary.decode(sampler.output())), adapter.json_schema())
    with pytest.raises(td.Error, match="an instance of Pet"):
        G.json_schema(Pet(name="Rex", legs=4))


def test_what_is_not_enforced_is_refused_or_noted():
    schema = {"type": "string", "format": "idn-email"}
    with pytest.raises(td.Error, match="format") as raised:
        G.json_schema(schema)
    assert raised.value.code == "unsupported"
    assert "format" in G.json_schema(schema, lenient=True).notes[0]


@pytest.mark.parametrize(
    ("make", "code", "message"),
    [
        (lambda: G.regex("(a"), "syntax", ""),
        (lambda: G.regex("a\ud800"), "bad_parameter", "lone surrogate"),
        (lambda: G.regex(re.compile("a", re.I)), "unsupported", "flags"),
        (lambda: G.regex("abc", limits={"source_bytes": 2}), "limit_exceeded", ""),
        (lambda: G.regex("a", limits={"works": 2}), "bad_parameter", "'work', 'cache_bytes'"),
        (lambda: G.choice("yes"), "bad_parameter", "expected a list, not 'yes'"),
        (lambda: G.json_schema("{"), "syntax", ""),
        (lambda: G.json_schema({"minimum": -np.inf}), "bad_parameter", "Out of range"),
        (lambda: G.json_schema(list[int]), "bad_parameter", "TypeAdapter"),
        (lambda: G.json_schema(int), "bad_parameter", "TypeAdapter"),
        (lambda: G.json_schema(POINT, limits={"source_bytes": 9}), "limit_exceeded", ""),
        (lambda: G.json_schema(POINT, whitespace="none"), "bad_parameter", "'compact', 'fixed'"),
        (lambda: G.json_schema(POINT, strict=True), "bad_parameter", "not 'strict'"),
        (lambda: G.sequence(["a"]), "bad_parameter", "a tokendraw.Grammar, not 'a'"),
        (lambda: td.Matcher(G.json(), None), "bad_parameter", "a tokendraw.Vocabulary, not None"),
    ],
)
def test_a_bad_grammar_is_named(make, code, message):
    with pytest.raises(td.Error) as raised:
        make()
    assert raised.value.code == code and message in str(raised.value)


def test_the_mask_has_a_bit_for_each_legal_token(vocabulary, torch):
    matcher = td.Matcher(G.regex("[\x1f a]?"), vocabulary)
    expected = [-(2**31), 1, 0, 2, 0, 0, 0, 0, 1, 0]
    matrix = torch.full((2, 10), -1, dtype=torch.int32)
    for words in np.full(10, -1, np.int32), matrix[1]:
        matcher.fill_mask(words)
        assert words.tolist() == expected
    assert matrix.tolist() == [[-1] * 10, expected]
    assert matcher.allowed_tokens().tolist() == [31, 32, 97, STOP]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (np.zeros(8, np.int32), "9"),
        (np.zeros(9, np.int64), "int32 or uint32"),
        (np.zeros(18, np.int32)[::2], "contiguous"),
        (np.zeros((2, 9), np.int32), "one row"),
        (np.frombuffer(bytes(36), np.int32), "writable"),
        ([0] * 9, "writable array"),
        (None, "writable array"),
    ],
)
def test_words_that_cannot_be_filled_are_refused(vocabulary, words, message):
    with pytest.raises(td.Error, match=message):
        td.Matcher(G.json(), vocabulary).fill_mask(words)


def test_a_walk_through_a_matcher(vocabulary):
    matcher = td.Matcher(G.sequence([G.literal("id="), G.capture("n", G.regex("[0-9]{2}"))]), vocabulary)
    assert (matcher.forced_bytes(), matcher.forced_tokens(), matcher.min_tokens()) == (
        b"id=",
        list(b"id="),
        5,
    )
    assert matcher.accept(ord("x")) is False and matcher.accept_text("ix") is False
    assert matcher.accept_text("id") and matcher.count_legal(list(b"=4x")) == 2
    assert matcher.accept_draft(np.array(list(b"=4x"))) == 2
    assert matcher.captures() == [td.Capture("n", "4", is_closed=False)]
    for other in copy.copy(matcher), pickle.loads(pickle.dumps(matcher)), matcher:
        assert not other.is_complete() and other.accept(ord("2"))
        assert other.is_complete() and not other.has_stopped()
        assert other.accept(STOP) and repr(other) == "<Matcher, stopped>"
        other.rollback(3)
        assert other.min_tokens() == 2
    matcher.reset()
    assert matcher.min_tokens() == 5


def test_the_options_of_a_matcher(vocabulary):
    grammar = G.regex("a+")
    assert not matches(grammar, vocabulary, "aaa", finish_within=2)
    assert matches(grammar, vocabulary, " a", healed_bytes=" ")
    assert matches(grammar, vocabulary, "so: a", phases={"triggers": [": ", 259]})

    matcher = td.Matcher(grammar, vocabulary, stop_ids={258}, rollback_depth=1)
    assert matcher.accept_draft([97, 97, STOP]) == 2 and matcher.vocabulary.stop_ids == [258]
    with pytest.raises(td.Error):
        pickle.loads(pickle.dumps(matcher)).rollback(2)

    matcher = td.Matcher(grammar, vocabulary, phases={"reasoning": {"max_tokens": 1}})
    assert matcher.accept_draft([257, 120]) == 2 and matcher.allowed_tokens().tolist() == [258]
    with pytest.raises(td.Error) as raised:
        td.Matcher(G.literal("abc"), vocabulary, finish_within=2)
    assert raised.value.code == "unsatisfiable"
