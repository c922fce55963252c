"""vLLM's draw, by our stages and seed."""

import functools
import random
from dataclasses import dataclass, field
from typing import Any

import torch

from .._batch import sample_batch
from .._config import Config
from .._errors import BatchError, Error
from .._sampler import Sampler
from .._vocabulary import Vocabulary
from . import _internals
from ._internals import logger

_PREFIX = "tokendraw_"
# The native settings that vLLM lacks, and that need nothing but the draw.
_EXTRA_SETTINGS = (
    "adaptive_decay adaptive_target draw_rule dry_allowed_length dry_base dry_multiplier "
    "dry_sequence_breakers dry_window dynatemp_exponent dynatemp_range epsilon_cutoff eta_cutoff min_keep "
    "mirostat mirostat_eta mirostat_tau no_repeat_ngram_size order stream top_h top_n_sigma typical_p "
    "xtc_probability xtc_threshold"
).split()


def _read_config(params: Any, fallback_seed: int) -> Config:
    """Biases, penalties and bans are left out: vLLM has applied them to the row that we get."""
    extra = {
        key.removeprefix(_PREFIX): value
        for key, value in (params.extra_args or {}).items()
        if key.startswith(_PREFIX)
    }
    if unknown := extra.keys() - _EXTRA_SETTINGS:
        message = f"{_PREFIX}{min(unknown)} is unknown; after {_PREFIX} may come {', '.join(_EXTRA_SETTINGS)}"
        raise Error(message, "bad_parameter")
    request = {name: getattr(params, name) for name in ("temperature", "top_k", "top_p", "min_p")}
    request["seed"] = fallback_seed if params.seed is None else params.seed
    return Config.parse(request, "vllm", Config(**extra), limits={})


@dataclass
class _Sequence:
    sampler: Sampler
    output: list[int] = field(default_factory=list)
    has_prompt: bool = False

    def is_at(self, output_length: int, last_token: int) -> bool:
        at_length = self.has_prompt and len(self.output) == output_length
        return at_length and self.output[-1:] in ([], [last_token])

    def move_to(self, prompt: list[int], output: list[int]) -> None:
        """vLLM may force a token of its own, or resume a preempted request in a new slot."""
        if not self.has_prompt:
            self.sampler.prompt(prompt)
            self.has_prompt = True
        pairs = enumerate(zip(self.output, output, strict=False))
        shared = next((at for at, (a, b) in pairs if a != b), min(len(self.output), len(output)))
        self.sampler.rollback(len(self.output) - shared)
        for token in output[shared:]:
            self.sampler.accept(token)
        if self.sampler.draw_rule == "cumulative":  # The race counts the output by itself.
            self.sampler.seek(len(output))
        self.output = output


class LogitsProcessor(_internals.LogitsProcessor):  # type: ignore[misc, unused-ignore]
    """Draws each request's token, and leaves vLLM a row in which only that token is possible.

    It reads the request's temperature, top_k, top_p, min_p and seed. Stages that vLLM lacks go in
    `vllm_xargs`, or offline in `extra_args`, as in `{"tokendraw_dry_multiplier": 0.8}`.
    """

    def __init__(self, vllm_config: Any, req_states: Any) -> None:
        self._model_config = vllm_config.model_config
        self._slots = req_states
        self._sequences: dict[int, _Sequence] = {}
        # Every tensor-parallel rank draws, so all must give a request without a seed the same one.
        self._seeds = random.Random(self._model_config.seed)

    @classmethod
    def validate_params(cls, sampling_params: Any) -> None:
        try:
            # A stand-in for the vocabulary, which vLLM does not offer here.
            Sampler.from_config(_read_config(sampling_params, 0), Vocabulary(["\n"]))
        except Error as error:
            raise Error(f"tokendraw: {error}", error.code) from error

    def add_request(self, req_idx: int, sampling_params: Any) -> bool:
        self._sequences.pop(req_idx, None)
        try:
            config = _read_config(sampling_params, self._seeds.getrandbits(53))
            vocabulary = self._vocabulary if config.dry_multiplier else None
            self._sequences[req_idx] = _Sequence(Sampler.from_config(config, vocabulary))
        except Error as error:
            self._give_up(req_idx, error)
        return req_idx in self._sequences

    def apply(self, logits: torch.Tensor, ctx: Any) -> torch.Tensor:
        layout = (ctx.expanded_idx_mapping, ctx.expanded_local_pos, ctx.pos, ctx.input_ids)
        slots, offsets, positions, inputs = torch.stack([column.long() for column in layout]).tolist()
        rows = [
            row
            for row, slot in enumerate(slots)
            if offsets[row] == 0 and self._catch_up(slot, positions[row] + 1, inputs[row])
        ]
        drawn: dict[int, int] = {}
        # Under speculation a request has a row after each draft token. vLLM keeps the draft for as long
        # as it equals our draws, so the tokens are those that we would draw without it.
        while rows:
            tokens = self._draw(logits, {row: slots[row] for row in rows})
            drawn |= tokens
            rows = [
                row + 1
                for row, token in tokens.items()
                if row + 1 < len(slots) and offsets[row + 1] > 0 and inputs[row + 1] == token
            ]
        if drawn:
            where = torch.tensor([list(drawn), list(drawn.values())], device=logits.device)
            logits.index_fill_(0, where[0], -torch.inf)
            logits[where[0], where[1]] = 0
        return logits

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.from_tokenizer(_internals.cached_tokenizer_from_config(self._model_config))

    def _catch_up(self, slot: int, length: int, last_token: int) -> bool:
        """Brings a slot's sampler to a row. It gives False if that row is not ours to draw from."""
        sequence = self._sequences.get(slot)
        if sequence is None or length < _internals.prefill_length(self._slots, slot):
            return False
        prompt_length = _internals.prompt_length(self._slots, slot)
        if not sequence.is_at(length - prompt_length, last_token):
            tokens = _internals.fetch_tokens(self._slots, slot, length)
            try:
                sequence.move_to(tokens[:prompt_length], tokens[prompt_length:])
            except Error as error:
                self._give_up(slot, error)
        return slot in self._sequences

    def _draw(self, logits: torch.Tensor, slots: dict[int, int]) -> dict[int, int]:
        """From the slot of each row to its token."""
        samplers = [self._sequences[slot].sampler for slot in slots.values()]
        results: list[Any]
        try:
            results = sample_batch(samplers, logits, rows=list(slots))
        except BatchError as error:
            results = error.results
        tokens = {}
        for (row, slot), result in zip(slots.items(), results, strict=True):
            if isinstance(result, Error):
                logger.error("tokendraw leaves a token to vLLM's sampler: %s", result)
            else:
                self._sequences[slot].output.append(result)
                tokens[row] = result
        return tokens

    def _give_up(self, slot: int, error: Error) -> None:
        """A processor cannot fail one request: an exception would stop the whole engine."""
        self._sequences.pop(slot, None)
        logger.error("tokendraw leaves a request to vLLM's sampler: %s", error)
