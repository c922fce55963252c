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

#include "tokendraw/grammar/rules/machine_parser.hpp"

namespace tokendraw::detail {

/// Reads one of a list of labels. A state is the run of sorted labels that begin with the text so
/// far: of `no`, `none` and `yes`, the first two after `n`. A step is two binary searches, and no
/// trie is built, so a long list costs no more than sorting it.
class ChoiceMachine final : public Machine {
 public:
  ChoiceMachine(Terms& terms, std::span<const std::string> labels)
      : terms_{terms}, labels_{labels} {}

  State start(std::size_t /*entry*/) override { return state_of_run(labels_, 0); }

  State find_step(State state, std::uint8_t byte) override {
    const std::size_t depth = depth_of(state);
    LabelRun run = run_of(state);
    run = run.subspan(count_below(run, depth, byte));
    return state_of_run(run.first(count_below(run, depth, byte + 1)), depth + 1);
  }

  ByteSet find_next_bytes(State state) override {
    const std::size_t depth = depth_of(state);
    ByteSet bytes;
    for (LabelRun run = run_of(state).subspan(is_final(state) ? 1 : 0); !run.empty();) {
      const auto byte = static_cast<std::uint8_t>(run[0][depth]);
      bytes.add(byte);
      run = run.subspan(count_below(run, depth, byte + 1));
    }
    return bytes;
  }

  bool is_final(State state) override {
    return state != dead && run_of(state)[0].size() == depth_of(state);
  }

  bool complete(State state, Completion& completion) override {
    const LabelRun run = run_of(state);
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
    State reached = start(0);
    for (const char byte : label.substr(0, depth_of(term))) {
      reached = find_step(reached, static_cast<std::uint8_t>(byte));
    }
    return reached == term;
  }

 private:
  using LabelRun = std::span<const std::string>;

  /// How many labels end at `depth`, or have a byte below `bound` there.
  static std::size_t count_below(LabelRun run, std::size_t depth, int bound) {
    const auto below = [&](const std::string& label) {
      return label.size() == depth || static_cast<std::uint8_t>(label[depth]) < bound;
    };
    const auto end = std::partition_point(run.begin(), run.end(), below);
    return static_cast<std::size_t>(end - run.begin());
  }

  State state_of_run(LabelRun run, std::size_t depth) {
    const auto first = static_cast<std::uint32_t>(run.data() - labels_.data());
    const auto count = static_cast<std::uint32_t>(run.size());
    return terms_.make(TermKind::labels, {}, {first, count, static_cast<std::uint32_t>(depth)});
  }

  [[nodiscard]] LabelRun run_of(State state) const {
    return labels_.subspan(terms_.value(state, 0), terms_.value(state, 1));
  }

  [[nodiscard]] std::size_t depth_of(State state) const { return terms_.value(state, 2); }

  Terms& terms_;
  LabelRun labels_;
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
      Lexemes& terms, const Vocabulary& /*vocabulary*/) const override {
    return std::unique_ptr<Machine>{std::make_unique<ChoiceMachine>(terms, labels_)};
  }

 private:
  std::vector<std::string> labels_;
};

}  // namespace tokendraw::detail
