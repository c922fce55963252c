"""Makes a Transformers model's `generate` sample through tokendraw.

tokendraw.transformers.attach(model, tokenizer)
output = model.generate(**inputs, max_new_tokens=100, seed=42, json_schema=City)
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
import transformers

from ._batch import step_batch
from ._config import Config
from ._errors import Error
from ._options import ChatFormat
from ._reply import Reply, Responder, detect_chat_format
from ._vocabulary import Vocabulary

__all__ = ["attach", "detach"]

# The arguments that `generate` gains, beside `tokendraw`. They are read as in a request to OpenAI's API.
_REQUEST = ("seed", "json_schema", "regex", "grammar", "tools", "tool_choice", "parallel_tool_calls")

# Transformers makes these from the generation config, from which we make our own stages.
_REPLACED = frozenset(
    "EpsilonLogitsWarper EtaLogitsWarper ExponentialDecayLengthPenalty ForcedBOSTokenLogitsProcessor "
    "ForcedEOSTokenLogitsProcessor InfNanRemoveLogitsProcessor LogitNormalization MinLengthLogitsProcessor "
    "MinNewTokensLengthLogitsProcessor MinPLogitsWarper NoBadWordsLogitsProcessor "
    "NoRepeatNGramLogitsProcessor RepetitionPenaltyLogitsProcessor SequenceBiasLogitsProcessor "
    "SuppressTokensAtBeginLogitsProcessor SuppressTokensLogitsProcessor TemperatureLogitsWarper "
    "TopHLogitsWarper TopKLogitsWarper TopPLogitsWarper TypicalLogitsWarper".split()
)

# Settings that stay with Transformers.
_KEPT = frozenset(
    "compile_config guidance_scale max_time num_return_sequences output_logits stop_strings".split()
)

# For a model whose template follows no known format.
_PLAIN_CALLS: ChatFormat = {
    "name": "plain_json",
    "call_heads": ['{$_"name":$_"$name",$_"arguments":$_'],
    "call_tails": ["$_}"],
    "text": "never",
}

_SPECULATION = "assisted generation runs a loop of its own"
_REFUSED = {
    "assistant_early_exit": _SPECULATION,
    "assistant_model": _SPECULATION,
    "prompt_lookup_num_tokens": _SPECULATION,
    "use_mtp": _SPECULATION,
    "custom_generate": "it runs a loop of its own",
    "output_scores": 'ask for output_logits, or for tokendraw={"logprobs": True}',
    "token_healing": "it changes the prompt, which a constraint would not see",
    "watermarking_config": "it would have to come between the cuts and the draw",
}


def attach(model: Any, tokenizer: Any) -> None:
    """From now on, `model.generate` samples through tokendraw, by the generation config as before.

    It gains the arguments `seed`, `json_schema` (text, a dict or a Pydantic model), `regex`, `grammar`
    (GBNF), `tools`, `tool_choice`, `parallel_tool_calls`, and `tokendraw`, a dict of native settings.
    Under `return_dict_in_generate`, the output's `replies` has the `Reply` of each sequence.
    """
    # The generation config says which tokens end a text, and it may differ from call to call.
    vocabulary = Vocabulary.from_tokenizer(tokenizer, stop_ids=())
    responder = Responder(vocabulary, encode=functools.partial(_encode, tokenizer), formats=[_PLAIN_CALLS])
    detach(model)
    model.generate = _Generate(model, tokenizer, responder)


def detach(model: Any) -> None:
    """Gives the model its own `generate` back. It does nothing to a model that is not attached."""
    attached = vars(model).get("generate")
    if isinstance(attached, _Generate):
        del model.generate
        if attached.shadowed is not None:
            model.generate = attached.shadowed


def _encode(tokenizer: Any, text: str) -> list[int]:
    tokens: list[int] = getattr(tokenizer, "tokenizer", tokenizer).encode(text, add_special_tokens=False)
    return tokens


class _Generate:
    """Stands in for `model.generate`. Transformers still prepares the inputs and runs the model."""

    def __init__(self, model: Any, tokenizer: Any, responder: Responder) -> None:
        self.shadowed: Callable[..., Any] | None = vars(model).get("generate")
        self._model = model
        self._tokenizer = tokenizer
        self._responder = responder

    def __call__(self, inputs: Any = None, generation_config: Any = None, **arguments: Any) -> Any:
        def setting(name: str) -> Any:
            configs = (generation_config, self._model.generation_config)
            values = (getattr(config, name, None) for config in configs)
            return arguments.get(name, next((value for value in values if value is not None), None))

        _refuse_other_loops(setting)
        request = {name: value for name in _REQUEST if (value := arguments.pop(name, None)) is not None}
        native = arguments.pop("tokendraw", None) or {}
        own_processors = arguments.get("logits_processor") or ()
        # Transformers keeps these three from a custom loop, so they go around it.
        passed_on = {name: arguments[name] for name in ("streamer", "synced_gpus") if name in arguments}
        if stop_strings := setting("stop_strings"):
            criterion = transformers.StopStringCriteria(self._tokenizer, stop_strings)
            criteria = [criterion, *(arguments.get("stopping_criteria") or ())]
            arguments |= {"stop_strings": None, "stopping_criteria": criteria}

        def loop(
            model: Any,
            input_ids: torch.Tensor,
            logits_processor: Any,
            stopping_criteria: Any,
            generation_config: Any,
            **model_kwargs: Any,
        ) -> Any:
            config = self._config(generation_config, input_ids.shape[1], native, request)
            mask = None if model.config.is_encoder_decoder else model_kwargs.get("attention_mask")
            replies = self._start(config, _prompts(input_ids, mask))
            batch = _Batch(stopping_criteria, replies, generation_config._pad_token_tensor)
            kept = [p for p in logits_processor if type(p).__name__ not in _REPLACED or p in own_processors]
            processors = transformers.LogitsProcessorList([*kept, batch.draw])
            generation_config.do_sample = False  # `generate` made this copy. It now takes our one token.
            output = model._sample(
                input_ids, processors, batch, generation_config, **passed_on, **model_kwargs
            )
            _warn(replies)
            if generation_config.return_dict_in_generate:
                output.replies = replies
            return output

        first = () if inputs is None else (inputs,)  # Models differ in its name.
        generate = self.shadowed or functools.partial(type(self._model).generate, self._model)
        return generate(*first, generation_config=generation_config, custom_generate=loop, **arguments)

    def _config(self, generation: Any, width: int, native: dict[str, Any], request: dict[str, Any]) -> Config:
        """The request, over the native settings, over the generation config."""
        settings = {
            name: value
            for name, value in generation.to_dict().items()
            if name not in _KEPT and name[0] != "_"
        }
        if isinstance(generation.sequence_bias, dict):
            settings["sequence_bias"] = list(generation.sequence_bias.items())
        # Transformers counts padding in both lengths, and our prompts have none.
        settings["max_new_tokens"] = generation.max_length - width
        settings["min_new_tokens"] = max((generation.min_length or 0) - width, 0)
        config = Config.parse(settings, "transformers")

        defaults: dict[str, Any] = {"keep_ties": config.keep_ties}
        if "seed" not in request and "seed" not in native and not config.greedy:
            defaults["seed"] = int(torch.randint(2**53, ()))  # So that `transformers.set_seed` holds.
        if "tools" in request:
            request = request | {"tools": [_described(tool) for tool in request["tools"]]}
            defaults["chat_format"] = self._chat_format()
        return Config.parse(request, "openai", Config.parse(defaults | native, "native", config))

    def _chat_format(self) -> str:
        tokenizer = getattr(self._tokenizer, "tokenizer", self._tokenizer)
        template = getattr(self._tokenizer, "chat_template", None) or tokenizer.chat_template
        if isinstance(template, dict):
            template = template.get("tool_use") or template.get("default")
        return detect_chat_format(template or "") or _PLAIN_CALLS["name"]

    def _start(self, config: Config, prompts: list[list[int]]) -> list[Reply]:
        replies = (self._responder.start(config, prompt) for prompt in prompts)
        return [reply.fork(reply.stream + row) for row, reply in enumerate(replies)]


class _Batch(transformers.StoppingCriteriaList):  # type: ignore[misc, unused-ignore]
    """The replies of one call. As the list of stopping criteria, it learns of each sequence's end."""

    def __init__(self, criteria: Any, replies: list[Reply], pad_id: torch.Tensor | None) -> None:
        super().__init__(criteria)
        self._replies = replies
        self._pad_id = 0 if pad_id is None else int(pad_id)
        self._rows = [row for row, reply in enumerate(replies) if not reply.finish_reason()]

    def draw(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """Gives rows in which only the drawn token is possible."""
        tokens = [self._pad_id] * len(self._replies)
        deltas = step_batch([self._replies[row] for row in self._rows], scores, rows=self._rows)
        for row, delta in zip(self._rows, deltas, strict=True):
            tokens[row] = delta.token
        drawn = torch.tensor(tokens, device=scores.device)
        return torch.full_like(scores, -torch.inf).scatter_(1, drawn[:, None], 0)

    def __call__(self, input_ids: torch.Tensor, scores: Any, **kwargs: Any) -> torch.Tensor:
        stopped = super().__call__(input_ids, scores, **kwargs).tolist()
        self._rows = [row for row in self._rows if not (stopped[row] or self._replies[row].finish_reason())]
        is_done = torch.ones(len(self._replies), dtype=torch.bool)
        is_done[self._rows] = False
        return is_done.to(input_ids.device)


def _refuse_other_loops(setting: Callable[[str], Any]) -> None:
    refused = {name: reason for name, reason in _REFUSED.items() if setting(name) not in (None, False)}
    if setting("num_beams") not in (None, 1):
        refused["num_beams"] = "beam search runs a loop of its own"
    if setting("cache_implementation") == "paged":
        refused['cache_implementation="paged"'] = "continuous batching runs a loop of its own"
    for name, reason in refused.items():
        message = f"tokendraw cannot honour {name}: {reason}. detach(model) gives Transformers' own generate"
        raise Error(message, "unsupported")


def _prompts(input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> list[list[int]]:
    """Without their padding. The mask is the wider where embeddings or a cache come before the ids."""
    if attention_mask is None:
        return [ids.tolist() for ids in input_ids.cpu()]
    masks = attention_mask[:, attention_mask.shape[1] - input_ids.shape[1] :].bool().cpu()
    return [ids[mask].tolist() for ids, mask in zip(input_ids.cpu(), masks, strict=True)]


def _described(tool: Any) -> Any:
    """A chat template also takes a function with type hints and a docstring."""
    return transformers.utils.get_json_schema(tool) if callable(tool) else tool


def _warn(replies: list[Reply]) -> None:
    for note in dict.fromkeys(note for reply in replies for note in reply.notes):
        warnings.warn(f"tokendraw: {note}", stacklevel=2)
