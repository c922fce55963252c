#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/ready_masks.hpp"
#include "tokendraw/grammar/regex/terms.hpp"
#include "tokendraw/grammar/schema/mask/string_tokens.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"

namespace tokendraw::detail::schema {

/// Finds the plain tokens that a pattern takes at one place, without trying most of them.
///
/// Nearly every token is one leading character and a run of letters. A survey of the automaton
/// gives an alphabet and a length within which every run is legal, and the characters that are
/// legal only sometimes. `ReadyMasks` by letter and by length then settle all tokens but those that
/// hold one of these. For `[a-z]{1,8}(-[0-9])?` the alphabet is `[a-z]`, and only the tokens with a
/// hyphen are run through the automaton. It costs some passes over a mask, and those few tokens.
class PatternMask {
 public:
  PatternMask(const Vocabulary& vocabulary, StringTokens& tokens, const StringRule& rule,
              TextPlace place)
      : vocabulary_{vocabulary}, tokens_{tokens}, rule_{rule}, dfa_{*rule.dfa}, place_{place} {}

  MadeMask make() {
    const Outlook first = outlook(place_.state, place_.length);
    const bool few_can_begin = weight(first.some) <= 4 && !first.some.has(' ');
    MaskWords mask = few_can_begin ? by_walk() : by_survey(first);
    return {std::move(mask), work_};
  }

 private:
  /// The longest run that the masks by length tell apart, after its leading character.
  static constexpr Count horizon = ReadyMasks::max_length - 1;
  /// A survey stops where runs of one length reach more states than this.
  static constexpr std::size_t widest_layer = 64;

  /// The characters that may come next. Beyond ASCII a letter stands for a whole class, of which
  /// `all` or only `some` members may come.
  struct Outlook {
    Letters all;
    Letters some;
  };

  /// What becomes of the runs over an alphabet from one state.
  struct Survey {
    Letters alphabet;
    Count length = 0;      // every run up to it is legal
    bool is_tight = true;  // no longer one is
    Letters sometimes{};   // legal somewhere along a run
  };

  static bool is_among(std::span<const DfaState> states, DfaState wanted) {
    return std::find(states.begin(), states.end(), wanted) != states.end();
  }

  [[nodiscard]] Letters touched(const Dfa::Edge& edge) const {
    const Letters letters = Letters::touched(edge.low, edge.high);
    return has_wide_class_ && edge.high >= 128 ? letters | Letters::beyond_ascii() : letters;
  }

  /// With `targets`, only the characters that lead to one of them.
  Outlook outlook(DfaState state, Count length, std::span<const DfaState> targets = {}) {
    work_ += std::ssize(dfa_.telling_edges(state));
    Outlook next;
    Letters::Census wide;
    for (const Dfa::Edge& edge : dfa_.telling_edges(state)) {
      if (!targets.empty() && !is_among(targets, edge.target)) continue;
      if (!rule_.is_live(edge.target, length + 1)) continue;
      next.all |= Letters::ascii(edge.low, edge.high);
      wide.add(edge.low, edge.high);
    }
    // The tokens with a character outside the wide class are taken out at the end.
    if (wide.chars > 0 && has_wide_class_) next.all |= Letters::beyond_ascii();
    return {next.all | wide.all(), next.all | wide.some()};
  }

  /// Where the commonest legal letter leads, or the dead state.
  [[nodiscard]] DfaState usual_target(DfaState state, Count length) const {
    for (const char32_t code : std::u32string_view{U"etaEA1 \u0430\u4E00sz"}) {
      if (rule_.is_live(dfa_.next(state, code), length + 1)) return dfa_.next(state, code);
    }
    for (const Dfa::Edge& edge : dfa_.edges_from(state, ' ')) {
      if (rule_.is_live(edge.target, length + 1)) return edge.target;
    }
    return Dfa::dead;
  }

  /// Follows all runs over the alphabet at once, one length at a time, until one is not legal.
  Survey survey(DfaState from, const Letters& alphabet) {
    Survey found{alphabet};
    std::vector<DfaState> layer{from};
    std::vector<DfaState> next;
    for (Count length = place_.length + 1;; ++length) {
      Letters always = alphabet;
      Letters ever;
      next.clear();
      for (const DfaState state : layer) {
        const Outlook here = outlook(state, length);
        always &= here.all;
        ever |= here.some;
        for (const Dfa::Edge& edge : dfa_.telling_edges(state)) {
          const bool is_used = !(touched(edge) & alphabet.whole()).empty();
          if (is_used && !is_among(next, edge.target)) next.push_back(edge.target);
        }
      }
      found.sometimes |= ever & ~alphabet;
      found.is_tight = (ever & alphabet).empty();
      if (always != alphabet || alphabet.empty()) return found;
      if (found.length == horizon || next.size() > widest_layer) return found;
      const bool has_room =
          length >= rule_.min && rule_.max - length > tokens_.longest + dfa_.farthest();
      if (next == layer && has_room) return {alphabet, infinite, true, found.sometimes};
      ++found.length;
      std::swap(layer, next);
    }
  }

  /// Tries the characters that go where the usual letter goes. If that leaves letters unsettled,
  /// all legal characters may do better.
  Survey best_survey(DfaState from) {
    const Count length = place_.length + 1;
    const Letters legal = outlook(from, length).all;
    Letters alphabet = legal;
    DfaState state = from;
    for (Count step = 0; step < 4; ++step) {
      const DfaState target = usual_target(state, length + step);
      if (target == Dfa::dead) break;
      const Letters common = alphabet & outlook(state, length + step, {&target, 1}).all;
      if (common.empty()) break;
      alphabet = common;
      state = target;
    }
    const Survey narrow = survey(from, alphabet);
    if (alphabet == legal || (narrow.is_tight && weight(narrow.sometimes) == 0)) return narrow;
    const Survey wide = survey(from, legal);
    return wide.is_tight || wide.length >= horizon ? wide : narrow;
  }

  /// Roughly how many parts in fifty of the tokens hold one of these.
  static int weight(Letters letters) {
    const Letters words = Letters::ascii('a', 'z') | Letters::ascii('A', 'Z');
    return (letters & words).size() + (letters.has(Letters::wide) ? 20 : 0);
  }

  /// The first characters after which `runs` holds. Widens it by what the others allow.
  Letters leading_letters(Survey& runs, DfaState usual) {
    std::vector<DfaState> agreeing{usual};
    std::vector<DfaState> tried{usual};
    for (const Dfa::Edge& edge : dfa_.edges_from(place_.state, ' ')) {
      if (is_among(tried, edge.target) || tried.size() > 8) continue;
      tried.push_back(edge.target);
      if (!rule_.is_live(edge.target, place_.length + 1)) continue;
      const Survey other = survey(edge.target, runs.alphabet);
      const bool agrees = runs.is_tight ? other.is_tight && other.length == runs.length
                                        : other.length >= runs.length;
      if (!agrees) continue;
      agreeing.push_back(edge.target);
      runs.sometimes |= other.sometimes;
    }
    return outlook(place_.state, place_.length, agreeing).all;
  }

  MaskWords by_survey(const Outlook& first) {
    const DfaState usual = usual_target(place_.state, place_.length);
    Survey runs = best_survey(usual);
    const Letters leading = leading_letters(runs, usual);
    const MaskWords& short_enough = tokens_.within(plus(runs.length, 1));

    MaskWords mask = having(StringTokens::first, leading);
    work_ += std::ssize(mask) / 2;

    // The tokens that only a trial can settle: they hold a letter that is sometimes legal, are
    // longer than the survey went, or begin in another way.
    MaskWords unsettled = having(StringTokens::later, runs.sometimes);
    if (!runs.is_tight) {
      merge_masks(unsettled, short_enough, [](std::uint32_t a, std::uint32_t b) { return a | ~b; });
    }
    intersect_masks(unsettled, mask);
    if (first.some != leading)
      unite_masks(unsettled, having(StringTokens::first, first.some & ~leading));
    if (!is_empty_mask(unsettled)) {
      subtract_mask(unsettled, having(StringTokens::later, ~letters_in_use()));
    }

    subtract_mask(mask, having(StringTokens::later, ~runs.alphabet));
    if (runs.length < infinite) intersect_masks(mask, short_enough);
    if (has_wide_class_) {
      const SharedMask foreign = foreign_tokens();
      work_ += foreign->work;
      subtract_mask(mask, foreign->words);
      subtract_mask(unsettled, foreign->words);
    }
    for_each_bit(unsettled, [&](Token token) {
      if (takes(vocabulary_.bytes(token))) allow_token(mask, token);
    });
    return mask;
  }

  /// Those with a character that the wide class lacks. Patterns with one class share the mask.
  SharedMask foreign_tokens() {
    TermHash name;
    for (const Dfa::Edge& edge : dfa_.wide_class())
      name.mix(std::uint64_t{edge.low} << 32 | edge.high);
    return tokens_.cache.get({StringTokens::later + 1, name.low, name.high, 0}, [&] {
      return tokens_.wide_chars.outside(dfa_.wide_class(), tokens_.plain.size());
    });
  }

  MaskWords having(StringTokens::Where where, const Letters& letters) {
    const SharedMask mask = tokens_.having(where, letters);
    work_ += mask->work;
    return mask->words;
  }

  /// The letters that the pattern takes anywhere, or all if finding that out would take long.
  [[nodiscard]] Letters letters_in_use() const {
    if (dfa_.edges().size() > 2000) return ~Letters{};
    Letters used;
    for (DfaState state = 1; state < dfa_.size(); ++state) {
      for (const Dfa::Edge& edge : dfa_.telling_edges(state)) used |= touched(edge);
    }
    return used;
  }

  /// A state that cannot end at an allowed length leads only to such states, so the last decides.
  bool takes(std::string_view bytes) {
    work_ += 1 + std::ssize(bytes) / 4;
    TextPlace at = place_;
    for (; !bytes.empty() && at.state != Dfa::dead; ++at.length) {
      if (const auto byte = static_cast<std::uint8_t>(bytes[0]); byte < 128) {
        at.state = dfa_.next(at.state, byte);
        bytes.remove_prefix(1);
        continue;
      }
      const Utf8Char next = read_utf8(bytes);
      if (next.kind != Utf8Char::whole) return takes_any(at, next);
      at.state = dfa_.next(at.state, next.low);
      bytes.remove_prefix(static_cast<std::size_t>(next.size));
    }
    return rule_.is_live(at.state, at.length);
  }

  [[nodiscard]] bool takes_any(TextPlace at, const Utf8Char& unfinished) const {
    for (const Dfa::Edge& edge : dfa_.edges_from(at.state, unfinished.low)) {
      if (edge.low > unfinished.high) break;
      if (rule_.is_live(edge.target, at.length + 1)) return true;
    }
    return false;
  }

  /// Where few tokens can begin, the trie finds them sooner.
  MaskWords by_walk() {
    MaskWords mask(tokens_.plain.size());
    walk(TokenIndex::of(vocabulary_).trie(), TokenTrie::root, place_, mask);
    return mask;
  }

  void walk(const TokenTrie& trie, TokenTrie::Node node, TextPlace at, MaskWords& mask) {
    work_ += 1 + static_cast<Count>(trie.end_child(node) - trie.first_child(node)) / 2;
    const auto edges = dfa_.edges(at.state);
    const bool takes_wide = !edges.empty() && edges[edges.size() - 1].high >= 128;
    for (TokenTrie::Node child = trie.first_child(node); child != trie.end_child(node); ++child) {
      const std::uint8_t byte = trie.label(child);
      if (byte >= 128) {
        if (!takes_wide) return;
        for (const Token token : trie.tokens_under(child)) {
          if (has_bit(tokens_.plain, token) && takes(vocabulary_.bytes(token)))
            allow_token(mask, token);
        }
        continue;
      }
      const TextPlace next{dfa_.next(at.state, byte), at.length + 1};
      const bool needs_escape = byte < ' ' || byte == '"' || byte == '\\';
      if (!rule_.is_live(next.state, next.length) || needs_escape) continue;
      allow_tokens(mask, trie.tokens_at(child));
      if (!trie.is_leaf(child)) walk(trie, child, next, mask);
    }
  }

  const Vocabulary& vocabulary_;
  StringTokens& tokens_;
  const StringRule& rule_;
  const Dfa& dfa_;
  TextPlace place_;
  bool has_wide_class_ = !dfa_.wide_class().empty();
  Count work_ = 0;
};

}  // namespace tokendraw::detail::schema
