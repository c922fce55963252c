"""Holds EBNF and structural tags against XGrammar, and Lark against llguidance.

Each generated grammar is tried on texts that the peer's masks lead to, on small changes of those,
and on texts that our masks lead to. The generators avoid the known differences, which are listed in
docs/notations.md and are checked here one by one.
"""

import argparse
import json
import random
import subprocess

import llguidance
import xgrammar

STOP = 256
ALPHABET = 'abxy01 <>/=!;.,()[]{}":é'
SCHEMAS = [
    {"type": "boolean"},
    {"enum": ["a", "ab"]},
    {"type": "array", "items": {"type": "boolean"}, "maxItems": 2},
    {
        "type": "object",
        "properties": {"a": {"type": "null"}},
        "required": ["a"],
        "additionalProperties": False,
    },
]
COMPACT = {"x-guidance": {"whitespace_flexible": False}}


class Xgrammar:
    name = "XGrammar"

    def __init__(self, kind):
        info = xgrammar.TokenizerInfo([bytes([b]) for b in range(256)] + [b""], stop_token_ids=[STOP])
        compiler = xgrammar.GrammarCompiler(info, max_threads=1)
        self.compile = compiler.compile_grammar if kind == "ebnf" else compiler.compile_structural_tag

    def load(self, source):
        self.matcher = xgrammar.GrammarMatcher(self.compile(source))
        self.reset = self.matcher.reset
        self.accept = self.matcher.accept_token


class Bytes:
    tokens = (*(bytes([b]) for b in range(256)), b"\xff<stop>")
    eos_token_id = STOP
    bos_token_id = None
    special_token_ids = (STOP,)

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


class Llguidance:
    name = "llguidance"

    def __init__(self, _kind):
        self.tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))

    def load(self, source):
        self.fresh = llguidance.LLMatcher(
            self.tokenizer, llguidance.LLMatcher.grammar_from_lark(source), log_level=0
        )
        assert not self.fresh.is_error(), (source, self.fresh.get_error())

    def reset(self):
        self.matcher = self.fresh.deep_copy()

    def accept(self, token):
        if token == STOP:
            return self.matcher.is_accepting()
        is_legal = not self.matcher.is_stopped() and self.matcher.compute_logit_bias()[token]
        return bool(is_legal) and self.matcher.consume_token(token)


def takes(peer, text):
    peer.reset()
    return all(map(peer.accept, [*text.encode(), STOP]))


def walk(peer, dice):
    """A text along the peer's masks. It ends where the peer lets it, or is cut off."""
    peer.reset()
    text = ""
    while len(text) < 40:
        if dice.random() < 0.15 and peer.accept(STOP):
            break
        letters = dice.sample(ALPHABET + "truefalsn", len(ALPHABET) + 9)
        letter = next((letter for letter in letters if peer.accept(letter.encode()[0])), None)
        if letter is None:
            break
        text += letter
        if not all(map(peer.accept, letter.encode()[1:])):
            break
    return text


def changed(text, dice):
    at = dice.randrange(len(text) + 1)
    piece = dice.choice(["", dice.choice(ALPHABET), "<a", "</a>", text[: dice.randrange(6)]])
    return text[:at] + piece + text[at + dice.randrange(2) :]


def random_ebnf(dice):
    def item(depth, rule):
        roll = dice.random()
        if roll < 0.3 and depth > 0:
            atom = f"({choices(depth - 1, rule)})"
        elif roll < 0.5 and rule < 2:
            atom = f"r{dice.randrange(rule + 1, 3)}"
        elif roll < 0.58:
            atom = f'("(" r{max(rule, 1)}? ")")'
        elif roll < 0.64 and rule < 2:
            loops = dice.choice(["true", "false"])
            atom = f'TagDispatch(("<a", r2), ("!", r2), loop_after_dispatch={loops}, excludes=(";",))'
        else:
            atoms = [
                '"a"',
                '"ab"',
                '"\\xe9"',
                "[0-1]",
                "[^ab]",
                "[x\\.]",
                '""',
                'Regex("x+y?")',
                'Substring("a", "b1")',
            ]
            atom = dice.choice(atoms)
        return atom + dice.choice(["", "", "", "*", "+", "?", "{2}", "{1,2}"])

    def choices(depth, rule):
        ways = (
            " ".join(item(depth, rule) for _ in range(dice.randint(1, 3))) for _ in range(dice.randint(1, 2))
        )
        return dice.choice([" | ", "\n  | "]).join(ways)

    heads = ["root", dice.choice(["r1", "r1[capture]"]), dice.choice(["r2", 'r2[capture="c"]'])]
    return "".join(f"{head} ::= {choices(1, rule)}\n" for rule, head in enumerate(heads))


def random_format(dice, depth):
    def tag(begin):
        end = dice.choice(["</a>", "!", ["!", ";;"]])
        return {"type": "tag", "begin": begin, "content": random_format(dice, depth - 1), "end": end}

    def flags():
        return {"at_least_one": dice.random() < 0.3, "stop_after_first": dice.random() < 0.3}

    leaves = [
        lambda: {"type": "const_string", "value": dice.choice(["a", "ab", "é,"])},
        lambda: {"type": "json_schema", "json_schema": dice.choice(SCHEMAS), "max_whitespace_cnt": 1},
        lambda: {"type": "any_text", "excludes": dice.choice([[], ["x"], ["ab", "y."]])},
        lambda: {"type": "regex", "pattern": dice.choice(["[01]+", "x?y", "(a|b){1,2}"])},
        lambda: {"type": "grammar", "grammar": 'root ::= "(" root? ")"'},
    ]
    others = [
        lambda: {
            "type": dice.choice(["sequence", "or"]),
            "elements": [random_format(dice, depth - 1) for _ in "ab"],
        },
        lambda: {
            "type": dice.choice(["optional", "star", "plus"]),
            "content": random_format(dice, depth - 1),
        },
        lambda: {
            "type": "repeat",
            "min": 1,
            "max": dice.choice([2, -1]),
            "content": random_format(dice, depth - 1),
        },
        lambda: tag("<a>"),
        lambda: {
            "type": "triggered_tags",
            "triggers": ["<a", "="],
            "tags": [*map(tag, ["<a>", "<ab", "="])],
            **flags(),
        },
        lambda: {"type": "tags_with_separator", "separator": ",", "tags": [tag("<"), tag("(")], **flags()},
        lambda: {
            "type": "dispatch",
            "rules": [["..", random_format(dice, depth - 1)]],
            "loop": dice.random() < 0.5,
        },
    ]
    return dice.choice(others if depth > 0 and dice.random() < 0.8 else leaves)()


def random_tag(dice):
    return json.dumps({"type": "structural_tag", "format": random_format(dice, 2)})


def random_lark(dice):
    """No terminal's text begins another's, so llguidance's lexer has no choice to make."""
    atoms = [
        '"a"',
        '"é"i',
        "/[01]+;/",
        "T",
        "lazy",
        "suffixed",
        '"(" r1? ")"',
        f"%json {json.dumps(dice.choice(SCHEMAS[2:]) | COMPACT)}",
    ]

    def item(depth, rule):
        roll = dice.random()
        if roll < 0.25 and depth > 0:
            return dice.choice(["({})", "[{}]", "({})*", "({})+", "({})~1 .. 2", "({}){{2}}"]).format(
                choices(depth - 1, rule)
            )
        return f"r{dice.randrange(rule + 1, 3)}" if roll < 0.45 and rule < 2 else dice.choice(atoms)

    def choices(depth, rule):
        ways = (
            " ".join(item(depth, rule) for _ in range(dice.randint(1, 3))) for _ in range(dice.randint(1, 2))
        )
        return " | ".join(ways)

    source = f'start: ({choices(1, 0)}) "!"\n'
    source += f"r1{dice.choice(['', '[capture]'])}: {choices(1, 1)}\nr2: {choices(1, 2)}\n"
    source += 'T: "x" (/[ab]+/ & ~"ab") DIGIT\n%import common.DIGIT\n'
    source += 'lazy[lazy]: /<.*>/\nsuffixed[suffix=".."]: /=.*/\n'
    return source + ('%ignore "/"\n' if "%json" not in source and dice.random() < 0.5 else "")


def tag_of(**fields):
    return json.dumps({"type": "structural_tag", "format": fields})


ARGUMENTS = {
    "type": "object",
    "properties": {"a": {"type": "string"}, "b": SCHEMAS[2], "x": {"enum": ["x", None]}},
    "required": ["a"],
    "additionalProperties": False,
}
BAR = "\uff5c"
DSML = '<@ name="a" string="true">x"<</@><@ name="b" string="false">[true]</@><@ name="x" string="true">x</@>'
# A text of ARGUMENTS in each style.
STYLED = {
    "qwen_xml": '<parameter=a>\nx"<\n</parameter>\n<parameter=b>\n[true]\n</parameter>',
    "minimax_xml": '<parameter name="a">x"<</parameter>\n<parameter name="x">null</parameter>\n',
    "glm_xml": "\n<arg_key>a</arg_key>\n<arg_value>x</arg_value><arg_key>x</arg_key><arg_value>x</arg_value>",
    "deepseek_xml": DSML.replace("@", f"{BAR}DSML{BAR}parameter"),
    "deepseek_v4_1_xml": DSML.replace("@", f"{BAR}DSML{BAR} parameter"),
    "gemma": '{a:<|"|>x"<<|"|>,b:[true,false],x:null}',
}


def styled(style, schema=ARGUMENTS):
    return tag_of(type="json_schema", json_schema=schema, style=style)


# The kind, the grammar, a text, and our verdict, which the peer's is not.
DIFFERENCES = [
    ("lark", "start: /[0-9]+/ /[0-9]+/", "12", True),
    ("lark", 'start: "a" %json {"type": "object"}\n%ignore "/"', "a/{}", True),
    ("lark", 'start: %json {"type": "array"}+ "!"', "[] []!", False),
    ("lark", 'start: x\nx: "(" x? ")"\n%ignore "/"', "()/", True),
    ("lark", 'start: x "!"\nx[max_tokens=2]: /[a-z]{3}/', "ab!", False),
    ("lark", 'start: x "!"\nx[max_tokens=2, suffix="."]: /[a-z]*/', "ab!", False),
    ("lark", 'start: %json {"properties": {"a": {}, "b": {}}}', '{"b":1,"a":2}', True),
    (
        "structural_tag",
        tag_of(type="json_schema", json_schema={"properties": {"a": {}}}),
        '{"a":1,"b":2}',
        True,
    ),
    ("structural_tag", tag_of(type="json_schema", json_schema={"enum": ["a"]}), '"\\u0061"', True),
    (
        "structural_tag",
        tag_of(type="json_schema", any_order=True, json_schema={"properties": {"a": {}, "b": {}}}),
        '{"a":1,"a":2}',
        False,
    ),
    ("structural_tag", styled("qwen_xml"), " <parameter=a>x</parameter>", False),
    ("structural_tag", styled("gemma"), '{ a:<|"|>x<|"|>}', False),
    ("structural_tag", styled("gemma"), '{a:<|"|>x<|"|>,x:None}', True),
    ("structural_tag", styled("qwen_xml", {"type": "object"}), "<parameter=a-b>x</parameter>", True),
]
PEERS = {
    "ebnf": (Xgrammar, random_ebnf),
    "structural_tag": (Xgrammar, random_tag),
    "lark": (Llguidance, random_lark),
}


def ask(driver, kind, cases):
    """Our verdicts on each case's texts, and some members of its grammar."""
    lines = (" ".join("x" + text.encode().hex() for text in case) for case in cases)
    answers = subprocess.check_output([driver, kind], input="\n".join(lines), text=True).splitlines()
    for case, answer in zip(cases, answers, strict=True):
        verdicts, *members = answer.split()
        assert len(verdicts) == len(case) - 1 and set(verdicts) <= {"0", "1"}, (case[0], answer)
        yield (
            [verdict == "1" for verdict in verdicts],
            [bytes.fromhex(member[1:]).decode() for member in members],
        )


def check_generated(driver, kind, count):
    make_peer, generate = PEERS[kind]
    peer, dice = make_peer(kind), random.Random(1)
    cases = []
    for _ in range(count):
        source = generate(dice)
        peer.load(source)
        texts = [walk(peer, dice) for _ in range(6)]
        cases.append([source, *texts, *(changed(text, dice) for text in texts * 3)])
    tried = accepted = 0
    wrong = []
    for (source, *texts), (verdicts, members) in zip(cases, ask(driver, kind, cases), strict=True):
        peer.load(source)
        # Ours may spell a constant with escapes, which is a listed difference.
        members = [member for member in members if "\\" not in member]
        for text, ours in [*zip(texts, verdicts, strict=True), *((member, True) for member in members)]:
            tried, accepted = tried + 1, accepted + ours
            if takes(peer, text) != ours:
                wrong.append((len(source), source, text, ours))
    for _, source, text, ours in sorted(wrong)[:8]:
        print(f"{source}\n{text!r}: we say {ours}, and {peer.name} does not\n")
    assert not wrong, len(wrong)
    assert tried // 10 < accepted < tried - tried // 10
    print(
        f"{peer.name}: {count} grammars of the kind {kind} agree on {tried} texts, of which {accepted} match"
    )


def check_styles(driver):
    """Small changes of a text in each style. Whitespace stays, since that is a listed difference."""
    peer, dice = Xgrammar("structural_tag"), random.Random(1)
    cases = []
    for style, text in STYLED.items():
        texts = (changed(text, dice) for _ in range(300))
        cases.append([styled(style), text, *(new for new in texts if new.count(" ") <= text.count(" "))])
    tried = accepted = 0
    for (source, *texts), (verdicts, _) in zip(cases, ask(driver, "structural_tag", cases), strict=True):
        peer.load(source)
        wrong = [text for text, ours in zip(texts, verdicts, strict=True) if takes(peer, text) != ours]
        assert verdicts[0] and not wrong, (source, wrong)
        tried, accepted = tried + len(texts), accepted + sum(verdicts)
    print(f"XGrammar: {len(cases)} styles of arguments agree on {tried} texts, of which {accepted} match")


def check_differences(driver):
    for kind, source, text, ours in DIFFERENCES:
        peer = PEERS[kind][0](kind)
        peer.load(source)
        assert next(ask(driver, kind, [[source, text]]))[0] == [ours], (source, text)
        assert takes(peer, text) != ours, f"{peer.name} now agrees on {source}"
    print(f"all {len(DIFFERENCES)} listed differences still hold")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="grammar_peers")
    parser.add_argument("--count", type=int, default=300, help="grammars of each kind")
    parser.add_argument("--kinds", nargs="+", default=list(PEERS))
    options = parser.parse_args()
    for name in options.kinds:
        check_generated(options.driver, name, options.count)
    check_styles(options.driver)
    check_differences(options.driver)
