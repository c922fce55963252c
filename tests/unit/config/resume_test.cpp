#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <string>
#include <vector>

#include "support/configs.hpp"
#include "support/rows.hpp"

namespace config_test {

constexpr td::Count run_length = 24;

std::string to_hex(const std::vector<std::byte>& bytes) {
  std::string text;
  for (const std::byte byte : bytes) {
    for (const int shift : {4, 0})
      text += "0123456789abcdef"[std::to_integer<int>(byte >> shift) & 15];
  }
  return text;
}

std::vector<std::byte> from_hex(const std::string& text) {
  std::vector<std::byte> bytes;
  for (std::size_t at = 0; at < text.size(); at += 2)
    bytes.push_back(static_cast<std::byte>(std::stoi(text.substr(at, 2), nullptr, 16)));
  return bytes;
}

void advance(td::AnySampler& sampler) {
  const auto step = static_cast<std::size_t>(sampler.history().output_size());
  sampler.sample(support::zipf_row(200, 1.2, step % 2));
}

/// The whole output, once the run has gone to its end.
std::string finish(td::AnySampler sampler) {
  while (sampler.history().output_size() < run_length) advance(sampler);
  std::string text;
  for (const td::Token token : sampler.history().output()) text += std::to_string(token) + " ";
  return text;
}

TEST_CASE("a run saved at any step goes on alike in a new process") {
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() /
      ("tokendraw-resume-" + std::to_string(Config{}.generator().seed()));
  std::ofstream out{file};
  for (const char* json : {
           R"({"mirostat":2,"mirostat_tau":3,"mirostat_eta":0.5,"repetition_penalty":1.3,
               "frequency_penalty":0.2,"presence_penalty":0.4,"penalty_window":7})",
           R"({"mirostat":1,"mirostat_tau":4,"temperature":1.2,"stream":9})",
           R"({"dry_multiplier":1,"dry_sequence_breakers":[],"xtc_probability":0.5,"min_p":0.01,
               "adaptive_target":0.2,"no_repeat_ngram_size":4})"}) {
    Config config = Config::parse(json);
    config.seed = 11;
    td::AnySampler sampler = td::make_sampler(config);
    sampler.prompt({3, 1, 4, 1, 5});
    const std::string expected = finish(sampler);
    for (; sampler.history().output_size() < run_length; advance(sampler)) {
      out << std::quoted(config.to_json()) << ' ' << to_hex(sampler.save()) << ' '
          << std::quoted(expected) << '\n';
    }
  }
  out.close();
  const int status = std::system(("TOKENDRAW_SAVED_RUNS='" + file.string() + "' '" +
                                  TOKENDRAW_TEST_PROGRAM + "' 'the new process' -r compact")
                                     .c_str());
  std::filesystem::remove(file);
  CHECK(status == 0);
}

TEST_CASE("the new process", "[.]") {
  const char* file = std::getenv("TOKENDRAW_SAVED_RUNS");
  if (file == nullptr) SKIP("only the test above starts this");
  std::ifstream in{file};
  td::Count runs = 0;
  for (std::string record, state, expected;
       in >> std::quoted(record) >> state >> std::quoted(expected); ++runs) {
    td::AnySampler sampler = td::make_sampler(Config::parse(record));
    sampler.restore(from_hex(state));
    REQUIRE(finish(sampler) == expected);
  }
  CHECK(runs == 3 * run_length);
}

TEST_CASE("a saved state of version 1 opens") {
  // Saved after the prompt and 6 tokens. Later releases must read it: never edit these bytes.
  const std::string saved =
      "746f6b6e6472617701000000000000001c0c7a5f8b8f57af0600000000000000000000000000f0bf"
      "00000000000000002a0000000000000000000000000000000600000000000000ffffffffffffff7f"
      "ffffffffffffff7f0000000000000000030000000000000006000000000000000900000000000000"
      "030000000100000004000000700000001100000078000000110000000f00000011000000ebf47c44"
      "212e1a40ebf47c44212e1a40000000000000000006000000000000000000000000001840f323c326"
      "f6b4174066af225bdf6e184011e8895452fd17400199da5d38b61840ef766a6aec771940f1037e36"
      "338470c1";
  const Config config = Config::parse(
      R"({"version":1,"order":["repetition_penalty","temperature","top_k","mirostat"],
          "repetition_penalty":1.3,"temperature":0.9,"top_k":50,"mirostat":2,"mirostat_tau":3,
          "seed":42})");
  td::AnySampler original = td::make_sampler(config);
  original.prompt({3, 1, 4});
  while (original.history().output_size() < 6) advance(original);

  td::AnySampler restored = td::make_sampler(config);
  restored.restore(from_hex(saved));
  CHECK(finish(restored) == finish(original));
  restored.rollback(2);
  original.rollback(2);
  CHECK(finish(restored) == finish(original));

  td::AnySampler other = td::make_sampler(Config::parse(R"({"mirostat":2})"));
  CHECK(other.try_restore(from_hex(saved)).error().code() == td::ErrorCode::bad_state);
}

}  // namespace config_test
