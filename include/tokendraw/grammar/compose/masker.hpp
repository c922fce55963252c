#pragma once

// Finds the tokens that a place takes.
//
// Each strand that takes many tokens has them ready: free text, a class of tokens, a foreign part.
// The union of those is right but for a few *exceptions*: the tokens that spell fixed bytes, run on
// past a part's end, or touch a pattern of free text. Those are tried by stepping forward and back,
// and are remembered for each place that has a key.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "tokendraw/grammar/compose/exceptions.hpp"

namespace tokendraw::detail::compose {

/// The exceptions of a program's places, shared by its matchers and threads. Emptied when full.
class ExceptionCache {
 public:
  explicit ExceptionCache(Count cap) : cap_{cap} {}

  std::shared_ptr<const Exceptions> find(std::uint64_t key) {
    const std::lock_guard lock{mutex_};
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second;
  }

  void add(std::uint64_t key, std::shared_ptr<const Exceptions> exceptions) {
    const std::lock_guard lock{mutex_};
    if (bytes_ > cap_) {
      entries_.clear();
      bytes_ = 0;
    }
    bytes_ += static_cast<Count>(exceptions->memory());
    entries_.emplace(key, std::move(exceptions));
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const Exceptions>> entries_;
  Count bytes_ = 0;
  Count cap_;
};

class Masker {
 public:
  Masker(Places& places, Stepper& stepper, ExceptionCache& cache)
      : places_{places}, program_{places.program}, cache_{cache}, finder_{places, stepper} {}

  Status fill(std::span<std::uint32_t> words) {
    bool is_first = true;
    bool has_text = false;  // All free text has the same ready mask.
    for (const Strand& strand : places_.strands()) {
      if (!is_wide(places_, strand)) continue;
      if (places_.node_of(strand).kind == NodeKind::text && std::exchange(has_text, true)) continue;
      if (!is_first) scratch_.resize(words.size());
      if (Status filled = fill_inside(strand, is_first ? words : scratch_); !filled) return filled;
      if (!std::exchange(is_first, false)) unite_masks(words, scratch_);
    }
    if (is_first) std::fill(words.begin(), words.end(), 0);
    if (places_.last_part() != nullptr) return {};
    if (recall()) {
      last_->apply(words);
      return {};
    }
    return find(words);
  }

  /// For a wide strand, the tokens that stay inside its node, and for free text some that don't.
  Status fill_inside(const Strand& strand, std::span<std::uint32_t> words) {
    const Node& node = places_.node_of(strand);
    if (node.kind == NodeKind::foreign)
      return places_.ask(strand, [&](Parser& run) { return run.fill_mask(words); });
    places_.work.spend(words.size() / 32);
    if (node.kind == NodeKind::token) {
      program_.token_classes[node.item].fill(words);
    } else {
      std::copy_n(program_.index->valid_utf8_tokens().begin(), words.size(), words.begin());
    }
    return {};
  }

  /// Those of the present place.
  Result<std::shared_ptr<const Exceptions>> exceptions() {
    if (!recall()) {
      MaskWords words(program_.index->mask_words());
      if (const Status filled = fill(words); !filled) return filled.error();
    }
    return last_;
  }

  /// Equal only for places with the same future. Places that differ in counts too large for one
  /// token to feel have the same key if `reach` is that token's size.
  std::optional<std::uint64_t> key(Count reach = unlimited) {
    std::uint64_t key = places_.is_complete() ? 1 : 0;
    for (const Strand& strand : places_.strands()) {
      std::optional<std::uint64_t> run_key = 0;
      if (strand.run != none)
        run_key = places_.ask(strand.run, [](Parser& run) { return run.place_key(); });
      if (!run_key) return std::nullopt;
      const Rule& rule = program_.rules[places_.node_of(strand).rule];
      const auto felt = [reach](Count left) {
        return static_cast<std::uint64_t>(std::clamp<Count>(left, 0, reach));
      };
      key = hash_words({key, strand.node, places_.ancestry.calls[strand.call].key,
                        Closure::progress_of(strand), *run_key, felt(places_.tokens_left(strand)),
                        felt(rule.min - strand.round), felt(rule.max - strand.round)});
    }
    return key;
  }

 private:
  /// Whether the present place's exceptions are known. They are then in `last_`.
  bool recall() {
    if (last_ && last_serial_ == places_.here().serial) return true;
    constexpr Count longest_char = 4;
    key_ = key(static_cast<Count>(program_.index->longest_token()) + longest_char);
    last_ = key_ ? cache_.find(*key_) : nullptr;
    last_serial_ = places_.here().serial;
    return last_ != nullptr;
  }

  Status find(std::span<std::uint32_t> words) {
    Result<std::shared_ptr<const Exceptions>> found = finder_.correct(words);
    if (!found) return found.error();
    last_ = std::move(*found);
    if (key_) cache_.add(*key_, last_);
    return {};
  }

  Places& places_;
  const Program& program_;
  ExceptionCache& cache_;
  ExceptionFinder finder_;
  MaskWords scratch_;
  // Of the place that was last asked about.
  std::uint64_t last_serial_ = 0;
  std::optional<std::uint64_t> key_;
  std::shared_ptr<const Exceptions> last_;
};

}  // namespace tokendraw::detail::compose
