"""The two draw rules on real models: how often bfloat16 changes a token, and how many drafts stay."""

import argparse
import pathlib
import sys
from collections.abc import Iterator

import numpy
import torch
import transformers

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "stages"))
import numpy_stages  # noqa: E402
from replay import Replay  # noqa: E402

RULES = ["cumulative", "race"]
SETTINGS: dict[str, list[tuple]] = {
    "T = 1": [("temperature", 1.0)],
    "T = 0.8, top-k 40, top-p 0.95": [("temperature", 0.8), ("top_k", 40, False), ("top_p", 0.95, 1)],
}
PROMPTS = [
    "The ferry left an hour late, and by the time it reached the island",
    "Water boils at a lower temperature on a mountain because the air there",
    "My advice to anyone who wants to learn the piano late in life is",
    "The council met on Tuesday to discuss the old bridge, which has been",
]
DRAWS_A_ROW = 100


def load(name: str, dtype: torch.dtype = torch.float32) -> transformers.PreTrainedModel:
    return transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype).eval()


def prompt_ids(name: str, count: int) -> torch.Tensor:
    """`count` prompts of one length, so that a batch needs no padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return torch.tensor([tokenizer(PROMPTS[at % len(PROMPTS)]).input_ids[:12] for at in range(count)])


def decode(model: transformers.PreTrainedModel, inputs: list[torch.Tensor]) -> Iterator[numpy.ndarray]:
    """Yields the next rows for the newest of `inputs`, to which the caller appends."""
    cache = None
    while True:
        output = model(inputs[-1], past_key_values=cache, logits_to_keep=1)
        cache = output.past_key_values
        yield output.logits[:, -1].float().numpy()


def draws(replay: Replay, row: numpy.ndarray, first_position: int) -> numpy.ndarray:
    replay.send("seek", first_position)
    replay.load("f32", row)
    return replay.draw(DRAWS_A_ROW)


def check_drift(replay: Replay, name: str, texts: int, length: int) -> bool:
    """Both precisions read the text that float32 writes. Until bfloat16 first draws another token,
    that is its own text too, so that step is the length of their common start."""
    runs = [(setting, rule, seed) for setting in SETTINGS for rule in RULES for seed in range(texts)]
    inputs = [prompt_ids(name, texts).repeat(len(runs) // texts, 1)]
    steps = [decode(load(name, dtype), inputs) for dtype in (torch.float32, torch.bfloat16)]
    distance, changed = numpy.zeros((2, len(runs)))
    common = numpy.full(len(runs), length)
    for step, both in zip(range(length), zip(*steps, strict=True), strict=False):
        tokens = []
        for run, ((setting, rule, seed), *rows) in enumerate(zip(runs, *both, strict=True)):
            replay.start(SETTINGS[setting], [], seed)
            replay.send(rule)
            exact, drifted = (draws(replay, row, step * DRAWS_A_ROW) for row in rows)
            p, q = (numpy_stages.Pipeline(SETTINGS[setting], []).probabilities(row) for row in rows)
            distance[run] += abs(p - q).sum() / 2 / length
            changed[run] += (exact != drifted).mean() / length
            if exact[0] != drifted[0]:
                common[run] = min(common[run], step)
            tokens.append([int(exact[0])])
        inputs.append(torch.tensor(tokens))

    print(f"{name}, float32 against bfloat16; {texts} texts of {length} tokens a line")
    print("| Settings | Rule | Total variation | Changed draws | Ratio | Common start | Same text |")
    passed = True
    for first in range(0, len(runs), texts):
        setting, rule, _ = runs[first]
        least, share, start = (figure[first : first + texts] for figure in (distance, changed, common))
        ratio = share.mean() / least.mean()
        print(
            f"| {setting} | {rule} | {least.mean():.2%} | {share.mean():.2%} | {ratio:.2f} "
            f"| {start.mean():.1f} | {(start == length).sum()} |"
        )
        passed &= rule != "race" or ratio <= 1.5
    return passed


def verify(target: Replay, acceptance: str, draft: list[int]) -> tuple[int, list[int]]:
    target.send(acceptance, *draft)
    accepted, count = target.receive(2, numpy.int32)
    return int(accepted), target.receive(int(count), numpy.int32).tolist()


def send_rows(replay: Replay, command: str, rows: numpy.ndarray) -> None:
    replay.send(command, *rows.shape, data=rows.tobytes())


class Speculation:
    """distilgpt2 drafts for gpt2, at temperature 1."""

    def __init__(self, program: str) -> None:
        self.small, self.large = load("distilbert/distilgpt2"), load("openai-community/gpt2")
        self.drafter, self.target = Replay(program), Replay(program)

    @staticmethod
    def rows(model: transformers.PreTrainedModel, tokens: list[int], count: int = 1) -> numpy.ndarray:
        return model(torch.tensor([tokens]), logits_to_keep=count).logits[0].numpy()

    def start(self, seed: int, rule: str = "race", draft_stream: int = 0) -> None:
        for replay, stream in ((self.drafter, draft_stream), (self.target, 0)):
            replay.start([], [], seed, stream)
            replay.send(rule)

    @staticmethod
    def sample(replay: Replay, row: numpy.ndarray) -> int:
        replay.load("f32", row)
        token = int(replay.draw(1)[0])
        replay.send("accept", token)
        return token

    def plain_text(self, prompt: list[int], seed: int, length: int) -> list[int]:
        self.start(seed)
        text = list(prompt)
        while len(text) < len(prompt) + length:
            text.append(self.sample(self.target, self.rows(self.large, text)[0]))
        return text

    def drafted_text(self, prompt: list[int], seed: int, length: int) -> list[int]:
        self.start(seed)
        text = list(prompt)
        while len(text) < len(prompt) + length:
            draft: list[int] = []
            for _ in range(3):
                draft.append(self.sample(self.drafter, self.rows(self.small, text + draft)[0]))
            send_rows(self.target, "rows", self.rows(self.large, text + draft, len(draft) + 1))
            _, tokens = verify(self.target, "matching", draft)
            self.drafter.send("rollback", len(draft))
            for token in tokens:
                self.drafter.send("accept", token)
            text += tokens
        return text[: len(prompt) + length]

    def kept_shares(self, text: list[int], length: int, seeds: range) -> dict[tuple[str, str], float]:
        """The share of one-token drafts that stay, over the text's last positions."""
        kept = {(rule, acceptance): 0 for rule in RULES for acceptance in ("rejection", "matching")}
        rows = (self.rows(model, text, length) for model in (self.small, self.large))
        for position, (small, large) in enumerate(zip(*rows, strict=True)):
            self.drafter.load("f32", small)
            send_rows(self.target, "rows", numpy.stack([large, large]))
            send_rows(self.target, "proposals", numpy_stages.softmax(small.astype(float))[None])
            for rule, acceptance in kept:
                for seed in seeds:
                    self.start(seed * length + position, rule, draft_stream=int(rule == "cumulative"))
                    kept[rule, acceptance] += verify(self.target, acceptance, [self.drafter.draw(1)[0]])[0]
        return {way: count / (length * len(seeds)) for way, count in kept.items()}


def check_speculation(program: str, texts: int, length: int) -> bool:
    speculation = Speculation(program)
    same = 0
    shares = []
    for seed, prompt in enumerate(prompt_ids("openai-community/gpt2", texts).tolist()):
        text = speculation.plain_text(prompt, seed, length)
        same += speculation.drafted_text(prompt, seed, length) == text
        shares.append(speculation.kept_shares(text, length, range(100 * seed, 100 * seed + DRAWS_A_ROW)))
    mean = {way: numpy.mean([share[way] for share in shares]) for way in shares[0]}
    print(f"distilgpt2 drafts for gpt2: {same} of {texts} texts of {length} tokens equal plain sampling's")
    for (rule, acceptance), share in mean.items():
        print(f"| {rule} | {acceptance} | {share:.1%} |")
    return same == texts and mean["race", "matching"] >= 0.9 * mean["race", "rejection"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", help="the replay program")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="for the drift")
    parser.add_argument("--texts", type=int, default=4, help="for each rule and setting")
    parser.add_argument("--length", type=int, default=24, help="of a text, in tokens")
    parser.add_argument("--only", choices=["drift", "speculation"])
    args = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    passed = True
    with torch.inference_mode():
        if args.only != "speculation":
            passed &= check_drift(Replay(args.replay), args.model, args.texts, args.length)
        if args.only != "drift":
            passed &= check_speculation(args.replay, args.texts, args.length)
    sys.exit(0 if passed else "the race missed a bound")


if __name__ == "__main__":
    main()
