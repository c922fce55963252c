#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/repeat_index.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Masks each token that would repeat a run of n tokens from the window, the prompt included.
class NoRepeatNgram : public detail::RepeatWatcher {
 public:
  static constexpr std::string_view name = "no_repeat_ngram";

  static Status check(Count n, Count window = unlimited) {
    return detail::check_all({detail::check_count(name, n, 1),
                              detail::check_count("the window of no_repeat_ngram", window, 0)});
  }

  explicit NoRepeatNgram(Count n, Count window = unlimited)
      : RepeatWatcher{window, std::max<Count>(n, 1) - 1, std::max<Count>(n, 1) - 1},
        n_{n},
        window_{window} {
    check(n, window).value();
  }

  void mask(Candidates& candidates) const {
    const std::size_t context = detail::as_length(n_ - 1);
    detail::ban_each(candidates, [&](const auto& ban) {
      const auto ban_if_repeat = [&](std::span<const Token> tokens, std::size_t place) {
        if (detail::repeat_length(tokens, place, context) == context) ban(tokens[place]);
      };
      repeats().for_each_place(candidates.history(), ban_if_repeat);
    });
  }

  void describe(Description& out) const {
    out.add("n", n_);
    if (window_ != unlimited) out.add("window", window_);
  }

 private:
  Count n_;
  Count window_;
};

}  // namespace tokendraw
