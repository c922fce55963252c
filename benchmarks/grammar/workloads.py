"""Grammars, and seeded texts in them. Words come from the vocabulary itself."""

import json
import random

JSON = r"""
root   ::= object
value  ::= object | array | string | number | "true" | "false" | "null"
object ::= "{" ws (member ("," ws member)*)? "}"
member ::= string ":" ws value
array  ::= "[" ws (value ("," ws value)*)? "]"
string ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
number ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [-+]? [0-9]+)?
ws     ::= [ \t\n]*
"""

ARITHMETIC = r"""
root    ::= (sum " = " number "\n")+
sum     ::= product (" " [-+] " " product)*
product ::= factor (" " [*/] " " factor)*
factor  ::= number | name | "(" sum ")"
name    ::= [a-z]+
number  ::= [0-9]+ ("." [0-9]+)?
"""

LANGUAGE = r"""
root       ::= function+
function   ::= "fn " name "(" (name (", " name)*)? ") " block "\n"
block      ::= "{" ws (statement ws)* "}"
statement  ::= "let " name " = " expression ";" | name " = " expression ";" | call ";" |
               "return " expression ";" | "while (" expression ") " block |
               "if (" expression ") " block (" else " block)? | "//" [^\n]* "\n"
expression ::= operand (" " operator " " operand)*
operator   ::= "+" | "-" | "*" | "/" | "<" | "==" | "&&" | "||"
operand    ::= name | [0-9]+ | string | call | "(" expression ")" | "!" operand
call       ::= name "(" (expression (", " expression)*)? ")"
name       ::= [a-zA-Z_] [a-zA-Z0-9_]*
string     ::= "\"" [^"\\\n]* "\""
ws         ::= [ \n]*
"""


class Writer:
    def __init__(self, words):
        self.dice = random.Random(1)
        self.words = words

    def word(self):
        return self.dice.choice(self.words)

    def several(self, make, separator, low, high):
        return separator.join(make() for _ in range(self.dice.randint(low, high)))

    def phrase(self, low=1, high=8):
        return self.several(self.word, " ", low, high)

    def number(self, below=1000):
        return str(self.dice.randrange(below))

    def one_of(self, *makers):
        return self.dice.choice(makers)()

    def record(self, depth):
        return {self.word(): self.value(depth - 1) for _ in range(self.dice.randint(1, 5))}

    def value(self, depth):
        plain = [self.phrase, self.phrase, lambda: int(self.number()), lambda: None]
        nested = [lambda: self.record(depth), lambda: [self.value(depth - 1) for _ in range(3)]]
        return self.one_of(*plain, *(nested if depth > 0 else []))

    def formula(self, depth, operators, more=()):
        def operand():
            nested = [lambda: f"({self.formula(depth - 1, operators, more)})"] if depth else []
            return self.one_of(self.word, self.number, *nested, *more)

        return self.several(operand, f" {self.dice.choice(operators)} ", 1, 3)

    def expression(self):
        more = (lambda: f'"{self.phrase(1, 4)}"', lambda: f"{self.word()}({self.word()}, 1)")
        return self.formula(2, ["+", "*", "<", "==", "&&"], more)

    def block(self, depth):
        pad = "    " * (3 - depth)
        plain = [
            lambda: f"let {self.word()} = {self.expression()};",
            lambda: f"{self.word()}({self.expression()});",
            lambda: f"return {self.expression()};",
            lambda: f"// {self.phrase()}\n",
        ]
        nested = [
            lambda: f"if ({self.expression()}) {self.block(depth - 1)} else {self.block(0)}",
            lambda: f"while ({self.expression()}) {self.block(depth - 1)}",
        ]
        line = lambda: pad + self.one_of(*plain, *(nested if depth else []))
        return "{\n" + self.several(line, "\n", 1, 4) + "\n" + pad[4:] + "}"


def workloads(words):
    """Each as a name, a kind, a source, and a function that writes one more text."""
    w = Writer(words)
    yield "date and time", "regex", r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z", (
        lambda: "{}-{}-{}T{}:{}:{}Z".format(
            w.dice.randint(1900, 2100), *(w.dice.randint(10, 59) for _ in range(5))
        )
    )
    yield "e-mail", "regex", r"[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}", (
        lambda: f"{w.word()}.{w.word()}{w.number(99)}@{w.word()}.com"
    )
    yield "URL", "regex", r"https?://[a-z0-9.-]+(/[a-zA-Z0-9_.~-]*)*(\?[^ \n#]*)?", (
        lambda: f"https://{w.word()}.org/{w.several(w.word, '/', 1, 4)}?{w.word()}={w.number()}"
    )
    yield "bounded lines", "regex", r"(- [^\n]{1,120}\n){1,8}", (
        lambda: w.several(lambda: f"- {w.phrase(3, 9)}\n", "", 1, 8)
    )
    for count in (3, 5000):
        labels = sorted({w.phrase(1, 3) for _ in range(count)})
        yield f"{len(labels):,} labels", "choice", labels, lambda labels=labels: w.dice.choice(labels)
    yield "JSON", "gbnf", JSON, lambda: json.dumps(w.record(4))
    yield "arithmetic", "gbnf", ARITHMETIC, (
        lambda: w.several(lambda: f"{w.formula(4, '+-*/')} = {w.number()}\n", "", 1, 4)
    )
    yield "small language", "gbnf", LANGUAGE, lambda: f"fn {w.word()}({w.word()}) {w.block(2)}\n"
