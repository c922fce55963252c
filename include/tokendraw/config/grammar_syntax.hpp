#pragma once

namespace tokendraw {

/// How `Config::grammar` is written. Each is read by the `Grammar` factory of its name.
enum class GrammarSyntax { gbnf, ebnf, lark, structural_tag };

}  // namespace tokendraw
