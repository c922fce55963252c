#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/matcher/budget.hpp"
#include "tokendraw/grammar/matcher/parser_box.hpp"
#include "tokendraw/grammar/matcher/phased_parser.hpp"
#include "tokendraw/grammar/saved_text.hpp"

namespace tokendraw::detail {

/// What the copies of a matcher share.
struct MatcherSetup {
  Grammar grammar;
  Vocabulary vocabulary;
  std::shared_ptr<const PhaseRules> phases;  ///< Null if there are none.
  std::optional<Count> budget;

  [[nodiscard]] Result<std::unique_ptr<Parser>> start() const {
    Result<std::unique_ptr<Parser>> inner = GrammarAccess::language(grammar).start(vocabulary);
    if (!inner || !phases) return inner;
    auto phased = std::make_unique<PhasedParser>(phases, std::move(*inner));
    if (const Status status = phased->check_triggers(); !status) return status.error();
    return std::unique_ptr<Parser>{std::move(phased)};
  }

  [[nodiscard]] std::uint64_t fingerprint() const {
    return hash_bytes(concat(GrammarAccess::language(grammar).fingerprint, " ",
                             TokenIndex::of(vocabulary).fingerprint(), " ",
                             phases ? phases->fingerprint() : 0, " ", budget.value_or(-1)));
  }
};

/// A parser and the tokens that led it there, with stop ids, the budget and the rollback depth.
class Trail {
 public:
  static Result<Trail> start(std::shared_ptr<const MatcherSetup> setup) {
    Result<std::unique_ptr<Parser>> parser = setup->start();
    if (!parser) return parser.error();
    Trail trail{std::move(setup), std::move(*parser)};
    if (!trail.setup().budget) return trail;
    Result<Plan> plan = trail.shortest_plan();
    if (!plan) return plan.error();
    if (std::ssize(plan->tokens()) > *trail.setup().budget) {
      return make_error(ErrorCode::unsatisfiable, "the budget is ", *trail.setup().budget,
                        " tokens, but the shortest known text takes ", plan->tokens().size());
    }
    trail.plans_.push_back(std::move(*plan));
    return trail;
  }

  [[nodiscard]] Result<Trail> restarted() const {
    Result<Trail> fresh = start(setup_);
    if (fresh) fresh->depth_ = depth_;
    return fresh;
  }

  // The parser must go before the setup that it points into, also when it is replaced.
  Trail(const Trail&) = default;
  Trail(Trail&&) noexcept = default;
  Trail& operator=(Trail other) noexcept {
    std::swap(setup_, other.setup_);
    std::swap(parser_, other.parser_);
    tokens_ = std::move(other.tokens_);
    plans_ = std::move(other.plans_);
    std::tie(forgotten_, stops_, undoable_, depth_) =
        std::tie(other.forgotten_, other.stops_, other.undoable_, other.depth_);
    return *this;
  }
  ~Trail() = default;

  [[nodiscard]] const MatcherSetup& setup() const { return *setup_; }
  [[nodiscard]] Parser& parser() const { return *parser_; }
  [[nodiscard]] bool has_stopped() const { return stops_ > 0; }
  [[nodiscard]] Count undoable() const { return undoable_; }

  /// `words` has the vocabulary's size. Stop ids are left out.
  Status fill_text_mask(std::span<std::uint32_t> words) const {
    if (has_stopped() || tokens_left() == 0) {
      std::fill(words.begin(), words.end(), 0);
      return {};
    }
    Status status = parser_->fill_mask(words);
    return status && setup_->budget ? budget().narrow(words, plans_.back()) : status;
  }

  /// A step that `step_back` can undo, whatever the depth.
  Result<bool> step(Token token) {
    const Vocabulary& vocabulary = setup_->vocabulary;
    if (vocabulary.is_stop(token)) {
      const bool may_stop = parser_->is_complete();
      stops_ += may_stop ? 1 : 0;
      return may_stop;
    }
    if (has_stopped() || tokens_left() == 0 || !vocabulary.contains(token)) return false;
    if (setup_->budget) {
      Result<std::optional<Plan>> plan = budget().push(token, plans_.back());
      if (!plan) return plan.error();
      if (!*plan) return false;
      plans_.push_back(std::move(**plan));
    } else if (Result<bool> taken = parser_->push(token, vocabulary.bytes(token));
               !taken || !*taken) {
      return taken;
    }
    tokens_.push_back(token);
    return true;
  }

  void step_back(Count steps) {
    const Count stops = std::min(steps, stops_);
    stops_ -= stops;
    parser_->pop(steps - stops);
    tokens_.resize(tokens_.size() - static_cast<std::size_t>(steps - stops));
    if (setup_->budget) plans_.resize(tokens_.size() + 1);
  }

  /// Makes the last steps count, and lets go of those that can no longer be undone.
  void commit(Count steps) {
    undoable_ = std::min(undoable_ + steps, depth_);
    const Count stale = std::ssize(tokens_) - undoable_;
    if (stale < std::max(min_forgotten, undoable_)) return;
    parser_->forget(stale);
    tokens_.erase(tokens_.begin(), tokens_.begin() + stale);
    if (setup_->budget) plans_.erase(plans_.begin(), plans_.begin() + stale);
    forgotten_ += stale;
  }

  void undo(Count steps) {
    step_back(steps);
    undoable_ -= steps;
  }

  void set_depth(Count depth) {
    depth_ = depth;
    commit(0);
  }

  void reserve(Count tokens) {
    if (depth_ < tokens / 2) tokens = std::min(tokens, 2 * depth_ + min_forgotten);
    tokens_.reserve(static_cast<std::size_t>(tokens) + 1);
    parser_->reserve(tokens + 2);
  }

  [[nodiscard]] Result<Plan> shortest_plan() const {
    Result<std::optional<Plan>> own = Budget{*parser_, setup_->vocabulary, unknown_size}.plan();
    if (!own) return own.error();
    if (!plans_.empty() && (!*own || plans_.back().tokens().size() < (*own)->tokens().size())) {
      return plans_.back();
    }
    if (*own) return std::move(**own);
    return make_error(ErrorCode::unsatisfiable, "no completion is known: the shortest has over ",
                      Completion::max_bytes, " bytes, or the vocabulary cannot spell it");
  }

  /// The tokens are replayed on restoring. Only once some are forgotten is a state written down.
  Status save(StateWriter& out) const {
    out.write_bits(setup_->fingerprint());
    out.write_count(forgotten_);
    if (forgotten_ > 0) {
      const Result<std::string> place = parser_->oldest_place();
      if (!place) return place.error();
      write_text(out, *place);
      out.write_tokens(plans_.empty() ? std::span<const Token>{} : plans_[0].tokens());
      out.write_bits(checksum(*place, plans_.empty() ? Plan{} : plans_[0]));
    }
    out.write_tokens(tokens_);
    out.write_count(stops_);
    out.write_count(undoable_);
    return {};
  }

  /// Only for a trail at its start. False if the bytes do not fit it.
  bool restore(StateReader& in) {
    in.require(in.read_bits() == setup_->fingerprint());
    forgotten_ = in.read_count(setup_->budget.value_or(Count{1} << 60));
    if (forgotten_ > 0) {
      const std::string place = text_of(in.read_bytes());
      const Plan plan{in.read_tokens()};
      if (!in.require(in.read_bits() == checksum(place, plan)) || !parser_->resume(place))
        return false;
      if (setup_->budget) plans_[0] = plan;
    }
    for (const Token token : in.read_tokens()) {
      const Result<bool> taken = step(token);
      if (!taken || !*taken || has_stopped()) return false;
    }
    stops_ = in.read_count(parser_->is_complete() ? Count{1} << 60 : 0);
    undoable_ = std::min(in.read_count(std::ssize(tokens_) + stops_), depth_);
    return in.ok();
  }

 private:
  static constexpr Count min_forgotten = 256;

  Trail(std::shared_ptr<const MatcherSetup> setup, std::unique_ptr<Parser> parser)
      : setup_{std::move(setup)}, parser_{std::move(parser)} {}

  [[nodiscard]] Count tokens_left() const {
    return setup_->budget.value_or(unknown_size) - forgotten_ - std::ssize(tokens_);
  }

  [[nodiscard]] Budget budget() const { return {*parser_, setup_->vocabulary, tokens_left() - 1}; }

  [[nodiscard]] std::uint64_t checksum(const std::string& place, const Plan& plan) const {
    std::uint64_t hash = hash_bytes(place, setup_->fingerprint());
    for (const Token token : plan.tokens()) hash = hash_bytes(concat(token), hash);
    return hash;
  }

  std::shared_ptr<const MatcherSetup> setup_;
  ParserBox parser_;
  std::vector<Token> tokens_;  // those that the parser remembers; no stop ids
  std::vector<Plan> plans_;    // with a budget: one before each token, and one after the last
  Count forgotten_ = 0;
  Count stops_ = 0;
  Count undoable_ = 0;
  Count depth_ = std::numeric_limits<Count>::max();
};

}  // namespace tokendraw::detail
