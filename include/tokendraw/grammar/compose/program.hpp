#pragma once

// A composed grammar laid out for one vocabulary: a graph in which each node names what follows it.
//
// Four kinds of node read text: fixed bytes, one token, free text, and a foreign part, which one of
// the engines reads. The others only lead on. `sequence({literal("<a>"), optional(schema)})` is
//
//     bytes "<a>" -> fork -> foreign -> round
//                        \______________/^
//
// Saved matchers hold the numbers of nodes, so a grammar's layout must never change.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/compose/free_text.hpp"
#include "tokendraw/grammar/index/token_class.hpp"

namespace tokendraw::detail::compose {

using NodeId = std::uint32_t;

inline constexpr std::uint32_t none = ~std::uint32_t{0};

enum class NodeKind : std::uint8_t {
  bytes,    ///< Item: a word.
  token,    ///< Item: a class of tokens.
  text,     ///< Item: a text. It may not end by itself if `next` is none.
  foreign,  ///< Item: a part.
  fork,     ///< Item: a list of nodes, the preferred one first.
  open,     ///< Item: the name of the capture that begins.
  close,    ///< The innermost capture ends.
  call,     ///< Item: a rule.
  round,    ///< Before each round of its rule, and after the last.
  cut,      ///< The parse that comes here is the only one to live on.
};

struct Node {
  NodeKind kind = NodeKind::fork;
  std::uint32_t item = 0;
  NodeId next = none;
  std::uint32_t rule = 0;  ///< The one whose body it is in.
};

/// A body that is read from `min` to `max` times: once for a named rule, and for the whole text,
/// which is rule 0. Repeats that need no count are forks.
struct Rule {
  NodeId round = none;
  NodeId body = none;
  Count min = 1;
  Count max = 1;
};

struct TextExit {
  NodeId next = none;
  bool is_completion = true;  ///< False if a token does the same, which completions then take.
};

struct TextPart {
  std::shared_ptr<const FreeText> reader;
  std::vector<TextExit> exits{};  ///< By trigger.
  Count max_tokens = unlimited;
  /// The limit counts as `Reasoning::max_tokens` does, and then leaves the way to the one trigger.
  bool is_reasoning = false;
  std::vector<Token> ignored{};  ///< Special tokens that may stand in the text.

  /// For reasoning that must end: the bytes that must come next. None if a character's rest or a
  /// token must.
  [[nodiscard]] std::string_view rest_of_marker(const TextPlace& place) const {
    if (!is_reasoning || exits.empty() || !exits[0].is_completion) return {};
    const std::size_t begun = reader->begun_bytes(place);
    if (begun == 0 && place.rest.bytes > 0) return {};
    return std::string_view{reader->trigger(0)}.substr(begun);
  }
};

struct ForeignPart {
  std::shared_ptr<const Language> language;
  Count max_tokens = unlimited;
  /// What the language reads before the part begins, if anything: a token, or else bytes.
  Token lead_token = no_token;
  std::string lead{};
  // Of its start.
  bool may_be_empty = false;
  ByteSet first_bytes{};

  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const {
    Result<std::unique_ptr<Parser>> parser = language->start(vocabulary);
    if (!parser || (lead_token == no_token && lead.empty())) return parser;
    Result<bool> taken = false;
    if (lead_token != no_token) taken = (*parser)->push(lead_token, vocabulary.bytes(lead_token));
    if (taken && !*taken && !lead.empty()) taken = (*parser)->push(no_token, lead);
    if (!taken) return taken.error();
    if (!*taken) {
      return make_error(ErrorCode::unsatisfiable,
                        "phases: the grammar cannot begin with the trigger ",
                        lead.empty() ? concat(lead_token) : lead);
    }
    (*parser)->forget(1);
    return parser;
  }
};

/// Immutable once it is built. It is of use only while its vocabulary lives.
struct Program {
  /// Whether nothing can follow the node.
  [[nodiscard]] bool is_last(const Node& node) const { return node.next == rules[0].round; }

  [[nodiscard]] bool leads_to_cut(const Node& node) const {
    return node.next != none && nodes[node.next].kind == NodeKind::cut;
  }

  std::vector<Node> nodes;
  std::vector<Rule> rules;
  // The items of nodes.
  std::vector<std::string> words;
  std::vector<TokenClass> token_classes;
  std::vector<TextPart> texts;
  std::vector<ForeignPart> parts;
  std::vector<std::vector<NodeId>> forks;
  std::vector<std::string> capture_names;
  // By node.
  std::vector<bool> is_live;         ///< Some text leads from it to the end of its rule.
  std::vector<ByteSet> first_bytes;  ///< At least those with which a text from it can begin.

  const TokenIndex* index = nullptr;
  TokenLists* lists = nullptr;
  Work step_work;  ///< The strictest limit of the grammar and its parts.
};

}  // namespace tokendraw::detail::compose
