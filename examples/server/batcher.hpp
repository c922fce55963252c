#pragma once

// Continuous batching: each round runs the model once for all sequences, and steps their replies.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <tokendraw/adapters/llama/direct.hpp>
#include <tokendraw/request.hpp>
#include <utility>
#include <vector>

#include "common/gguf_model.hpp"

namespace server {

namespace td = tokendraw;

/// One request. Its sequences are dropped when the last pointer to it goes.
struct Job {
  [[nodiscard]] bool is_done() const {
    const auto has_finished = [](const td::Reply& reply) { return reply.finish_reason(); };
    return error || std::all_of(choices.begin(), choices.end(), has_finished);
  }

  std::mutex mutex;  // for all below
  std::condition_variable changed;
  std::vector<td::Reply> choices;
  std::vector<std::pair<td::Count, td::Delta>> unsent;  ///< By choice.
  std::optional<td::Error> error;
};

class Batcher {
 public:
  Batcher(const common::GgufModel& model, int slots, int length, int threads)
      : slots_(static_cast<std::size_t>(slots)) {
    llama_context_params params = llama_context_default_params();
    params.n_seq_max = static_cast<std::uint32_t>(slots);
    params.n_ctx = static_cast<std::uint32_t>(slots * length);
    params.kv_unified = true;  // Else slots that are not neighbours run in batches of their own.
    params.n_threads = params.n_threads_batch = threads;
    context_.reset(llama_init_from_model(model.model(), params));
    if (!context_) throw std::runtime_error{"llama.cpp cannot make a context of that size"};
    thread_ = std::jthread{[this](const std::stop_token& stop) {
      while (admit(stop)) run_round();
    }};
  }

  void submit(const std::shared_ptr<Job>& job, const std::vector<td::Token>& prompt) {
    const std::lock_guard lock{mutex_};
    for (std::size_t choice = 0; choice < job->choices.size(); ++choice)
      waiting_.push_back({job, choice, prompt});
    has_work_.notify_one();
  }

  /// The sequences that run or wait.
  [[nodiscard]] std::size_t load() {
    const std::lock_guard lock{mutex_};
    return running_ + waiting_.size();
  }

 private:
  struct Sequence {
    std::weak_ptr<Job> job{};
    std::size_t choice = 0;
    std::vector<td::Token> unread{};  ///< By the model.
    std::vector<td::Token> read{};    ///< What its slot of the KV cache holds.
  };

  static constexpr std::size_t round_tokens = 256;

  /// Fills the free slots, and sleeps while all are empty.
  bool admit(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    return has_work_.wait(lock, stop, [&] {
      running_ = 0;
      for (llama_seq_id id = 0; Sequence & slot : slots_) {
        while (slot.job.expired() && !waiting_.empty()) {
          take_over(slot, id, std::move(waiting_.front()));
          waiting_.pop_front();
        }
        running_ += slot.job.expired() ? 0 : 1;
        ++id;
      }
      return running_ > 0;
    }) && !stop.stop_requested();
  }

  /// The start that the new prompt shares with the slot's last sequence stays in the KV cache.
  void take_over(Sequence& slot, llama_seq_id id, Sequence next) {
    std::vector<td::Token>& prompt = next.unread;
    auto shared =
        std::mismatch(prompt.begin(), prompt.end() - 1, slot.read.begin(), slot.read.end()).first;
    llama_memory_t cache = llama_get_memory(context_.get());
    // A recurrent model cannot drop the end of a sequence.
    if (!llama_memory_seq_rm(cache, id, static_cast<llama_pos>(shared - prompt.begin()), -1)) {
      llama_memory_seq_rm(cache, id, -1, -1);
      shared = prompt.begin();
    }
    next.read.assign(prompt.begin(), shared);
    prompt.erase(prompt.begin(), shared);
    slot = std::move(next);
  }

  /// A long prompt is read over several rounds, so that the others go on meanwhile.
  void run_round() {
    std::vector<td::Token> tokens;
    std::vector<llama_seq_id> ids(slots_.size());
    std::vector<llama_seq_id*> owners;
    std::vector<std::int8_t> wants_row;
    for (std::size_t at = 0; at < slots_.size(); ++at) {
      std::vector<td::Token>& unread = slots_[at].unread;
      if (slots_[at].job.expired()) continue;
      const auto end = unread.begin() + std::min<std::ptrdiff_t>(std::ssize(unread), share());
      tokens.insert(tokens.end(), unread.begin(), end);
      slots_[at].read.insert(slots_[at].read.end(), unread.begin(), end);
      unread.erase(unread.begin(), end);
      ids[at] = static_cast<llama_seq_id>(at);
      owners.resize(tokens.size(), &ids[at]);
      wants_row.resize(tokens.size());
      wants_row.back() = unread.empty() ? 1 : 0;
    }
    if (tokens.empty()) return;
    std::vector<std::int32_t> one_each(tokens.size(), 1);
    const auto size = static_cast<std::int32_t>(tokens.size());
    const bool has_run =
        llama_decode(context_.get(), {size, tokens.data(), nullptr, nullptr, one_each.data(),
                                      owners.data(), wants_row.data()}) == 0;
    for (std::size_t row = 0; row < tokens.size(); ++row) {
      if (wants_row[row] != 0 || !has_run)
        step(slots_[static_cast<std::size_t>(*owners[row])], has_run ? static_cast<int>(row) : -1);
    }
  }

  [[nodiscard]] std::ptrdiff_t share() const {
    return static_cast<std::ptrdiff_t>(std::max<std::size_t>(round_tokens / slots_.size(), 1));
  }

  /// `row` is -1 if the model has failed.
  void step(Sequence& sequence, int row) {
    if (row < 0) sequence.read.clear();
    const std::shared_ptr<Job> job = sequence.job.lock();
    if (!job) return;
    const std::lock_guard lock{job->mutex};
    td::Reply& reply = job->choices[sequence.choice];
    const td::Result<const td::Delta*> delta =
        row < 0 ? td::Error{td::ErrorCode::bad_input, "llama_decode failed"}
                : reply.try_step(td::logits_of(context_.get(), row));
    if (delta) {
      job->unsent.emplace_back(sequence.choice, **delta);
      sequence.unread = {(*delta)->token};
    } else {
      job->error = delta.error();
    }
    if (!delta || reply.finish_reason()) sequence.job.reset();
    job->changed.notify_one();
  }

  llama_context_ptr context_;
  std::vector<Sequence> slots_;  // by llama.cpp's sequence id; the thread's alone
  std::mutex mutex_;             // for the next three
  std::condition_variable_any has_work_;
  std::deque<Sequence> waiting_;
  std::size_t running_ = 0;
  std::jthread thread_;
};

}  // namespace server
