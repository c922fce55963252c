#pragma once

#include <llama.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <random>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/sampler/any_sampler.hpp"

namespace tokendraw {
namespace detail {

/// llama.cpp's records, as logits and back. They are read where they lie: a model has evicted any
/// memory that they could be copied to.
class LlamaRecords {
 public:
  /// Also clears each `p`. The result lasts until the next call.
  Logits read(std::span<llama_token_data> records, const Kernels& kernels) {
    static_assert(sizeof(llama_token_data) == sizeof(Record) &&
                  offsetof(llama_token_data, id) == offsetof(Record, id) &&
                  offsetof(llama_token_data, logit) == offsetof(Record, logit));
    maxima_.resize(in_groups(blocks_for(records.size())));
    const RecordScan found = kernels.rows.scan_records(std::as_bytes(records), maxima_);
    scan_ = {found, maxima_};
    Logits logits;
    data_of(logits) = {.bytes = std::as_bytes(records), .format = Format::record, .scan = &scan_};
    if (!found.cleared) {
      for (llama_token_data& record : records) record.p = 0;
    }
    // A few records in order may be what a filter left, and then tell no vocabulary's size.
    whole_row_ = found.in_order && records.size() >= 256;
    if (whole_row_) return logits;
    ids_.clear();
    for (const llama_token_data& record : records) ids_.push_back(record.id);
    return Logits::sparse(ids_, logits);
  }

  /// Gives the records that were read last their `p`, and finds the index of `token`.
  std::int64_t write(std::span<llama_token_data> records, std::span<const TokenProbability> kept,
                     Token token) const {
    if (whole_row_) {
      for (const auto [id, probability] : kept)
        records[static_cast<std::size_t>(id)].p = static_cast<float>(probability);
      return token;
    }
    for (llama_token_data& record : records) {
      const auto found = std::partition_point(
          kept.begin(), kept.end(), [&](const auto& entry) { return entry.id < record.id; });
      if (found != kept.end() && found->id == record.id)
        record.p = static_cast<float>(found->probability);
    }
    return std::find(ids_.begin(), ids_.end(), token) - ids_.begin();
  }

 private:
  std::vector<float> maxima_;
  FinishedScan scan_{};
  std::vector<Token> ids_;
  bool whole_row_ = false;
};

/// A `llama_sampler` that owns `state`. If making it throws, `state` is freed.
template <class State>
llama_sampler* llama_sampler_of(llama_sampler_i* table, std::unique_ptr<State> state) {
  llama_sampler* made = llama_sampler_init(table, state.get());
  static_cast<void>(state.release());
  return made;
}

/// The state behind a `llama_sampler`.
class LlamaAdapter {
 public:
  LlamaAdapter(AnySampler sampler, Token fallback)
      : sampler_{std::move(sampler)},
        first_source_{parts_of(sampler_).source},
        fallback_{fallback},
        in_prompt_{sampler_.history().output_size() == 0} {}

  void accept(Token token) {
    if (std::exchange(fell_back_, false) && token == fallback_) return;
    guard([&]() -> Status {
      if (!in_prompt_ || token < 0) return sampler_.try_accept(token);
      prompt_.push_back(token);  // Stages index a prompt at once, so it is handed over whole.
      return {};
    });
  }

  void apply(llama_token_data_array& array) {
    fell_back_ = !guard([&] { return select(array); });
    if (!fell_back_ || array.size == 0) return;
    array.data[0] = {fallback_, 0, 1};
    array.size = 1;
    array.selected = 0;
  }

  void reset() {
    error_.reset();
    guard([&] {
      Source<AnyGenerator> source = first_source_;
      sampler_.reset();
      parts_of(sampler_).source = std::move(source);
      prompt_.clear();
      in_prompt_ = true;
      fell_back_ = false;
      return Status{};
    });
  }

  /// Null if the copy throws.
  llama_sampler* clone(llama_sampler_i* table) {
    llama_sampler* copy = nullptr;
    guard([&] {
      copy = llama_sampler_of(table, std::make_unique<LlamaAdapter>(*this));
      return Status{};
    });
    return copy;
  }

  std::optional<Error> take_error() { return std::exchange(error_, std::nullopt); }

 private:
  Status select(llama_token_data_array& array) {
    if (!prompt_.empty()) {
      if (Status added = sampler_.try_prompt(prompt_); !added) return added;
      prompt_.clear();
    }
    in_prompt_ = false;
    const DefaultFloatMode mode;
    const Logits row = records_.read({array.data, array.size}, sampler_.kernels());
    // One run of the stages gives both the token and the probabilities.
    const auto list_kept = [this](Step& step, Token /*token*/) {
      list_distribution(step, kept_);
      return Status{};
    };
    const Result<Token> token =
        parts_of(sampler_).choose(row, {}, {.accepts = false, .score = list_kept});
    if (!token) return token.error();
    array.selected = records_.write({array.data, array.size}, kept_, *token);
    return {};
  }

  /// Runs `call` and keeps its error. A user's stage may throw, and llama.cpp's interface is C.
  template <std::invocable Call>
  bool guard(const Call& call) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
      try {
        return keep(call());
      } catch (const Error& error) {
        return keep(error);
      } catch (const std::bad_alloc&) {
        return keep(out_of_memory_);
      } catch (const std::exception& error) {
        return keep(make_error(ErrorCode::unsupported, "an exception was thrown: ", error.what()));
      } catch (...) {
        return keep(Error{ErrorCode::unsupported, "an exception was thrown"});
      }
    } catch (const std::bad_alloc&) {
      return keep(out_of_memory_);  // There was no room for the message.
    }
#else
    return keep(call());
#endif
  }

  bool keep(const Status& status) {
    if (!status && !error_) error_ = status.error();
    return status.has_value();
  }

  AnySampler sampler_;
  Source<AnyGenerator> first_source_;
  Token fallback_;
  bool in_prompt_;
  bool fell_back_ = false;  ///< The last `apply` failed, and its token is not to be accepted.
  std::vector<Token> prompt_;
  LlamaRecords records_;
  std::vector<TokenProbability> kept_;  ///< Of the last step; a member only to save its allocation.
  /// Made beforehand, as copying an error takes no memory.
  Error out_of_memory_{ErrorCode::limit_exceeded, "out of memory"};
  std::optional<Error> error_;
};

inline LlamaAdapter& adapter_of(const llama_sampler* sampler) {
  return *static_cast<LlamaAdapter*>(sampler->ctx);
}

/// llama.cpp wants a pointer to a table that is not constant. Nothing writes to it.
inline llama_sampler_i* llama_interface() {
  static llama_sampler_i table = [] {
    llama_sampler_i made{};
    made.name = [](const llama_sampler*) { return "tokendraw"; };
    made.accept = [](llama_sampler* self, llama_token token) { adapter_of(self).accept(token); };
    made.apply = [](llama_sampler* self, llama_token_data_array* array) {
      adapter_of(self).apply(*array);
    };
    made.reset = [](llama_sampler* self) { adapter_of(self).reset(); };
    made.clone = [](const llama_sampler* self) { return adapter_of(self).clone(self->iface); };
    made.free = [](llama_sampler* self) { delete &adapter_of(self); };
    return made;
  }();
  return &table;
}

}  // namespace detail

/// A copy of any sampler as a `llama_sampler`, to stand alone or last in a chain. Release it with
/// `llama_sampler_free`.
///
/// Each `apply` is a `draw`. Tokens accepted before the first one are the prompt. `reset` also
/// rewinds the generator. A step that fails selects `fallback`, for which an end-of-generation
/// token serves well, and keeps its error for `take_error`.
inline llama_sampler* to_llama_sampler(AnySampler sampler, Token fallback = LLAMA_TOKEN_NULL) {
  auto adapter = std::make_unique<detail::LlamaAdapter>(std::move(sampler), fallback);
  return detail::llama_sampler_of(detail::llama_interface(), std::move(adapter));
}

/// The first error since the last call or `reset`, of a sampler from `to_llama_sampler` or of a
/// chain that holds one.
inline std::optional<Error> take_error(llama_sampler* sampler) {
  if (sampler == nullptr) return std::nullopt;
  if (sampler->iface == detail::llama_interface()) return detail::adapter_of(sampler).take_error();
  if (std::string_view{llama_sampler_name(sampler)} != "chain") return std::nullopt;
  for (std::int32_t at = 0; at < llama_sampler_chain_n(sampler); ++at) {
    if (std::optional<Error> error = take_error(llama_sampler_chain_get(sampler, at))) return error;
  }
  return std::nullopt;
}

}  // namespace tokendraw
