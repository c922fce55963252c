// What users stored with this release opens whole and unchanged.

#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "requests.hpp"
#include "scenes.hpp"

namespace pinned::stored {

struct Entry {
  std::string description;
  std::vector<std::byte> state;
  std::string sequel;
};

inline std::string read_file(const std::string& name) {
  const std::ifstream file{std::filesystem::path{TOKENDRAW_RELEASES_DIR} / "4d4a1d7/stored" / name};
  REQUIRE(file.is_open());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

inline std::map<std::string, Entry> read_entries(const std::string& file) {
  std::map<std::string, Entry> entries;
  std::istringstream lines{read_file(file)};
  for (std::string name, hex; std::getline(lines >> std::ws, name);) {
    Entry& entry = entries[name];
    std::getline(lines, entry.description);
    std::getline(lines, hex);
    std::getline(lines, entry.sequel);
    for (std::size_t at = 0; at < hex.size(); at += 2)
      entry.state.push_back(static_cast<std::byte>(std::stoi(hex.substr(at, 2), nullptr, 16)));
  }
  return entries;
}

/// Reads a state of version 1 whose generator is Philox and whose one stage is a `GrammarMask`.
inline void check_forgotten(const std::vector<std::byte>& state, td::Count forgotten) {
  td::StateReader in{state};
  constexpr int frame = 3;
  constexpr int generator = 6;
  constexpr int history_counts = 5;
  for (int word = 0; word < frame + generator + history_counts; ++word) in.read_bits();
  in.read_tokens();
  in.read_bits();  // The fingerprint.
  CHECK(in.read_count() == forgotten);
  if (forgotten > 0) {
    CHECK_FALSE(in.read_bytes().empty());  // The parser's own state.
    CHECK(in.read_tokens().size() <= std::size_t{bounded_depth});
  }
  CHECK(in.ok());
}

inline void check_opens(const Scene& scene, const Entry& entry) {
  INFO(scene.name);
  td::AnySampler sampler = scene.fresh();
  CHECK(sampler.describe() == entry.description);
  sampler.restore(entry.state);
  CHECK(sequel(sampler, scene.width, scene.rest) == entry.sequel);
  CHECK_FALSE(sampler.try_rollback(sampler.history().undoable() + 1).has_value());
  CHECK(sampler.try_restore(sampler.save()).has_value());
}

TEST_CASE("4d4a1d7: saved stages and generators open, and a seed leads to the same place") {
  const std::map<std::string, Entry> entries = read_entries("samplers.txt");
  for (const Scene& scene : all_scenes()) {
    if (scene.forgotten) continue;
    check_opens(scene, entries.at(scene.name));
    INFO(scene.name);
    td::AnySampler sampler = scene.fresh();
    scene.advance(sampler);
    CHECK(sequel(sampler, scene.width, scene.rest) == entries.at(scene.name).sequel);
  }
}

TEST_CASE("4d4a1d7: a state saved by an AnySampler opens in a sampler of plain types") {
  const Entry entry = read_entries("samplers.txt").at("minstd_rand");
  td::Sampler sampler{td::Pipeline{td::Xtc{0.5}}, std::minstd_rand{}};
  sampler.restore(entry.state);
  CHECK(sequel(sampler, narrow, {}) == entry.sequel);
}

TEST_CASE("4d4a1d7: saved matchers open, from their tokens and from their parsers' states") {
  const std::map<std::string, Entry> entries = read_entries("samplers.txt");
  for (const Scene& scene : all_scenes()) {
    if (!scene.forgotten) continue;
    check_opens(scene, entries.at(scene.name));
    INFO(scene.name);
    check_forgotten(entries.at(scene.name).state, *scene.forgotten);
  }
}

TEST_CASE("4d4a1d7: records give the same samplers and tokens") {
  const std::map<std::string, Entry> entries = read_entries("records.txt");
  for (const Request& request : all_requests()) {
    INFO(request.name);
    const Entry& entry = entries.at(request.name);
    const td::Config config = td::Config::parse(read_file(request.name + ".json"));
    td::AnySampler sampler = sampler_of(config);
    CHECK(sampler.describe() == entry.description);
    CHECK(rest_of_reply(begun(sampler)) == entry.sequel);
    CHECK(sampler_of(td::Config::parse(config.to_json())).describe() == entry.description);
    sampler.restore(entry.state);
    CHECK(rest_of_reply(sampler) == entry.sequel);
    if (!request.constrained)
      CHECK(rest_of_reply(begun(sampler_of(config_of(request)))) == entry.sequel);
  }
}

TEST_CASE("4d4a1d7: a record keeps the settings that the engine reads") {
  const td::Config config = td::Config::parse(read_file("native.json"));
  CHECK(config.n == 2);
  CHECK(config.max_tokens == 30);
  CHECK(config.max_length == 99);
  CHECK(config.stop == std::vector<std::string>{"\xC3\xA9\n"});
  CHECK(config.include_stop);
  CHECK(config.stop_ids() == Tokens{0, 4});
  CHECK(config.logprob_request().value_or(td::Logprobs{}).top == 2);
  CHECK(config.logprob_kind == td::LogprobKind::final);
  CHECK(config.prompt_logprobs == 1);

  const td::Config beams = td::Config::parse(read_file("native_beams.json"));
  CHECK(beams.num_beams == 3);
  CHECK(beams.length_penalty == 0.5);
  CHECK(beams.early_stopping == td::EarlyStopping::never);
}

}  // namespace pinned::stored
