"""Exact, fast token sampling: from a language model's logits to the next token and the reply.

    sampler = tokendraw.Sampler([tokendraw.Temperature(0.8), tokendraw.TopK(40)], seed=42)
    token = sampler.sample(row)  # a NumPy array or a torch tensor

A call that fails raises `Error`, and leaves its object as it was.
"""

from . import _core
from ._arrays import SparseLogits
from ._batch import sample_batch, sample_batch_with_logprobs, step_batch
from ._config import Config, server_limits
from ._errors import BatchError, Error
from ._grammar import Grammar
from ._matcher import Matcher
from ._options import (
    ArgumentStyle,
    ChatFormat,
    Dialect,
    GrammarLimits,
    JsonOptions,
    Phases,
    Reasoning,
    RequestLimits,
    SchemaLimits,
    ToolCallOptions,
)
from ._reply import Reply, Responder, chat_formats, detect_chat_format
from ._results import Capture, Delta, Logprobs, Message, StageEffect, ToolCall, ToolCallDelta
from ._sampler import Sampler
from ._stages import (
    AdaptiveP,
    AllowedTokens,
    BannedFirstTokens,
    BannedSequences,
    BannedTokens,
    Bitmask,
    Dry,
    DynamicTemperature,
    Epsilon,
    Eta,
    ForcedTokens,
    FrequencyPenalty,
    Greedy,
    Guidance,
    LogitBias,
    MinLength,
    MinP,
    Mirostat1,
    Mirostat2,
    NoRepeatNgram,
    PresencePenalty,
    RepairLogits,
    RepetitionPenalty,
    SequenceBias,
    Stage,
    StopBoost,
    Temperature,
    TokenHealing,
    TopH,
    TopK,
    TopNSigma,
    TopP,
    Typical,
    Xtc,
    dry_breakers,
)
from ._vocabulary import Vocabulary

__all__ = [
    "AdaptiveP",
    "AllowedTokens",
    "ArgumentStyle",
    "BannedFirstTokens",
    "BannedSequences",
    "BannedTokens",
    "BatchError",
    "Bitmask",
    "Capture",
    "ChatFormat",
    "Config",
    "Delta",
    "Dialect",
    "Dry",
    "DynamicTemperature",
    "Epsilon",
    "Error",
    "Eta",
    "ForcedTokens",
    "FrequencyPenalty",
    "Grammar",
    "GrammarLimits",
    "Greedy",
    "Guidance",
    "JsonOptions",
    "LogitBias",
    "Logprobs",
    "Matcher",
    "Message",
    "MinLength",
    "MinP",
    "Mirostat1",
    "Mirostat2",
    "NoRepeatNgram",
    "Phases",
    "PresencePenalty",
    "Reasoning",
    "RepairLogits",
    "RepetitionPenalty",
    "Reply",
    "RequestLimits",
    "Responder",
    "Sampler",
    "SchemaLimits",
    "SequenceBias",
    "SparseLogits",
    "Stage",
    "StageEffect",
    "StopBoost",
    "Temperature",
    "TokenHealing",
    "ToolCall",
    "ToolCallDelta",
    "ToolCallOptions",
    "TopH",
    "TopK",
    "TopNSigma",
    "TopP",
    "Typical",
    "Vocabulary",
    "Xtc",
    "chat_formats",
    "detect_chat_format",
    "dry_breakers",
    "kernels",
    "sample_batch",
    "sample_batch_with_logprobs",
    "server_limits",
    "step_batch",
]

__version__: str = _core.version
# The instruction set that was chosen for this CPU.
kernels: str = _core.kernels
