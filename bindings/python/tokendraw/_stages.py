"""The built-in stages. Each is a frozen value, and refuses a bad parameter when it is made."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from . import _core
from ._options import Encode
from ._values import frozen
from ._vocabulary import Vocabulary


@dataclass(frozen=True)
class Stage:
    """One step between the logits and the draw. Any number of samplers may take the same stage."""

    def __post_init__(self) -> None:
        parameters = {field.name: _kept(getattr(self, field.name)) for field in fields(self)}
        kind = next(base for base in type(self).__mro__ if base.__module__ == __name__)
        vars(self).update(parameters, _native=_core.make_stage(kind.__name__, parameters))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, parameters: dict[str, Any]) -> None:
        vars(self).update(parameters)
        self.__post_init__()


def _kept(value: object) -> object:
    return frozen(value.items() if isinstance(value, Mapping) else value)


@dataclass(frozen=True)
class Temperature(Stage):
    """Divides the logits by a temperature. 0 is greedy."""

    temperature: float


@dataclass(frozen=True)
class Greedy(Stage):
    """Keeps the top-ranked token."""


@dataclass(frozen=True)
class DynamicTemperature(Stage):
    """From `middle - range` where the model is sure, to `middle + range` where it has no idea."""

    middle: float
    range: float
    exponent: float = 1.0


@dataclass(frozen=True)
class TopK(Stage):
    """Keeps the k top-ranked tokens. Ties go to the lower id, unless `keep_ties` keeps them all."""

    k: int
    _: KW_ONLY
    keep_ties: bool = False


@dataclass(frozen=True)
class _ShareCut(Stage):
    p: float
    _: KW_ONLY
    min_keep: int = 1
    keep_ties: bool = False


@dataclass(frozen=True)
class TopP(_ShareCut):
    """Keeps the smallest top-ranked set that holds a share p of the mass. 1 keeps all."""


@dataclass(frozen=True)
class MinP(_ShareCut):
    """Keeps the tokens that are at least p times as likely as the top one. 0 keeps all."""


@dataclass(frozen=True)
class Typical(_ShareCut):
    """Keeps a share p of the mass, taking first the tokens whose surprise is nearest to the entropy."""


@dataclass(frozen=True)
class TopH(_ShareCut):
    """Of the 100 top-ranked tokens, keeps the first that hold at most a share p of their entropy."""


@dataclass(frozen=True)
class Epsilon(_ShareCut):
    """Keeps the tokens of probability p or more; if there is none, the top one and its ties."""

    _: KW_ONLY
    keep_ties: bool = True


@dataclass(frozen=True)
class Eta(_ShareCut):
    """As `Epsilon`, with the floor min(p, sqrt(p) * exp(-entropy))."""

    _: KW_ONLY
    keep_ties: bool = True


@dataclass(frozen=True)
class TopNSigma(Stage):
    """Keeps the logits within n standard deviations of the highest."""

    n: float
    _: KW_ONLY
    min_keep: int = 1
    keep_ties: bool = False


@dataclass(frozen=True)
class Xtc(Stage):
    """With the given probability, removes all but the least likely of the tokens at the threshold or over."""

    probability: float
    threshold: float = 0.1
    seed: int = 0
    min_keep: int = 1


@dataclass(frozen=True)
class Mirostat1(Stage):
    """Picks the top-k that should give a surprise of `tau` bits a token. It belongs last."""

    tau: float
    eta: float = 0.1


@dataclass(frozen=True)
class Mirostat2(Stage):
    """Cuts by surprise, and steers the drawn tokens' mean surprise to `tau` bits. It belongs last."""

    tau: float
    eta: float = 0.1


@dataclass(frozen=True)
class AdaptiveP(Stage):
    """Favours tokens whose probability is near a target. It belongs last, after a cut."""

    target: float
    decay: float = 0.9


@dataclass(frozen=True)
class _Penalty(Stage):
    strength: float
    window: int | None = None
    _: KW_ONLY
    include_prompt: bool = False


@dataclass(frozen=True)
class RepetitionPenalty(_Penalty):
    """For each token in the window, divides a positive logit by the strength and multiplies any other."""

    _: KW_ONLY
    include_prompt: bool = True


@dataclass(frozen=True)
class FrequencyPenalty(_Penalty):
    """Takes the strength off a token's logit for each time that it occurs in the window."""


@dataclass(frozen=True)
class PresencePenalty(_Penalty):
    """Takes the strength off the logit of each token in the window, once."""


@dataclass(frozen=True)
class Dry(Stage):
    """A token that would extend a repeat of n tokens loses multiplier * base ** (n - allowed_length).

    No repeat reaches back over one of `breakers`, which `dry_breakers` finds.
    """

    multiplier: float = 0.8
    base: float = 1.75
    allowed_length: int = 2
    window: int | None = None
    breakers: Iterable[Iterable[int]] = ()


def dry_breakers(
    vocabulary: Vocabulary, texts: Iterable[str] = ("\n", ":", '"', "*"), encode: Encode | None = None
) -> list[list[int]]:
    """The breakers of `Dry`: each token that holds one of the texts, or begins one that others end."""
    return _core.dry_breakers(vocabulary, texts, encode)


@dataclass(frozen=True)
class LogitBias(Stage):
    """Adds to the logits of some tokens. -inf bans a token."""

    biases: Mapping[int, float] | Iterable[tuple[int, float]]


@dataclass(frozen=True)
class SequenceBias(Stage):
    """Adds a bias to each token that would complete a sequence. -inf bans it."""

    biases: Mapping[tuple[int, ...], float] | Iterable[tuple[Iterable[int], float]]
    _: KW_ONLY
    include_prompt: bool = True


@dataclass(frozen=True)
class StopBoost(Stage):
    """Past `start` tokens of output, raises each stop id by abs(logit) * (factor ** tokens_past - 1)."""

    start: int
    factor: float
    stop_ids: Iterable[int]


@dataclass(frozen=True)
class Guidance(Stage):
    """Classifier-free guidance, by the unconditional row that each step is given. It belongs first."""

    scale: float


@dataclass(frozen=True)
class Bitmask(Stage):
    """Shows a step's `mask` in `describe`. The mask is applied with or without this stage."""


@dataclass(frozen=True)
class AllowedTokens(Stage):
    """Masks every token but these."""

    ids: Iterable[int]


@dataclass(frozen=True)
class BannedTokens(Stage):
    """Masks these tokens."""

    ids: Iterable[int]


@dataclass(frozen=True)
class BannedFirstTokens(Stage):
    """Masks these tokens as the first of the output."""

    ids: Iterable[int]


@dataclass(frozen=True)
class BannedSequences(Stage):
    """Masks each token that would complete one of these sequences."""

    sequences: Iterable[Iterable[int]]
    _: KW_ONLY
    include_prompt: bool = True


@dataclass(frozen=True)
class NoRepeatNgram(Stage):
    """Masks each token that would repeat a run of n tokens from the window, the prompt included."""

    n: int
    window: int | None = None


@dataclass(frozen=True)
class MinLength(Stage):
    """Masks the stop ids until there are `length` tokens, unless nothing else is allowed."""

    length: int
    stop_ids: Iterable[int]
    _: KW_ONLY
    include_prompt: bool = False


@dataclass(frozen=True)
class ForcedTokens(Stage):
    """When there are exactly `length` tokens, allows only these, each as likely as the others."""

    length: int
    ids: Iterable[int]
    _: KW_ONLY
    include_prompt: bool = False


@dataclass(frozen=True)
class TokenHealing(Stage):
    """Makes the first tokens spell bytes that were taken off the prompt's end."""

    vocabulary: Vocabulary
    healed_bytes: bytes | str


@dataclass(frozen=True)
class RepairLogits(Stage):
    """Reads NaN as 0 and +inf as the largest float, where they would be errors."""
