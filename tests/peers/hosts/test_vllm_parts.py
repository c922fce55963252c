"""The plug-in's parts, driven by hand through what a short run of the server does not meet."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import tokendraw as td
import torch
from tokendraw.vllm import LogitsProcessor
from tokendraw.vllm._backend import Constraint
from vllm.sampling_params import SamplingParams

VOCABULARY = td.Vocabulary(["", '"', "a", "b", *(f"<{i}>" for i in range(36))], stop_ids=0)
STOP, QUOTE, A, B = range(4)


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_it_is_off_until_asked_for():
    code = (
        "import sys, importlib.metadata as m;"
        "m.entry_points(group='vllm.general_plugins')['tokendraw'].load()();"
        "sys.exit('vllm' in sys.modules)"
    )
    assert run_python(code, TOKENDRAW_VLLM="").returncode == 0
    assert "TOKENDRAW_VLLM is 'yes'; it must be 0 or 1" in run_python(code, TOKENDRAW_VLLM="yes").stderr


def test_an_untested_version_stops_with_a_message(tmp_path):
    (tmp_path / "vllm-0.36.0.dist-info").mkdir()
    (tmp_path / "vllm-0.36.0.dist-info/METADATA").write_text("Name: vllm\nVersion: 0.36.0\n")
    code = f"import sys, tokendraw.vllm; sys.path.insert(0, {str(tmp_path)!r}); tokendraw.vllm.register()"
    result = run_python(code, TOKENDRAW_VLLM="1")
    assert "tested with vLLM 0.35.0 only, and this is vLLM 0.36.0" in result.stderr


def constraint(pattern, max_tokens=100, output=()):
    def make_matcher(**options):
        return td.Matcher(td.Grammar.regex(pattern), VOCABULARY, **options)

    return Constraint(make_matcher, max_tokens, output)


def allowed(grammar, words=2):
    bitmask = torch.zeros((2, words), dtype=torch.int32)
    grammar.fill_bitmask(bitmask, 1)
    return np.flatnonzero(np.unpackbits(bitmask[1].numpy().view(np.uint8), bitorder="little")).tolist()


def test_tokens_are_accepted_all_or_not_at_all():
    grammar = constraint("ab")
    assert not grammar.accept_tokens("", [A, A])
    assert grammar.validate_tokens([A, B, STOP, STOP]) == [A, B, STOP]
    assert grammar.validate_tokens([A, -1]) == [A]
    assert allowed(grammar) == allowed(grammar, words=1) == [A]
    assert grammar.accept_tokens("", [A, B, STOP, A]) and grammar.is_terminated()
    grammar.rollback(2)
    assert allowed(grammar) == [B] and not grammar.is_terminated()


@pytest.mark.parametrize(("reasoning", "text"), [(0, '"aaaaa"'), (3, '"aa"'), (5, '""'), (6, '""'), (7, '"')])
def test_the_budget_is_what_the_reasoning_left(reasoning, text):
    output = []
    grammar = constraint('"a*"', max_tokens=8, output=output)
    output += [B] * reasoning
    while len(output) < 8 and not grammar.is_terminated():
        output.append(allowed(grammar)[-1])
        assert grammar.accept_tokens("", output[-1:])
    assert VOCABULARY.decode(output[reasoning:]) == text
    assert grammar.is_terminated() == (reasoning <= 5)


def test_free_text_is_left_to_end_by_length():
    output = []
    grammar = constraint("a*", max_tokens=2, output=output)
    output.append(A)
    assert grammar.accept_tokens("", [A])
    assert allowed(grammar) == [STOP, A]


def test_a_failing_matcher_ends_its_request_and_not_the_engine():
    grammar = constraint("a\x01")  # No token has that byte.
    assert grammar.accept_tokens("", [A])
    assert allowed(grammar) == list(range(64))
    assert not grammar.accept_tokens("", [A])


class Runner:
    """The buffers of vLLM's model runner, and a model whose row depends on the last token alone."""

    ROWS = torch.randn((50, 50), generator=torch.Generator().manual_seed(0))

    def __init__(self):
        self.tokens = [[], []]
        self.slots = SimpleNamespace(
            prompt_len=SimpleNamespace(np=np.zeros(2, int)),
            prefill_len=SimpleNamespace(np=np.zeros(2, int)),
            all_token_ids=SimpleNamespace(gpu=torch.zeros((2, 64), dtype=torch.int32)),
        )
        self.processor = LogitsProcessor(SimpleNamespace(model_config=SimpleNamespace(seed=0)), self.slots)

    def add(self, slot, params, prompt, output=()):
        self.tokens[slot] = [*prompt, *output]
        self.slots.prompt_len.np[slot] = len(prompt)
        self.slots.prefill_len.np[slot] = len(self.tokens[slot])
        assert self.processor.add_request(slot, params)

    def apply(self, drafts, rows=ROWS):
        layout = []
        for slot, draft in drafts.items():
            tokens = self.tokens[slot]
            self.slots.all_token_ids.gpu[slot, : len(tokens)] = torch.tensor(tokens)
            layout += [(slot, at, len(tokens) - 1 + at, fed) for at, fed in enumerate([tokens[-1], *draft])]
        slots, offsets, positions, inputs = torch.tensor(layout).T
        context = SimpleNamespace(
            expanded_idx_mapping=slots, expanded_local_pos=offsets, pos=positions, input_ids=inputs
        )
        return self.processor.apply(rows[inputs], context)

    def step(self, slot, draft=()):
        for row, drafted in zip(self.apply({slot: draft}), [*draft, None], strict=True):
            [[token]] = row.isfinite().nonzero().tolist()
            self.tokens[slot].append(token)
            if token != drafted:
                break


def numpy_tokens(seed, count):
    generator = np.random.Generator(np.random.Philox(key=[seed, 0]))
    tokens = [1, 2]
    for _ in range(count):
        weights = np.exp(Runner.ROWS[tokens[-1]].double().numpy())
        tokens.append(int(generator.choice(50, p=weights / weights.sum())))
    return tokens


def test_a_draft_changes_no_token():
    expected = numpy_tokens(9, 8)
    runner = Runner()
    runner.add(0, SamplingParams(seed=9), [1, 2])
    runner.step(0, expected[2:5])
    runner.step(0, [expected[6], (expected[7] + 1) % 50, expected[8]])
    runner.step(0, [-1, -1])
    runner.step(0)
    assert runner.tokens[0] == expected


@pytest.mark.parametrize("draw_rule", ["cumulative", "race"])
def test_a_preempted_request_goes_on_as_it_would_have(draw_rule):
    params = SamplingParams(seed=9, extra_args={"tokendraw_draw_rule": draw_rule})
    runner = Runner()
    runner.add(0, params, [1, 2])
    for _ in range(8):
        runner.step(0)
    runner.add(1, SamplingParams(seed=4), [3])
    runner.step(1)
    runner.add(1, params, [1, 2], runner.tokens[0][2:6])
    for _ in range(4):
        runner.step(1)
    assert runner.tokens[1] == runner.tokens[0]


def test_a_token_that_vllm_forces_enters_the_history():
    runner = Runner()
    runner.add(0, SamplingParams(seed=9, extra_args={"tokendraw_no_repeat_ngram_size": 1}), [1, 2])
    runner.step(0)
    unused = runner.tokens[0][-1]
    runner.tokens[0][-1] = forced = 3 if unused != 3 else 4
    for _ in range(47):
        runner.step(0)
    assert sorted(runner.tokens[0]) == list(range(50)) and runner.tokens[0][2] == forced


def test_ranks_agree_on_requests_without_a_seed():
    ranks = [Runner(), Runner()]
    for runner in ranks:
        for slot in (0, 1):
            runner.add(slot, SamplingParams(), [1, 2])
            for _ in range(8):
                runner.step(slot)
    assert ranks[0].tokens == ranks[1].tokens
    assert ranks[0].tokens[0] != ranks[0].tokens[1]


def test_a_bad_row_harms_no_other():
    runner = Runner()
    runner.add(0, SamplingParams(seed=9), [7])
    runner.add(1, SamplingParams(seed=9), [1, 2])
    rows = Runner.ROWS.clone()
    rows[7, 0] = torch.nan
    bad, good = runner.apply({0: [], 1: []}, rows)
    assert torch.equal(bad[1:], rows[7, 1:])
    assert good.isfinite().nonzero().item() == numpy_tokens(9, 1)[-1]
