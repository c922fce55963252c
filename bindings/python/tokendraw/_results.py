"""What samplers, matchers and replies give back. The extension module fills these in by position."""

from dataclasses import dataclass

from ._options import StopReason


@dataclass(frozen=True, slots=True)
class Logprobs:
    """A drawn token, its logprob in nats, and its rank, which is 1 for the likeliest token.

    `alternatives` maps the likeliest tokens to their logprobs, best first.
    """

    token: int
    logprob: float
    rank: int
    alternatives: dict[int, float]


@dataclass(frozen=True, slots=True)
class StageEffect:
    """What one stage left of a row: `kept` maps tokens to their probabilities after it.

    `mass` is what those tokens held just before the stage, and `raw_mass` what the model gave them.
    """

    stage: str
    kept: dict[int, float]
    mass: float
    raw_mass: float
    entropy: float


@dataclass(frozen=True, slots=True)
class Capture:
    """The text that a named part of a grammar has taken. While it is open, the text may grow."""

    name: str
    text: str
    is_closed: bool


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the model has made, or begun. `arguments` is JSON text."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class ToolCallDelta:
    """More of the call `Message.tool_calls[index]`. Only its first piece has the id and the name."""

    index: int
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Delta:
    """What one token adds to a message. Text that may yet prove to be a marker comes later."""

    token: int
    position: int
    content: str
    reasoning: str
    tool_calls: list[ToolCallDelta]
    logprobs: Logprobs | None
    finish_reason: StopReason | None


@dataclass(frozen=True, slots=True)
class Message:
    """All that a reply has said so far, without the markers of its chat format."""

    content: str
    reasoning: str
    tool_calls: list[ToolCall]
    tokens: list[int]
    logprobs: list[Logprobs | None]
