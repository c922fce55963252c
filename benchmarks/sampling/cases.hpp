#pragma once

// How one chain, ours and llama.cpp's, becomes benchmarks.

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "floor.hpp"
#include "inputs.hpp"
#include "support/llama_chain.hpp"
#include "turns.hpp"

namespace bench {

struct Settings {
  const td::Kernels* kernels = &td::default_kernels();
  int turns = 10;
};

enum class Format { f32, f16, bf16 };

/// What a case varies, beside its chain and its rows.
struct Variant {
  Format format = Format::f32;
  std::size_t history = 0;
  td::DrawRule rule = td::DrawRule::cumulative;
  td::Count logprobs = 0;  ///< How many raw alternatives each draw reports.
  Caches caches = Caches::warm;
};

/// Steps by which a history grows before it is rolled back.
inline constexpr std::size_t stretch = 512;

/// The steps of one of our samplers, whatever its type.
struct Runner {
  std::function<void(const td::Logits&)> step;
  const td::DrawCounts* counts;
};

struct Chain {
  std::string name;
  /// Given the text, of which the last `stretch` tokens are still to come.
  std::function<Runner(std::span<const td::Token>, const Variant&, const td::Kernels&)> ours;
  /// Given the size of the vocabulary. Empty where llama.cpp is not run.
  std::function<std::vector<llama_sampler*>(int)> theirs;
};

/// With a text, a step draws and then accepts the text's next token: accepting its own draws from a
/// few rows would soon leave a history of a few ids.
template <td::Stage Stages>
Chain chain(std::string name, const Stages& stages, decltype(Chain::theirs) theirs = {}) {
  const auto ours = [stages](std::span<const td::Token> text, const Variant& variant,
                             const td::Kernels& kernels) {
    const auto sampler = std::make_shared<td::Sampler<Stages>>(stages, td::Philox{1}, kernels);
    sampler->set_draw_rule(variant.rule);
    if (!text.empty()) sampler->prompt(text.first(text.size() - stretch));
    const auto out = std::make_shared<td::Logprobs>(td::Logprobs{.top = variant.logprobs});
    const auto step = [sampler, text, out](const td::Logits& logits) {
      const td::Token drawn = out->top > 0 ? sampler->draw(logits, *out) : sampler->draw(logits);
      const td::History& history = sampler->history();
      sampler->accept(text.empty() ? drawn : text.begin()[history.size()]);
      if (!text.empty() && history.output_size() == stretch) sampler->rollback(stretch);
    };
    return Runner{step, &sampler->draw_counts()};
  };
  return {std::move(name), ours, std::move(theirs)};
}

/// Our side of a case, with the text and the rows that it borrows.
class Entry {
 public:
  Entry(const Chain& chain, const Rows& rows, Variant variant, const td::Kernels& kernels) {
    if (variant.history > 0) text_ = make_text(rows, variant.history + stretch);
    runner_ = chain.ours(text_, variant, kernels);
    halves_.reserve(rows.size());
    for (const std::vector<float>& row : rows) {
      if (variant.format == Format::f16) {
        logits_.push_back(td::Logits::f16(halves_.emplace_back(support::f16_bits(row))));
      } else if (variant.format == Format::bf16) {
        logits_.push_back(td::Logits::bf16(halves_.emplace_back(support::bf16_bits(row))));
      } else {
        logits_.emplace_back(row);
      }
    }
  }

  [[nodiscard]] Contender contender(const std::string& name) const {
    return {name, [this](std::size_t row) { runner_.step(logits_[row]); }};
  }

  [[nodiscard]] std::span<const td::Token> text() const { return text_; }
  [[nodiscard]] const td::DrawCounts& counts() const { return *runner_.counts; }

 private:
  std::vector<td::Token> text_;
  Runner runner_{};
  std::vector<std::vector<std::uint16_t>> halves_;
  std::vector<td::Logits> logits_;
};

inline Contender llama_contender(const Chain& chain, const Rows& rows,
                                 std::span<const td::Token> text) {
  const auto llama =
      std::make_shared<support::LlamaChain>(chain.theirs(static_cast<int>(rows[0].size())));
  for (std::size_t at = 0; at + stretch < text.size(); ++at) llama->accept(text[at]);
  return {"llama", [llama, &rows, text, next = text.size() - stretch](std::size_t row) mutable {
            const llama_token drawn = llama->draw(rows[row]);
            llama->accept(text.empty() ? drawn : text[next++ % text.size()]);
          }};
}

class Cases {
 public:
  explicit Cases(Settings settings) : settings_{settings} {}

  /// With a `baseline`, our own chain in that variant runs too, in place of llama.cpp's.
  void add(const std::string& group, const Chain& chain, const RowSet& set, Variant variant = {},
           std::optional<Variant> baseline = {}) {
    const std::string name = group + "/" + chain.name + "/" + set.name;
    benchmark::RegisterBenchmark(
        name.c_str(),
        [=, this](benchmark::State& state) { run(state, chain, rows_of(set), variant, baseline); })
        ->Iterations(settings_.turns)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }

 private:
  const Rows& rows_of(const RowSet& set) {
    if (set.name != made_) rows_ = set.make();
    made_ = set.name;
    return rows_;
  }

  void run(benchmark::State& state, const Chain& chain, const Rows& rows, Variant variant,
           std::optional<Variant> baseline) const {
    const Entry ours{chain, rows, variant, *settings_.kernels};
    std::optional<Entry> other;
    std::vector<Contender> contenders{ours.contender("tokendraw")};
    if (baseline) {
      contenders.push_back(
          other.emplace(chain, rows, *baseline, *settings_.kernels).contender("baseline"));
    } else if (chain.theirs) {
      contenders.push_back(llama_contender(chain, rows, ours.text()));
    }
    contenders.emplace_back("floor", [&rows](std::size_t row) {
      benchmark::DoNotOptimize(read_row(rows[row].data(), rows[row].size()));
    });
    take_turns(state, std::move(contenders), rows.size(), variant.caches);
    const auto draws = static_cast<double>(ours.counts().draws);
    state.counters["refined_share"] = static_cast<double>(ours.counts().refined) / draws;
    state.counters["float64_share"] = static_cast<double>(ours.counts().float64) / draws;
  }

  Settings settings_;
  std::string made_;
  Rows rows_;
};

}  // namespace bench
