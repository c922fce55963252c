#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace tokendraw {

/// The kind of an `Error`. Its message gives the particulars.
enum class ErrorCode {
  bad_parameter,      ///< A setting or an argument is outside its range.
  bad_logit,          ///< NaN or +inf stands at an allowed position.
  overflow,           ///< A stage turned a finite logit into NaN or +inf.
  empty_row,          ///< The row has no logits.
  no_candidates,      ///< Every token is masked.
  bad_token,          ///< A token id is negative, repeated or past the vocabulary.
  forbidden_token,    ///< A grammar does not allow the token here.
  bad_input,          ///< A step's mask, second row or sparse list is missing or does not fit.
  truncated_list,     ///< The answer depends on tokens that a sparse list leaves out.
  bad_probabilities,  ///< Given probabilities are not a distribution.
  bad_rollback,       ///< More tokens are to be undone than can be.
  bad_state,          ///< Saved bytes are damaged or belong to another sampler.
  bad_config,         ///< A field of a config has the wrong name, type or range.
  bad_vocabulary,     ///< A vocabulary or a tokenizer file cannot be used.
  syntax,             ///< JSON, a regex, GBNF or a schema is malformed.
  unsupported,        ///< The input is well formed, but cannot be honoured exactly.
  unsatisfiable,      ///< No text fits the grammar or the budget.
  limit_exceeded,     ///< The input is past a stated limit.
};

/// What every failing call throws, and what its `try_` twin returns.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error{message}, code_{code} {}

  /// The kind of fault; `what()` names its cause.
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

namespace detail {

/// Throws. Without exceptions it prints and aborts: such programs use the `try_` calls.
[[noreturn]] inline void raise(const Error& error) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw error;
#else
  std::fprintf(stderr, "tokendraw: %s\n", error.what());
  std::abort();
#endif
}

}  // namespace detail

/// A value, or the `Error` that kept a `try_` call from giving one.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_{std::move(value)} {}
  Result(Error error) : error_{std::move(error)} {}

  /// Whether the call succeeded.
  [[nodiscard]] bool has_value() const noexcept { return value_.has_value(); }
  explicit operator bool() const noexcept { return has_value(); }

  /// The value. Throws the error if there is none.
  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T value() && { return std::move(checked(*this)); }

  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(value()); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

  /// The error. Only for a result without a value.
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  static auto& checked(auto& self) {
    if (!self.value_) detail::raise(*self.error_);
    return *self.value_;
  }

  std::optional<T> value_;
  std::optional<Error> error_;
};

/// Success, or the `Error` of a `try_` call that gives no value.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_{std::move(error)} {}

  /// Whether the call succeeded.
  [[nodiscard]] bool has_value() const noexcept { return !error_.has_value(); }
  explicit operator bool() const noexcept { return has_value(); }

  /// Throws the error if there is one.
  void value() const {
    if (error_) detail::raise(*error_);
  }

  /// The error. Only for a failed result.
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

/// The outcome of a call that gives no value.
using Status = Result<void>;

}  // namespace tokendraw
