#pragma once

// A whole sampler made of the reference stages: the contract's rules of order and state, plainly.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "support/stage_spec.hpp"
#include "tokendraw/testing.hpp"

namespace support {

struct ReferenceInputs {
  std::vector<float> logits;
  std::vector<float> guidance{};
  std::vector<std::uint32_t> mask{};
};

class ReferenceSampler {
  using Token = tokendraw::Token;
  using Count = tokendraw::Count;
  using Row = tokendraw::testing::ReferenceRow;

 public:
  struct Outcome {
    Row row;
    std::vector<double> before_adaptive{};
    /// Rounding made or broke a tie that a later stage could see, or swamped an edit.
    bool blurred = false;
  };

  ReferenceSampler(std::vector<StageSpec> specs, tokendraw::Philox generator)
      : specs_{std::move(specs)}, generator_{generator}, learned_(1) {
    for (const StageSpec& s : specs_) {
      learned_[0].push_back(s.name.starts_with("mirostat") ? 2 * s[0]
                            : s.name == "adaptive_p"       ? s[0]
                                                           : 0);
    }
  }

  [[nodiscard]] Outcome run(const ReferenceInputs& inputs) const {
    Outcome out{Row{inputs.logits}};
    for (const StageSpec& s : specs_) mask(s, out.row, inputs);
    give_way(out.row);
    bool collided = false;
    for (std::size_t at = 0; at < specs_.size() && out.row.valid(); ++at) {
      const Row before = out.row;
      if (specs_[at].name == "adaptive_p") out.before_adaptive = before.probabilities();
      if (cut(specs_[at], out.row, learned_.back()[at])) {
        out.blurred |= collided;
      } else if (edit(specs_[at], out.row, learned_.back()[at], inputs)) {
        out.blurred |= std::abs(before.top()) > 1e6;
        collided |= collides(before, out.row);
      }
    }
    return out;
  }

  Token draw(Outcome& out) {
    last_drawn_ = races ? out.row.race(generator_.seed(), generator_.stream(), position())
                        : out.row.draw(static_cast<double>(generator_() >> 11) * 0x1p-53);
    const auto place = static_cast<std::size_t>(*last_drawn_);
    proposed_ = learned_.back();
    for (std::size_t at = 0; at < specs_.size(); ++at) {
      const StageSpec& s = specs_[at];
      double& value = proposed_[at];
      if (s.name.starts_with("mirostat")) {
        value = tokendraw::testing::next_mu(value, s[0], s[1], out.row.probabilities()[place]);
      } else if (s.name == "adaptive_p") {
        value = tokendraw::testing::next_mean(value, s[1], out.before_adaptive[place]);
      }
    }
    return *last_drawn_;
  }

  void prompt(const std::vector<Token>& tokens) { tokens_ = tokens; }

  void accept(Token token) {
    tokens_.push_back(token);
    learned_.push_back(std::exchange(last_drawn_, {}) == token ? proposed_ : learned_.back());
  }

  void rollback(Count count) {
    tokens_.erase(tokens_.end() - count, tokens_.end());
    learned_.erase(learned_.end() - count, learned_.end());
    if (count > 0) last_drawn_.reset();
  }

  void reset() {
    generator_.seek(position());
    rollback(output_size());
    tokens_.clear();
    last_drawn_.reset();
  }

  void fork(std::uint64_t stream) { generator_ = tokendraw::Philox{generator_.seed(), stream}; }

  [[nodiscard]] Count output_size() const { return std::ssize(learned_) - 1; }
  [[nodiscard]] const std::vector<Token>& tokens() const { return tokens_; }

  bool races = false;

 private:
  [[nodiscard]] std::uint64_t position() const {
    return generator_.position() + static_cast<std::uint64_t>(races ? output_size() : 0);
  }

  [[nodiscard]] Count length(bool with_prompt) const {
    return with_prompt ? std::ssize(tokens_) : output_size();
  }

  [[nodiscard]] std::span<const Token> window(Count size, bool with_prompt = true) const {
    return std::span{tokens_}.last(static_cast<std::size_t>(std::min(size, length(with_prompt))));
  }

  [[nodiscard]] bool is_forced(const StageSpec& s) const {
    return s.name == "forced" && length(s.flag(1)) == s.count(0);
  }

  [[nodiscard]] double coin(double seed) const {
    tokendraw::Philox bits{static_cast<std::uint64_t>(seed), generator_.stream()};
    bits.seek((std::uint64_t{1} << 63) + position());
    return static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  void bias(const StageSpec& s, Row& row, bool bans) const {
    for (std::size_t at = 0; at < s.numbers.size(); ++at) {
      const std::vector<Token> tokens =
          s.name == "logit_bias" ? std::vector{s.ids()[at]} : s.lists[at];
      if (bans && std::isinf(s[at])) tokendraw::testing::ban_sequence(row, tokens_, tokens);
      if (!bans && !std::isinf(s[at]))
        tokendraw::testing::sequence_bias(row, tokens_, tokens, s[at]);
    }
  }

  void mask(const StageSpec& s, Row& row, const ReferenceInputs& inputs) const {
    namespace ref = tokendraw::testing;
    if (s.name == "repair") ref::repair(row);
    if (s.name == "bitmask") ref::bitmask(row, inputs.mask);
    if (s.name == "allowed" || is_forced(s)) row.keep_only(s.ids());
    if (s.name == "banned" || (s.name == "banned_first" && output_size() == 0))
      ref::ban(row, s.ids());
    if (s.name == "no_repeat_ngram") ref::no_repeat_ngram(row, window(s.count(1)), s.count(0));
    if (s.name.ends_with("_bias")) bias(s, row, true);
    if (s.name != "banned_sequences") return;
    for (const auto& sequence : s.lists)
      ref::ban_sequence(row, window(tokendraw::unlimited, s.flag(0)), sequence);
  }

  /// Several minimum lengths give way together.
  void give_way(Row& row) const {
    std::vector<Token> stop_ids;
    for (const StageSpec& s : specs_) {
      if (s.name != "min_length" || length(s.flag(1)) >= s.count(0)) continue;
      stop_ids.insert(stop_ids.end(), s.ids().begin(), s.ids().end());
    }
    tokendraw::testing::min_length(row, 0, 1, stop_ids);
  }

  /// False if the stage is no cut.
  bool cut(const StageSpec& s, Row& row, double learned) const {
    namespace ref = tokendraw::testing;
    if (s.name == "temperature" && s[0] == 0) return ref::temperature(row, 0), true;
    if (s.name == "top_k") return ref::top_k(row, s.count(0), s.flag(1)), true;
    if (s.name == "top_p") return ref::top_p(row, s[0], s.count(1)), true;
    if (s.name == "min_p") return ref::min_p(row, s[0], s.count(1)), true;
    if (s.name == "typical") return ref::typical(row, s[0], s.count(1), s.flag(2)), true;
    if (s.name == "epsilon") return ref::epsilon(row, s[0], s.count(1)), true;
    if (s.name == "eta") return ref::eta(row, s[0], s.count(1)), true;
    if (s.name == "top_n_sigma") return ref::top_n_sigma(row, s[0], s.count(1)), true;
    if (s.name == "top_h") return ref::top_h(row, s[0], s.count(1)), true;
    if (s.name == "mirostat1") return ref::mirostat1(row, learned), true;
    if (s.name == "mirostat2") return ref::mirostat2(row, learned), true;
    if (s.name == "xtc" && coin(s[2]) < s[0]) return ref::xtc(row, s[1], s.count(3)), true;
    return false;
  }

  /// False if the stage is no edit.
  bool edit(const StageSpec& s, Row& row, double learned, const ReferenceInputs& inputs) const {
    namespace ref = tokendraw::testing;
    const auto seen = [&] { return window(s.count(1), s.flag(2)); };
    if (s.name == "temperature") return ref::temperature(row, s[0]), true;
    if (s.name == "dynamic_temperature")
      return ref::dynamic_temperature(row, s[0], s[1], s[2]), true;
    if (s.name == "repetition") return ref::repetition_penalty(row, seen(), s[0]), true;
    if (s.name == "frequency") return ref::frequency_penalty(row, seen(), s[0]), true;
    if (s.name == "presence") return ref::presence_penalty(row, seen(), s[0]), true;
    if (s.name == "dry")
      return ref::dry(row, window(s.count(3)), s[0], s[1], s.count(2), s.lists), true;
    if (s.name == "stop_boost")
      return ref::stop_boost(row, output_size(), s.count(0), s[1], s.ids()), true;
    if (s.name == "guidance") return ref::guidance(row, Row{inputs.guidance}, s[0]), true;
    if (s.name == "adaptive_p") return ref::adaptive_p(row, s[0], learned), true;
    if (s.name.ends_with("_bias")) return bias(s, row, false), true;
    if (!is_forced(s)) return false;
    for (const Token id : row.kept()) row[id] = 0;
    return true;
  }

  /// Whether an edit brought two different logits within rounding of each other.
  static bool collides(const Row& before, const Row& after) {
    if (!after.valid()) return false;
    const std::vector<Token> order = after.ranked();
    return std::adjacent_find(order.begin(), order.end(), [&](Token a, Token b) {
             return (before[a] != before[b] || after[a] != after[b]) &&
                    after[a] - after[b] <= 1e-12 * std::abs(after[a]);
           }) != order.end();
  }

  std::vector<StageSpec> specs_;
  tokendraw::Philox generator_;
  std::vector<Token> tokens_;
  std::vector<std::vector<double>> learned_;  ///< Each stage's number, before and after each token.
  std::vector<double> proposed_;
  std::optional<Token> last_drawn_;
};

}  // namespace support
