#pragma once

#include <algorithm>
#include <cstddef>
#include <forward_list>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/core/token_counts.hpp"

namespace tokendraw {

/// Whether a stage looks at the prompt as well as the output.
enum class Prompt { included, excluded };

/// Bounds on what a sampler remembers. With both set, its memory stops growing.
struct Limits {
  Count rollback_depth = unlimited;  ///< The most tokens that can be undone.
  Count history = unlimited;         ///< The longest window that a stage may look at.
};

/// The tokens so far: the prompt, then the output.
class History {
 public:
  /// Prompt and output together, with the tokens that `Limits` has let go.
  [[nodiscard]] Count size() const { return dropped_ + static_cast<Count>(kept_.size()); }
  /// The tokens given to `prompt`.
  [[nodiscard]] Count prompt_size() const { return prompt_size_; }
  /// The tokens accepted since.
  [[nodiscard]] Count output_size() const { return size() - prompt_size_; }
  /// As set by `Sampler::limit`.
  [[nodiscard]] const Limits& limits() const { return limits_; }

  /// The last `window` tokens, or all if there are fewer. A stage that asks for more than
  /// `limits().history` makes its step fail.
  [[nodiscard]] std::span<const Token> last(Count window, Prompt prompt = Prompt::included) const {
    if (window > limits_.history) refused_window_ = window;
    const Count reach = prompt == Prompt::included ? size() : output_size();
    const auto count =
        static_cast<std::size_t>(std::clamp<Count>((std::min)(window, limits_.history), 0, reach));
    return std::span<const Token>{kept_}.last(count);
  }

  /// The prompt and the output.
  [[nodiscard]] std::span<const Token> tokens() const { return last(unlimited); }
  /// The output alone.
  [[nodiscard]] std::span<const Token> output() const { return last(unlimited, Prompt::excluded); }

  /// `counts(...)[token]` is how often the token occurs in `last(window, prompt)`, and `ids()`
  /// lists those that do. From the first call on, the counts follow the history at constant cost a
  /// token.
  const detail::TokenCounts& counts(Count window, Prompt prompt) const {
    if (window > limits_.history) refused_window_ = window;
    window = std::clamp<Count>(window, 0, limits_.history);
    for (const CountedWindow& counted : windows_) {
      if (counted.window == window && counted.prompt == prompt) return counted.counts;
    }
    CountedWindow fresh{window, prompt, {}};
    recount(fresh);
    windows_.push_front(std::move(fresh));
    return windows_.front().counts;
  }

  /// How many tokens a rollback can undo.
  [[nodiscard]] Count undoable() const { return undoable_; }

 protected:
  /// A window that a stage has asked `counts` for.
  struct CountedWindow {
    Count window;
    Prompt prompt;
    detail::TokenCounts counts;
  };

  /// Slides the window over all that can be undone, and one token more. So the counts have
  /// had room for every place that a rollback can reach, and a rollback never allocates.
  void recount(CountedWindow& counted) const {
    const Count held = size() - dropped_;
    const Count reach = counted.prompt == Prompt::included ? held : (std::min)(held, output_size());
    const Count window = (std::min)(counted.window, reach);
    const std::span<const Token> tokens = std::span<const Token>{kept_}.last(
        static_cast<std::size_t>((std::min)(window + undoable_ + 1, reach)));
    const auto width = static_cast<std::size_t>(window);
    counted.counts.clear();
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      counted.counts.add(tokens[at]);
      if (at >= width) counted.counts.remove(tokens[at - width]);
    }
  }

  std::vector<Token> kept_;  ///< The newest tokens.
  Count dropped_ = 0;        ///< How many came before them.
  Count prompt_size_ = 0;
  Count undoable_ = 0;
  Limits limits_;
  mutable std::forward_list<CountedWindow>
      windows_;                       ///< A list, because stages hold on to the counts.
  mutable Count refused_window_ = 0;  ///< The last one asked for past the limit, or 0.
};

}  // namespace tokendraw
