#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "lab/charts.hpp"
#include "lab/inputs.hpp"
#include "lab/report.hpp"
#include "support/caps.hpp"
#include "support/configs.hpp"

namespace config_test {

// The flags are tested on the program, by tests/project/release/4d4a1d7/flags.sh.
lab::Experiment run_lab(const lab::Options& options) {
  const lab::Row row = lab::load_row(options).value();
  return lab::experiment(row, lab::load_config(options).value(), options).value();
}

const std::string food = TOKENDRAW_SOURCE_DIR "/examples/lab/food.txt";

TEST_CASE("the lab reads a row however it is written") {
  using namespace std::string_literals;
  const std::vector<float> logits{4.5F, -0.5F};
  for (const std::string& text :
       {"4.5 -0.5"s, "4.5, \u22120.5\n"s, "4.5\r\n-.5\r\n\r\n"s, "[[ 4.5\n -5e-1]]"s, "4,5;-0,5"s,
        "tensor([4.5, -0.5], device='cuda:0')"s, "logit\n+4.5\n-0.5"s,
        "\xFF\xFE"
        "4\0.\0"
        "5\0 \0-\0.\0"
        "5\0"s}) {
    INFO(text);
    const lab::Row row = lab::parse_row(text).value();
    CHECK(row.logits == logits);
    CHECK(row.labels.empty());
  }
  for (const char* text :
       {"a=4.5 b=-0.5", "a 4.5\nb -0.5", "\xEF\xBB\xBF\"a\",\"4.5\"\r\n\"b\",\"-0.5\"",
        "a,b\n4.5,-0.5", "Foods 2024\n\ntoken;logit\na;4,5\nb;-0,5\n;", "4.5\ta\n-0.5\tb",
        R"({"a": 4.5, "b": -0.5})"}) {
    INFO(text);
    const lab::Row row = lab::parse_row(text).value();
    CHECK(row.logits == logits);
    CHECK(row.labels == Texts{"a", "b"});
  }
}

TEST_CASE("the lab refuses a row that it would have to guess") {
  for (const char* text :
       {"", "4,5\n3,5", "4,5 3,5", "1.5 2.5\n3.5 4.5", "[[1, 2], [3, 4]]", "1 x 2",
        "a 4.x\nb 1\nc 2", "a,1.5,0.7\nb,0.5,0.3", "a 1\nb\nc 2", "a 4,5\nb 3,5"}) {
    INFO(text);
    CHECK_FALSE(lab::parse_row(text));
  }
}

TEST_CASE("the lab tells a spreadsheet's total from a token") {
  for (const char* text : {"a,4.5\nb,-0.5\nTotal,4", "a;b;SUM\n4,5;-0,5;4,0",
                           "id,token,logit\n0,a,4.5\n1,b,-0.5\nGrand total,,4.01"}) {
    INFO(text);
    const lab::Row row = lab::parse_row(text).value();
    CHECK(row.logits == std::vector{4.5F, -0.5F});
    CHECK(row.labels.size() == 2);
    CHECK_THAT(row.notes.back(), ContainsSubstring("is left out"));
  }
  const lab::Row token = lab::parse_row("a 4.5\nb -0.5\ntotal 2").value();
  CHECK(token.labels == Texts{"a", "b", "total"});
  CHECK_THAT(token.notes.at(0), ContainsSubstring("is read as a token"));
  CHECK(lab::parse_row("a 1\nb 2\nc 3").value().logits.size() == 3);
}

TEST_CASE("the lab loses no token silently") {
  const auto error = [](const char* text) {
    return std::string{lab::parse_row(text).error().what()};
  };
  for (const char* text : {"4.5,,3.5", "4,5; ;3.5", "4.5\t\t3.5", R"("4.5","","3.5")"})
    CHECK_THAT(error(text), ContainsSubstring("line 1 has an empty cell before \"3.5\""));
  CHECK(error("a,b,c\n,3.5,2.5") == "line 1 has 3 labels for 2 logits");
  CHECK(error("a,b\n4.5,3.5,2.5") == "line 1 has 2 labels for 3 logits");
  CHECK(error("token,logit\na,n/a\nb,1\nc,2") == "line 2: \"n/a\" is not a number");
  CHECK(error("0,a,n/a\n1,b,1.5\n2,c,2.5") == "line 1: \"n/a\" is not a number");
  CHECK(lab::parse_row("4.5\n\n3.5").value().notes ==
        Texts{"line 2 has no logit, and is no token"});
  CHECK(lab::parse_row("# step 3\na 1\n# 2\nb 3").value().labels == Texts{"a", "#", "b"});
}

TEST_CASE("a flag wakes the settings that lay idle in the lab's config") {
  const lab::Experiment xtc = run_lab({.row = {food},
                                       .settings = {{"xtc_probability", "1"}, {"seed", "1"}},
                                       .config = R"({"xtc_threshold":0.3})"});
  CHECK(stages_of(xtc.config) == "xtc(probability=1, threshold=0.3, seed=1)");
  const lab::Experiment sampled = run_lab({.row = {food},
                                           .settings = {{"temperature", "2"}},
                                           .config = R"({"top_p":0.5})",
                                           .dialect = Dialect::transformers});
  CHECK(stages_of(sampled.config) ==
        "temperature(t=2) -> top_k(k=50, ties=keep_all) -> top_p(p=0.5)");
  CHECK(sampled.config.notes.empty());
  const lab::Experiment alone = run_lab({.row = {food},
                                         .settings = {{"seed", "1"}},
                                         .config = R"({"mirostat":2})",
                                         .dialect = Dialect::llama_cpp});
  CHECK(stages_of(alone.config) == "temperature(t=0.8) -> mirostat2(tau=5, eta=0.1)");
}

TEST_CASE("the lab reads 16 MiB of text and 1 GiB of .npy, and no more", "[heavy]") {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() /
      ("tokendraw-lab-" + std::to_string(Config{}.generator().seed()));
  // The file is sparse, and takes no room on the disk.
  const auto outcome = [&](const char* start, std::uintmax_t size, rlim_t megabytes) {
    std::ofstream{path} << start;
    std::filesystem::resize_file(path, size);
    const support::Caps caps{megabytes, 30};
    const td::Result<std::string> bytes = lab::read_file(path.string());
    std::filesystem::remove(path);
    return bytes ? std::to_string(bytes->size()) : bytes.error().what();
  };
  CHECK(outcome("1 2", 16 << 20, 40) == "16777216");
  CHECK_THAT(outcome("1 2", (16 << 20) + 1, 8), ContainsSubstring("longer than 16 MiB"));
  CHECK(outcome("\x93NUMPY", 1 << 30, 1200) == "1073741824");
  for (const std::uintmax_t size : {(1ULL << 30U) + 1, 1ULL << 33U})
    CHECK_THAT(outcome("\x93NUMPY", size, 8), ContainsSubstring("longer than 1024 MiB"));

  const support::Caps caps{100, 10};
  CHECK_THAT(lab::read_file("/dev/zero").error().what(), ContainsSubstring("longer than 16 MiB"));
}

TEST_CASE("the lab runs the stages in the order of their flags") {
  const auto kept = [](const lab::Options& options) {
    return run_lab(options).steps.stages.back().kept.size();
  };
  CHECK(kept({.row = {food}, .settings = {{"top_p", "0.9"}, {"temperature", "2"}}}) == 5);
  CHECK(kept({.row = {food}, .settings = {{"temperature", "2"}, {"top_p", ".9"}}}) == 7);
  CHECK(kept({.row = {food}, .settings = {{"temperature", "2"}, {"min_p", "0.1"}}}) == 8);
  CHECK(kept({.row = {food}, .settings = {{"top_k", "3"}}, .dialect = Dialect::llama_cpp}) == 3);
  CHECK(kept({.row = {"1", "-2", "3"}, .settings = {{"greedy", "true"}}}) == 1);
}

TEST_CASE("the lab's draws fit what it expects, with XTC's coin too") {
  for (const char* rule : {"cumulative", "race"}) {
    const lab::Experiment found = run_lab({.row = {food},
                                           .settings = {{"top_k", "2"},
                                                        {"xtc_probability", "0.5"},
                                                        {"seed", "1"},
                                                        {"draw_rule", rule}},
                                           .draws = 4000});
    const double expected = 0.5 / (1 + std::exp(-0.5));
    CHECK(found.expected[0] == Approx(expected));
    CHECK(static_cast<double>(found.drawn[0]) / 4000 == Approx(expected).margin(0.03));
  }
}

TEST_CASE("the lab marks cut tokens, and colours only when told") {
  const lab::Experiment found =
      run_lab({.row = {food}, .settings = {{"top_k", "3"}}, .show = 4, .tokens = {"kale"}});
  const std::string plain = lab::Charts{found, false}.draw();
  CHECK_THAT(plain, ContainsSubstring("39.3%") && ContainsSubstring("cut") &&
                        ContainsSubstring("kale") && !ContainsSubstring("toast") &&
                        !ContainsSubstring("\x1b"));
  CHECK_THAT((lab::Charts{found, true}.draw()), ContainsSubstring("\x1b[31m"));
  const lab::Json report = td::detail::parse_json(lab::json_report(found)).value();
  CHECK(report.find("tokens")->items()[3].find("removed_by")->text() == "top_k(k=3)");
}

TEST_CASE("the lab names a bad option") {
  CHECK_THROWS_WITH(run_lab({.row = {food}, .settings = {{"top_q", "1"}}}),
                    ContainsSubstring("did you mean"));
  CHECK_THROWS_WITH(run_lab({.row = {"1", "2"}, .row_index = 1}),
                    ContainsSubstring("--row is for a .npy"));
  CHECK_THROWS_WITH(run_lab({.row = {food}, .labels = "a,b"}),
                    ContainsSubstring("2 labels for 10"));
  CHECK_THROWS_WITH(run_lab({.row = {"missing.txt"}}), ContainsSubstring("cannot be read"));
  CHECK_THROWS_WITH(run_lab({.row = {"1", "nan"}}), ContainsSubstring("index 1"));
}

}  // namespace config_test
