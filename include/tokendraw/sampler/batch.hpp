#pragma once

// Many sequences at once. The host owns the threads.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <random>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/parameters.hpp"
#include "tokendraw/sampler/sampler.hpp"

namespace tokendraw {

/// The most samples that one prompt may have.
inline constexpr Count max_samples = 65'536;

/// `n` copies of a sampler, usually one that has its prompt, for `n` independent samples. Copy i
/// starts on the Philox stream i after the sampler's own.
template <Stage Stages, std::uniform_random_bit_generator Generator>
requires std::assignable_from<Generator&, Philox>  //
    Result<std::vector<Sampler<Stages, Generator>>> try_fork_samples(
        const Sampler<Stages, Generator>& sampler, Count n) {
  const Status valid = detail::check_range("n", static_cast<double>(n), 1, max_samples);
  if (!valid) return valid.error();
  std::vector<Sampler<Stages, Generator>> samples;
  samples.reserve(static_cast<std::size_t>(n));
  for (std::uint64_t stream = parts_of(sampler).source.index(0).stream; n-- > 0; ++stream) {
    Result<Sampler<Stages, Generator>> sample = sampler.try_fork(stream);
    if (!sample) return sample.error();
    samples.push_back(std::move(*sample));
  }
  return samples;
}

/// `try_fork_samples`, throwing its error.
template <Stage Stages, std::uniform_random_bit_generator Generator>
requires std::assignable_from<Generator&, Philox>  //
    std::vector<Sampler<Stages, Generator>> fork_samples(const Sampler<Stages, Generator>& sampler,
                                                         Count n) {
  return try_fork_samples(sampler, n).value();
}

/// Borrowed rows of logits, in any format of `Logits` but the sparse one.
struct LogitMatrix {
  Logits values;           ///< All rows. The last needs no padding.
  Count columns = 0;       ///< The logits of one row.
  Count stride = columns;  ///< From the start of one row to that of the next, in logits.
};

/// What a batch takes beside its logits. Each span may be empty.
struct BatchInputs {
  std::span<const StepInputs> rows{};  ///< One for each row.
  std::span<Logprobs> logprobs{};      ///< One for each row, filled in as by `sample`.
  std::span<Workspace> workspaces{};   ///< One for each worker, lent to the rows that it runs.
};

/// The work on one row, which a parallel-for calls once for each row, from any thread.
class RowTask {
 public:
  /// Made by `sample_batch`.
  explicit RowTask(detail::FunctionRef<void(Count, std::optional<Count>)> run) : run_{run} {}

  /// `worker` picks one of `BatchInputs::workspaces`, and is needed only with those. Two calls
  /// that overlap must not name the same worker.
  void operator()(Count row, std::optional<Count> worker = std::nullopt) const {
    run_(row, worker);
  }

 private:
  detail::FunctionRef<void(Count, std::optional<Count>)> run_;
};

/// Called as `parallel_for(rows, task)`; returns when `task` has run for each row from 0.
template <class Function>
concept ParallelFor = std::invocable<Function&, Count, const RowTask&>;

namespace detail {

template <class S>
concept SamplesRows = requires(S& sampler, const Logits& logits) {
  { sampler.try_sample(logits) } -> std::same_as<Result<Token>>;
};

template <SamplesRows S>
S& sampler_in(S& sampler) {
  return sampler;
}

template <class Pointer>
requires SamplesRows<decltype(*std::declval<Pointer&>())>
auto& sampler_in(Pointer& pointer) { return *pointer; }

}  // namespace detail

/// A random-access range of samplers, or of pointers to different samplers.
template <class Range>
concept SamplerRange = requires(Range& samplers) {
  std::size(samplers);
  detail::sampler_in(samplers[0]);
};

namespace detail {

inline Status check_batch(const LogitMatrix& matrix, Count rows, const BatchInputs& inputs) {
  if (matrix.values.is_sparse())
    return make_error(ErrorCode::bad_input, "a matrix of logits cannot be a sparse list");
  Status shape = check_all({check_count("LogitMatrix::columns", matrix.columns, 1),
                            check_count("LogitMatrix::stride", matrix.stride, matrix.columns)});
  if (!shape) return shape;
  const Count size = matrix.values.size();
  const Count held = size < matrix.columns ? 0 : (size - matrix.columns) / matrix.stride + 1;
  if (held < rows) {
    return make_error(ErrorCode::bad_input, "the batch has ", rows, " samplers, but its ", size,
                      " logits make ", held, " rows of ", matrix.columns, " at a stride of ",
                      matrix.stride);
  }
  const auto one_each = [rows](std::string_view name, std::size_t given) -> Status {
    if (given == 0 || std::cmp_equal(given, rows)) return {};
    return make_error(ErrorCode::bad_input, "the batch has ", rows, " samplers, but ", name,
                      " has ", given, " entries");
  };
  return check_all({one_each("BatchInputs::rows", inputs.rows.size()),
                    one_each("BatchInputs::logprobs", inputs.logprobs.size())});
}

inline Logits row_of(const LogitMatrix& matrix, Count row) {
  Logits logits = matrix.values;
  LogitData& data = data_of(logits);
  const std::size_t width = bytes_per_logit(data.format);
  data.bytes = data.bytes.subspan(static_cast<std::size_t>(row * matrix.stride) * width,
                                  static_cast<std::size_t>(matrix.columns) * width);
  return logits;
}

template <SamplesRows S>
Result<Token> sample_row(S& sampler, const LogitMatrix& matrix, const BatchInputs& inputs,
                         Count row, std::optional<Count> worker) {
  const auto at = static_cast<std::size_t>(row);
  StepInputs step = inputs.rows.empty() ? StepInputs{} : inputs.rows[at];
  if (!inputs.workspaces.empty()) {
    if (!worker || *worker < 0 || *worker >= std::ssize(inputs.workspaces)) {
      return make_error(ErrorCode::bad_input, "the batch has ", inputs.workspaces.size(),
                        " workspaces, so the parallel-for must name a worker below that");
    }
    step.workspace = &inputs.workspaces[static_cast<std::size_t>(*worker)];
  }
  const Logits logits = row_of(matrix, row);
  return inputs.logprobs.empty() ? sampler.try_sample(logits, step)
                                 : sampler.try_sample(logits, inputs.logprobs[at], step);
}

}  // namespace detail

/// Has `samplers[i]` sample row i, and puts its token or its error in `tokens[i]`. A bad row fails
/// alone and leaves its sampler as it was. The call itself fails only if the shapes disagree, and
/// then changes nothing. Reusing `tokens` saves its allocation.
///
/// An exception, such as `std::bad_alloc`, leaves a row's task for `parallel_for` to pass on. Then
/// too, each sampler has either moved on by its token in `tokens`, or is as it was.
template <SamplerRange Samplers, ParallelFor Run>
Status try_sample_batch(Samplers&& samplers, const LogitMatrix& logits,
                        std::vector<Result<Token>>& tokens, Run&& parallel_for,
                        const BatchInputs& inputs = {}) {
  const auto rows = static_cast<Count>(std::size(samplers));
  if (Status shape = detail::check_batch(logits, rows, inputs); !shape) return shape;
  static const Error skipped{ErrorCode::bad_input, "the parallel-for did not run this row"};
  tokens.reserve(static_cast<std::size_t>(rows));  // A failed `assign` may empty them.
  tokens.assign(static_cast<std::size_t>(rows), skipped);
  const auto run = [&](Count row, std::optional<Count> worker) {
    if (row < 0 || row >= rows) return;
    const auto at = static_cast<std::size_t>(row);
    tokens[at] = detail::sample_row(detail::sampler_in(samplers[at]), logits, inputs, row, worker);
  };
  const RowTask task{run};
  parallel_for(rows, task);
  return {};
}

/// `try_sample_batch`, throwing if the shapes disagree. A bad row does not throw.
template <SamplerRange Samplers, ParallelFor Run>
void sample_batch(Samplers&& samplers, const LogitMatrix& logits,
                  std::vector<Result<Token>>& tokens, Run&& parallel_for,
                  const BatchInputs& inputs = {}) {
  try_sample_batch(samplers, logits, tokens, parallel_for, inputs).value();
}

}  // namespace tokendraw
