#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "objects.hpp"

namespace tokendraw::python {

/// The samplers or the replies of a batch, each with the index of its row.
template <std::copyable T>
class Batch {
 public:
  /// `rows` is None for one row each, in order.
  Batch(nb::handle members, Count row_count, nb::handle rows) : row_count_{row_count} {
    constexpr bool of_replies = std::same_as<T, Reply>;
    const Argument sequences{members, of_replies ? "replies" : "samplers"};
    const std::string_view wanted = of_replies ? "a tokendraw.Reply" : "a tokendraw.Sampler";
    for (const nb::handle item : items_of(sequences))
      members_.emplace_back(Argument{item, sequences.name}, wanted);
    refuse_repeats(sequences.name);
    if (rows.is_none()) {
      rows_.resize(static_cast<std::size_t>(row_count));
      std::iota(rows_.begin(), rows_.end(), 0);
    } else {
      rows_ = take<std::vector<Count>>(rows, "rows");
    }
    if (rows_.size() != members_.size()) {
      throw make_error(ErrorCode::bad_input, "the batch has ", members_.size(), " ", sequences.name,
                       ", but ", rows_.size(), " rows");
    }
    for (const Count row : rows_) {
      if (row >= 0 && row < row_count) continue;
      throw make_error(ErrorCode::bad_input, "row ", row, " is not among the ", row_count,
                       " rows of the logits");
    }
  }

  /// Checks a batch before its logits are here, and gives each member's row.
  static nb::object rows_of(nb::handle members, nb::handle row_count, nb::handle rows) {
    return to_python(Batch{members, take<Count>(row_count, "the number of rows"), rows}.rows_);
  }

  /// Gives each member's result or error. It holds one lock at a time, so batches may overlap.
  template <std::invocable<T&, const Logits&, const StepInputs&> Step>
  nb::list run(std::span<const Logits> logits, nb::handle words, const Step& step) const {
    Loan loan;
    const std::vector<MaskRow> masks = loan.masks(words);
    if (!words.is_none() && std::ssize(masks) != row_count_) {
      throw make_error(ErrorCode::bad_input, "the logits have ", row_count_,
                       " rows, but the masks have ", masks.size());
    }
    std::vector<std::invoke_result_t<Step, T&, const Logits&, const StepInputs&>> results;
    results.reserve(members_.size());
    without_gil([&] {
      for (std::size_t at = 0; at < members_.size(); ++at) {
        const auto row = static_cast<std::size_t>(rows_[at]);
        const StepInputs inputs{.mask = masks.empty() ? MaskRow{} : masks[row],
                                .workspace = &thread_workspace()};
        results.push_back(members_[at]->use_without_gil(
            [&](T& member) { return step(member, logits[row], inputs); }));
      }
    });
    nb::list list;
    for (const auto& result : results)
      list.append(result ? to_python(*result) : to_python(result.error()));
    return list;
  }

 private:
  /// `[sampler] * n` would give n tokens of one sequence.
  void refuse_repeats(std::string_view name) const {
    std::vector<const void*> addresses;
    addresses.reserve(members_.size());
    for (const Native<Guarded<T>>& member : members_) addresses.push_back(&*member);
    std::sort(addresses.begin(), addresses.end(), std::less{});
    if (std::adjacent_find(addresses.begin(), addresses.end()) == addresses.end()) return;
    throw make_error(ErrorCode::bad_input, "one of the ", name,
                     " is in the batch twice; use fork(stream) for more samples");
  }

  std::vector<Native<Guarded<T>>> members_;
  std::vector<Count> rows_;
  Count row_count_;
};

}  // namespace tokendraw::python
