#pragma once

// One random pipeline, taken through random draws, accepts, rollbacks, copies and forks beside the
// reference. Our sampler runs in a random floating-point mode. The property test and the fuzz
// target share it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/float_modes.hpp"
#include "support/random_stages.hpp"
#include "support/reference_sampler.hpp"

namespace support {

struct RunReport {
  std::string fault;  ///< Empty if the two always agreed.
  int compared = 0;   ///< Steps with a distribution and a token.
  int refused = 0;    ///< Steps that both refused.
  int excused = 0;    ///< Steps too near a boundary to judge.
};

/// A row in one of the forms that a sampler takes. `values` is changed to what that form holds.
class GivenRow {
 public:
  GivenRow(Choices& c, std::vector<float>& values) {
    const auto size = std::ssize(values);
    const int form = c.below(7);
    if (form == 0 || form == 1) {
      halves_ = form == 0 ? f16_bits(values) : bf16_bits(values);
      logits_ = form == 0 ? tokendraw::Logits::f16(halves_) : tokendraw::Logits::bf16(halves_);
      for (int id = 0; id < size; ++id) values.begin()[id] = logits_[id];
    } else if (form == 2) {
      for (auto id = static_cast<tokendraw::Token>(size); id-- > 0;) {
        if (values.begin()[id] == -HUGE_VALF) continue;
        ids_.push_back(id);
        floats_.push_back(values.begin()[id]);
      }
      logits_ = tokendraw::Logits::sparse(ids_, floats_).first(size);
    } else {
      floats_ = values;
      floats_.resize(values.size() + (form == 3 ? 5 : 0), std::nanf(""));
      logits_ = tokendraw::Logits{floats_}.first(size);
    }
  }

  [[nodiscard]] const tokendraw::Logits& logits() const { return logits_; }

 private:
  std::vector<float> floats_;
  std::vector<std::uint16_t> halves_;
  std::vector<tokendraw::Token> ids_;
  tokendraw::Logits logits_;
};

class RandomRun {
 public:
  RandomRun(Choices& choices, int most_logits)
      : c_{choices},
        size_{static_cast<int>(std::pow(most_logits, c_.real(0, 1)))},
        specs_{random_specs()},
        kernels_{*tokendraw::supported_kernels()
                      .begin()[c_.below(static_cast<int>(tokendraw::supported_kernels().size()))]},
        mode_{random_mode()},
        ours_{in_mode(mode_,
                      [&] {
                        return make_sampler(specs_, tokendraw::Philox{1, 2}, kernels_);
                      })},
        theirs_{specs_, tokendraw::Philox{1, 2}} {}

  RunReport run(int steps) {
    start();
    for (int step = 0; step < steps && report_.excused == 0; ++step) {
      report_.fault = compare_step();
      if (!report_.fault.empty()) {
        report_.fault += tokendraw::detail::concat(
            " at step ", step, " on ", size_, " logits, ", kernels_.name, ", rounding ",
            mode_.rounding, mode_.flushes ? " with flushing: " : ": ", ours_.describe());
        break;
      }
      wander();
      mode_ = random_mode();
    }
    return report_;
  }

 private:
  FloatMode random_mode() {
    const std::vector<FloatMode> modes = float_modes();
    return modes.begin()[c_.below(static_cast<int>(modes.size()))];
  }

  std::vector<StageSpec> random_specs() {
    std::vector<StageSpec> specs;
    for (int count = 1 + c_.below(6); count > 0; --count) {
      StageSpec spec = random_stage(c_, size_);
      const auto same = [&](const StageSpec& other) { return other.name == spec.name; };
      // A step has one `prior_probability`.
      if (spec.name != "adaptive_p" || std::none_of(specs.begin(), specs.end(), same))
        specs.push_back(std::move(spec));
    }
    return specs;
  }

  [[nodiscard]] bool has(const char* name) const {
    return std::any_of(specs_.begin(), specs_.end(),
                       [&](const StageSpec& s) { return s.name == name; });
  }

  void choose_rule() {
    theirs_.races = c_.one_in(3);
    ours_.set_draw_rule(theirs_.races ? tokendraw::DrawRule::race
                                      : tokendraw::DrawRule::cumulative);
  }

  void start() {
    choose_rule();
    const auto prompt = random_tokens(c_, size_, static_cast<int>(c_.among({0, 2, 12, 100})));
    ours_.prompt(prompt);
    theirs_.prompt(prompt);
  }

  void accept(tokendraw::Token token) {
    in_mode(mode_, [&] { return ours_.try_accept(token); }).value();
    theirs_.accept(token);
  }

  std::string compare_step() {
    ReferenceInputs inputs{random_row(c_, size_, true)};
    const GivenRow given{c_, inputs.logits};
    if (has("guidance")) inputs.guidance = random_row(c_, size_, false);
    for (int word = 0; has("bitmask") && word * 32 < size_; ++word) {
      inputs.mask.push_back(static_cast<std::uint32_t>(
          c_.among({0, 0xffffffff, 0xffffffff, 0x80000001, 0x5a5a5a5a})));
    }
    const tokendraw::StepInputs extra{.mask = inputs.mask, .guidance = inputs.guidance};

    ReferenceSampler::Outcome expected = theirs_.run(inputs);
    const auto kept = in_mode(mode_, [&] { return ours_.try_distribution(given.logits(), extra); });
    const auto token = in_mode(mode_, [&] { return ours_.try_draw(given.logits(), extra); });
    if (!expected.row.valid() && !expected.blurred) {
      ++report_.refused;
      return kept || token ? "a bad row was taken" : "";
    }
    const tokendraw::Token expected_token = expected.blurred ? 0 : theirs_.draw(expected);
    if (expected.blurred || expected.row.margin() < 1e-9) {
      ++report_.excused;
      return "";
    }
    ++report_.compared;
    if (!kept || !token) return kept ? token.error().what() : kept.error().what();
    if (*token != expected_token)
      return tokendraw::detail::concat("drew ", *token, ", not ", expected_token);
    if (!c_.one_in(4)) accept(*token);
    return compare_distribution(*kept, expected.row);
  }

  static std::string compare_distribution(const std::vector<tokendraw::TokenProbability>& kept,
                                          const tokendraw::testing::ReferenceRow& row) {
    const std::vector<tokendraw::Token> ids = row.kept();
    const std::vector<double> p = row.probabilities();
    if (kept.size() != ids.size())
      return tokendraw::detail::concat("kept ", kept.size(), ", not ", ids.size());
    for (std::size_t at = 0; at < ids.size(); ++at) {
      const double expected = p.begin()[ids[at]];
      if (kept[at].id == ids[at] &&
          std::abs(kept[at].probability - expected) <= 1e-6 * expected + 1e-30)
        continue;
      return tokendraw::detail::concat("token ", kept[at].id, " at ", kept[at].probability,
                                       ", not ", ids[at], " at ", expected);
    }
    return "";
  }

  /// Whatever an engine may do between two steps.
  void wander() {
    const int action = c_.below(16);
    if (action < 3) {
      for (const tokendraw::Token token :
           random_tokens(c_, size_, 1 + c_.below(action == 0 ? 40 : 3)))
        accept(token);
    } else if (action < 6) {
      const int count = c_.below(static_cast<int>(theirs_.output_size()) + 1);
      in_mode(mode_, [&] { return ours_.try_rollback(count); }).value();
      theirs_.rollback(count);
    } else if (action == 6) {
      const auto stream = static_cast<std::uint64_t>(c_.below(4));
      tokendraw::AnySampler parent = std::exchange(ours_, ours_.fork(stream));
      parent.accept(0);
      theirs_.fork(stream);
    } else if (action == 7) {
      tokendraw::AnySampler original = ours_;
      std::swap(original, ours_);
      original.reset();
    } else if (action == 8) {
      std::vector<std::byte> saved = in_mode(mode_, [&] { return ours_.save(); });
      if (c_.one_in(2)) ours_ = make_sampler(specs_, tokendraw::Philox{9}, kernels_);
      ours_.accept(0);
      in_mode(random_mode(), [&] { return ours_.try_restore(saved); }).value();
    } else if (action == 9 && c_.one_in(3)) {
      ours_.reset();
      theirs_.reset();
      start();
    } else if (action == 10 && c_.one_in(3)) {
      choose_rule();
    }
  }

  Choices& c_;
  int size_;
  std::vector<StageSpec> specs_;
  const tokendraw::Kernels& kernels_;
  FloatMode mode_;
  tokendraw::AnySampler ours_;
  ReferenceSampler theirs_;
  RunReport report_;
};

}  // namespace support
