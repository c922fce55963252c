"""Every name that we take from vLLM or replace in it. Most are private, so the version is pinned."""

import functools
from collections.abc import Callable
from importlib import metadata
from typing import TYPE_CHECKING, Any

from .._errors import Error

if TYPE_CHECKING:
    from ._backend import Backend

_TESTED_VERSION = "0.35.0"

# Before the imports, which another version would fail with no word of the cause.
if (_version := metadata.version("vllm")).partition("+")[0] != _TESTED_VERSION:
    raise Error(
        f"tokendraw is tested with vLLM {_TESTED_VERSION} only, and this is vLLM {_version}. Install "
        f"vllm=={_TESTED_VERSION}, or start it without TOKENDRAW_VLLM=1 and tokendraw's logits processor",
        "unsupported",
    )

# ruff: noqa: E402
from vllm.exceptions import VLLMValidationError
from vllm.logger import init_logger
from vllm.sampling_params import SamplingParams
from vllm.tokenizers import cached_tokenizer_from_config
from vllm.v1.structured_output import StructuredOutputManager
from vllm.v1.structured_output.backend_types import StructuredOutputGrammar
from vllm.v1.worker.gpu.sample.logits_processor.interface import LogitsProcessor

__all__ = ["LogitsProcessor", "SamplingParams", "StructuredOutputGrammar", "cached_tokenizer_from_config"]

_NAME = "tokendraw"

# vLLM shows only the loggers under its own name.
logger = init_logger(f"vllm.{_NAME}")


def replace_backend(make_backend: Callable[[Any, Any], "Backend"]) -> None:
    """vLLM has no registry of backends, so this takes over three of its methods."""
    check_for_vllm = SamplingParams._validate_structured_outputs
    if check_for_vllm.__module__ == __name__:
        return
    # The front end has nowhere to keep a backend, and vLLM's configs cannot be hashed.
    backends: dict[int, Backend] = {}

    def validate(params: Any, model_config: Any, options: Any, tokenizer: Any) -> None:
        if options is None or params.structured_outputs is None:
            return
        if tokenizer is None or model_config.is_diffusion:
            check_for_vllm(params, model_config, options, tokenizer)  # It refuses both.
        try:
            backend = backends.get(id(options))
            if backend is None:
                backend = make_backend(options, tokenizer)
                backends.clear()
                backends[id(options)] = backend  # It keeps `options`, so no other object gets that id.
            backend.check(params)
        except Error as error:
            raise VLLMValidationError(f"tokendraw: {error}") from error
        params.structured_outputs._backend = _NAME

    def get_backend(manager: Any, name: str) -> "_EngineBackend":
        if _NAME not in manager.backends:
            manager.backends[_NAME] = _EngineBackend(manager, make_backend)
        backend: _EngineBackend = manager.backends[_NAME]
        return backend

    SamplingParams._validate_structured_outputs = validate
    StructuredOutputManager._get_backend = get_backend
    # vLLM's own `compile_grammar` is not told the request's length limit.
    StructuredOutputManager._create_grammar = staticmethod(lambda request, backend: backend.start(request))
    logger.info("tokendraw is the structured-output backend")


class _EngineBackend:
    """The backend of the engine core. It is made on a compiling thread, so that no step waits for it."""

    def __init__(self, manager: Any, make_backend: Callable[[Any, Any], "Backend"]) -> None:
        options = manager.vllm_config.structured_outputs_config
        self._backend = functools.cache(functools.partial(make_backend, options, manager.tokenizer))
        self._model_config = manager.vllm_config.model_config

    def start(self, request: Any) -> Any:
        max_tokens = min(request.max_tokens, self._model_config.max_model_len - request.num_prompt_tokens)
        output = request.output_token_ids  # A live view; to hold the request would make a cycle.
        return self._backend().start(request.sampling_params, max_tokens, output)

    def destroy(self) -> None:
        self._backend.cache_clear()


def prompt_length(slots: Any, slot: int) -> int:
    """Of the request in a slot of the model runner."""
    return int(slots.prompt_len.np[slot])


def prefill_length(slots: Any, slot: int) -> int:
    """The prompt, and what a preempted request had already written."""
    return int(slots.prefill_len.np[slot])


def fetch_tokens(slots: Any, slot: int, count: int) -> list[int]:
    """The first tokens of a slot's prompt and output, from the device."""
    tokens: list[int] = slots.all_token_ids.gpu[slot, :count].tolist()
    return tokens
