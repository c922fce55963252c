// The tests in C, and what only a C++ host can try: exceptions, failing allocations and threads.

#include <tokendraw/c.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "suites.h"
#include "support/allocations.hpp"

namespace {

constexpr std::array<float, 4> logits{0, 1, 2, 3};
const tokendraw_row row = [] {
  tokendraw_row made{};
  made.struct_size = sizeof made;
  made.logits = logits.data();
  made.count = logits.size();
  return made;
}();

/// Makes one call of the interface, and gives its status.
using Attempt = std::function<tokendraw_status(const std::function<tokendraw_status()>&)>;

tokendraw_status call_once(const std::function<tokendraw_status()>& call) { return call(); }

/// A model's handles, which threads may share.
struct Model {
  explicit Model(const Attempt& attempt = call_once) {
    attempt([&] {
      return tokendraw_vocabulary_from_tiktoken("YQ== 0\nYg== 1\nYw== 2\nZA== 3",
                                                TOKENDRAW_NUL_TERMINATED, nullptr, &vocabulary);
    });
    attempt([&] { return tokendraw_responder_new(vocabulary, nullptr, &responder); });
    const std::string_view json =
        R"({"regex": "[abc]{6}", "seed": 1, "logprobs": true, "top_logprobs": 2})";
    tokendraw_config_parse(json.data(), json.size(), 0, nullptr, nullptr, &config);
  }
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() {
    tokendraw_config_free(config);
    tokendraw_responder_free(responder);
    tokendraw_vocabulary_free(vocabulary);
  }

  /// The deltas of one reply and their chunks, up to the first call that fails.
  [[nodiscard]] std::string answer(const Attempt& attempt = call_once) const {
    const tokendraw_response_head head{sizeof head, "id", "model", 0};
    const tokendraw_delta* delta = nullptr;
    tokendraw_reply* reply = nullptr;
    std::string text;
    attempt([&] { return tokendraw_responder_start(responder, config, nullptr, 0, &reply); });
    while (attempt([&] { return tokendraw_reply_step(reply, &row); }) == TOKENDRAW_OK) {
      tokendraw_buffer saved{};
      attempt([&] { return tokendraw_reply_delta(reply, &delta); });
      attempt([&] { return tokendraw_reply_save(reply, &saved); });
      text.append(delta->content.data, delta->content.size).append(saved.data, saved.size);
      tokendraw_buffer_free(&saved);
      if (delta->finish != TOKENDRAW_UNFINISHED) break;
    }
    tokendraw_buffer chunk{};
    if (tokendraw_openai_chunk(&head, reply, 0, &chunk) == TOKENDRAW_OK) text += chunk.data;
    tokendraw_buffer_free(&chunk);
    tokendraw_reply_free(reply);
    return text;
  }

  tokendraw_vocabulary* vocabulary = nullptr;
  tokendraw_responder* responder = nullptr;
  tokendraw_config* config = nullptr;
};

/// Makes a sampler for the config, which the caller frees.
tokendraw_status make_sampler(std::string_view json, tokendraw_encode encode,
                              tokendraw_sampler** out) {
  const tokendraw_sampler_options options{sizeof options, nullptr, nullptr, encode, nullptr};
  tokendraw_config* config = nullptr;
  REQUIRE(tokendraw_config_parse(json.data(), json.size(), 0, nullptr, nullptr, &config) == 0);
  const tokendraw_status status = tokendraw_sampler_new(config, &options, out);
  tokendraw_config_free(config);
  return status;
}

}  // namespace

TEST_CASE("C draws NumPy's tokens", "[heavy]") {
  CHECK(golden_tokens_are_drawn(TOKENDRAW_SOURCE_DIR "/tests/peers/golden/tokens.txt"));
}
TEST_CASE("C samples") { CHECK(samplers_work()); }
TEST_CASE("C follows grammars") { CHECK(grammars_work()); }
TEST_CASE("C gets replies") { CHECK(replies_work()); }
TEST_CASE("C's mistakes are errors") { CHECK(misuse_is_refused()); }

TEST_CASE("the library names its version and its kernels") {
  CHECK(std::string{tokendraw_version()} == TOKENDRAW_PROJECT_VERSION);
  CHECK_FALSE(std::string_view{tokendraw_kernels()}.empty());
}

TEST_CASE("a lack of memory is a status, and the call can be made again") {
  std::size_t failures = 0;
  const Attempt fail_each_allocation = [&](const std::function<tokendraw_status()>& call) {
    tokendraw_status status = TOKENDRAW_OK;
    const auto work = [&] {
      try {
        status = call();
      } catch (...) {
        FAIL("an exception crossed the interface");
      }
      if (status == TOKENDRAW_OUT_OF_MEMORY) throw std::bad_alloc{};
    };
    for (std::size_t index = 0; support::fails_at_allocation(index, work); ++index) ++failures;
    CHECK(status == TOKENDRAW_OK);
    return status;
  };
  const std::string expected = Model{}.answer();
  CHECK(Model{fail_each_allocation}.answer(fail_each_allocation) == expected);
  CHECK(failures > 100);
  CHECK(std::string{tokendraw_last_error()} == "out of memory");
}

TEST_CASE("after reserve, a step allocates nothing") {
  tokendraw_sampler* sampler = nullptr;
  REQUIRE(make_sampler(R"({"top_p": 0.9, "logprobs": true, "top_logprobs": 2})", nullptr,
                       &sampler) == TOKENDRAW_OK);
  REQUIRE(tokendraw_sampler_reserve(sampler, 4, 10) == TOKENDRAW_OK);
  tokendraw_token token = -1;
  CHECK(support::bytes_allocated_by([&] { tokendraw_sampler_sample(sampler, &row, &token); }) == 0);
  CHECK(token >= 0);
  tokendraw_sampler_free(sampler);
}

TEST_CASE("an exception from a callback is a status") {
  const tokendraw_encode throwing = [](void*, const char* text, std::size_t, tokendraw_token*,
                                       std::size_t) -> int64_t {
    if (*text == '1') throw 1;
    throw std::runtime_error{"no tokenizer"};
  };
  tokendraw_sampler* sampler = nullptr;
  CHECK(make_sampler(R"({"bad_words": ["a"]})", throwing, &sampler) == TOKENDRAW_UNEXPECTED);
  CHECK(std::string{tokendraw_last_error()} == "no tokenizer");
  CHECK(make_sampler(R"({"bad_words": ["1"]})", throwing, &sampler) == TOKENDRAW_UNEXPECTED);
  CHECK(sampler == nullptr);
}

TEST_CASE("threads share a responder, and each has its own last error", "[threads]") {
  const std::string expected = Model{}.answer();
  REQUIRE(expected.find("\"finish_reason\":\"stop\"") != std::string::npos);
  REQUIRE(tokendraw_sampler_reset(nullptr) == TOKENDRAW_NULL_ARGUMENT);

  const Model model;
  std::array<int, 4> right{};
  std::vector<std::thread> threads;
  threads.reserve(right.size());
  for (int& count : right) {
    threads.emplace_back([&] {
      for (int reply = 0; reply < 80; ++reply) count += model.answer() == expected ? 1 : 0;
      tokendraw_reply_rollback(nullptr, 0);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == std::array{80, 80, 80, 80});
  CHECK(std::string{tokendraw_last_error()} == "the sampler is null");
}
