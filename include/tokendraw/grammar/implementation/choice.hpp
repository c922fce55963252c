#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/rules/machine_parser.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw {

namespace detail {

/// A state is the run of sorted labels that begin with the text so far. No trie is built.
class ChoiceMachine final : public Machine {
 public:
  ChoiceMachine(Terms& terms, std::span<const std::string> labels)
      : terms_{terms}, labels_{labels} {}

  State start() override { return state_of_run(labels_, 0); }

  State step(State state, std::uint8_t byte) override {
    const std::size_t depth = depth_of(state);
    Run run = run_of(state);
    run = run.subspan(count_below(run, depth, byte));
    return state_of_run(run.first(count_below(run, depth, byte + 1)), depth + 1);
  }

  ByteSet next_bytes(State state) override {
    const std::size_t depth = depth_of(state);
    ByteSet bytes;
    for (Run run = run_of(state).subspan(is_final(state) ? 1 : 0); !run.empty();) {
      const auto byte = static_cast<std::uint8_t>(run[0][depth]);
      bytes.add(byte);
      run = run.subspan(count_below(run, depth, byte + 1));
    }
    return bytes;
  }

  bool is_final(State state) override { return run_of(state)[0].size() == depth_of(state); }

  bool complete(State state, Completion& completion) override {
    const Run run = run_of(state);
    terms_.spend_on_step(run.size() / 8);
    const auto shorter = [](const auto& a, const auto& b) { return a.size() < b.size(); };
    const std::string& label = *std::min_element(run.begin(), run.end(), shorter);
    if (label.size() - depth_of(state) > Completion::max_bytes) return false;
    completion.bytes.append(label, depth_of(state));
    return true;
  }

  bool is_sound(Term term) override {
    if (terms_.kind(term) != TermKind::labels || terms_.value(term) >= labels_.size()) return false;
    const std::string_view label = labels_[terms_.value(term)];
    State reached = start();
    for (const char byte : label.substr(0, depth_of(term)))
      reached = step(reached, static_cast<std::uint8_t>(byte));
    return reached == term;
  }

 private:
  using Run = std::span<const std::string>;

  /// How many labels end at `depth`, or have a byte below `bound` there.
  static std::size_t count_below(Run run, std::size_t depth, int bound) {
    const auto below = [&](const std::string& label) {
      return label.size() == depth || static_cast<std::uint8_t>(label[depth]) < bound;
    };
    return static_cast<std::size_t>(std::partition_point(run.begin(), run.end(), below) -
                                    run.begin());
  }

  State state_of_run(Run run, std::size_t depth) {
    return terms_.make(TermKind::labels, {},
                       {static_cast<std::uint32_t>(run.data() - labels_.data()),
                        static_cast<std::uint32_t>(run.size()), static_cast<std::uint32_t>(depth)});
  }

  [[nodiscard]] Run run_of(State state) const {
    return labels_.subspan(terms_.value(state, 0), terms_.value(state, 1));
  }

  [[nodiscard]] std::size_t depth_of(State state) const { return terms_.value(state, 2); }

  Terms& terms_;
  Run labels_;
};

class ChoiceLanguage final : public MachineLanguage {
 public:
  explicit ChoiceLanguage(std::vector<std::string> labels) : labels_{std::move(labels)} {
    std::sort(labels_.begin(), labels_.end());
    labels_.erase(std::unique(labels_.begin(), labels_.end()), labels_.end());
    fingerprint = hash_bytes("choice");
    for (const std::string& label : labels_) fingerprint = hash_bytes(label, fingerprint);
  }

  [[nodiscard]] Result<std::unique_ptr<Machine>> make_machine(
      Lexemes& lexemes, const Vocabulary& /*vocabulary*/) const override {
    return std::unique_ptr<Machine>{std::make_unique<ChoiceMachine>(lexemes, labels_)};
  }

 private:
  std::vector<std::string> labels_;
};

}  // namespace detail

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_choice(std::vector<std::string> labels,
                                                          const GrammarLimits& limits) {
  using detail::make_error;
  if (labels.empty()) return make_error(ErrorCode::unsatisfiable, "choice: there are no labels");
  if (const Status status = detail::check_limits(limits); !status) return status.error();
  if (std::ssize(labels) > limits.labels) {
    return make_error(ErrorCode::limit_exceeded, "choice: there are ", labels.size(),
                      " labels; the limit is ", limits.labels);
  }
  std::size_t bytes = 0;
  for (const std::string& label : labels) bytes += label.size();
  if (std::cmp_greater(bytes, limits.source_bytes)) {
    return make_error(ErrorCode::limit_exceeded, "choice: the labels have ", bytes,
                      " bytes; the limit is ", limits.source_bytes);
  }
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (detail::is_valid_utf8(labels[at])) continue;
    return make_error(ErrorCode::syntax, "choice: label ", at, " is not UTF-8 at byte ",
                      detail::valid_utf8_prefix(labels[at]));
  }
  auto language = std::make_shared<detail::ChoiceLanguage>(std::move(labels));
  if (const Status status = language->set_limits(limits, bytes); !status) return status.error();
  return detail::GrammarAccess::make(std::move(language));
}

}  // namespace tokendraw
