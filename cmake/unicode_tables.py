"""Writes include/tokendraw/grammar/regex/unicode_tables.hpp from the `regex` package's copy of the
Unicode Character Database. Run it from the project's root, then clang-format the result."""

import collections
import pathlib
import textwrap

import regex
from regex import _regex

BINARY = """Alphabetic ASCII ASCII_Hex_Digit Any Emoji Emoji_Modifier Emoji_Presentation
Extended_Pictographic Hex_Digit ID_Continue ID_Start Ideographic Lowercase Math Uppercase
White_Space""".split()
EVERY_CHARACTER = "".join(map(chr, range(0x110000)))


def digits(number):
    """Base 26, the last digit in upper case."""
    text = chr(ord("A") + number % 26)
    while number := number // 26:
        text = chr(ord("a") + number % 26) + text
    return text


def ranges_of(query):
    text, end = "", 0
    for match in regex.finditer(rf"\p{{{query}}}+", EVERY_CHARACTER):
        text += digits(match.start() - end) + digits(match.end() - match.start())
        end = match.end()
    return text


def literal(text):
    return "\n".join(f'"{line}"' for line in textwrap.wrap(text, 90))


def values_of(name):
    """Each value of an enumerated property that has characters, with all its names."""
    aliases = collections.defaultdict(list)
    for alias, value in _regex.get_properties()[name][1].items():
        aliases[value].append(alias.lower())
    for names in sorted(map(sorted, aliases.values())):
        if ranges := ranges_of(f"{name}={names[-1]}"):
            yield names, ranges


def table(name, rows):
    lines = [f'{{" {" ".join(names)} ",\n{literal(ranges)}}},' for names, ranges in rows]
    head = f"inline constexpr std::array<UnicodeProperty, {len(lines)}> {name}{{{{"
    return "\n".join([head, *lines, "}};"])


def case_pairs():
    """Each character with the first of those that it equals when case is ignored."""
    first, text, last = {}, "", 0
    for character in EVERY_CHARACTER:
        upper = character.upper() if len(character.upper()) == 1 else character
        key = upper.lower() if len(upper.lower()) == 1 and character != "\u0131" else character
        code, leader = ord(character), first.setdefault(key, ord(character))
        if leader != code:
            text += digits(code - last) + digits(code - leader)
            last = code
    return text


binary = [([name.lower().replace("_", "")], ranges_of(name)) for name in BINARY]
pathlib.Path("include/tokendraw/grammar/regex/unicode_tables.hpp").write_text(f"""#pragma once

// Written by cmake/unicode_tables.py from the Unicode Character Database (Unicode, Inc., under the
// Unicode License v3), as regex {regex.__version__} has it. Do not edit.

#include <array>
#include <string_view>

namespace tokendraw::detail {{

/// Numbers are in base 26, with the last digit in upper case.
struct UnicodeProperty {{
  std::string_view names;   ///< In lower case, each between spaces.
  std::string_view ranges;  ///< For each range, the gap before it and its length.
}};

{table("unicode_categories", values_of("GC"))}

{table("unicode_scripts", values_of("SCRIPT"))}

{table("unicode_flags", binary)}

/// For each character that has a lower twin in another case: the step from the one before, and how
/// far below it the lowest twin is.
inline constexpr std::string_view unicode_case_pairs =
{literal(case_pairs())};

}}  // namespace tokendraw::detail
""")
