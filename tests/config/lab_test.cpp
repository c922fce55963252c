#include <cmath>
#include <string>
#include <vector>

#include "config/helpers.hpp"
#include "lab/charts.hpp"
#include "lab/inputs.hpp"
#include "lab/report.hpp"

namespace config_test {

lab::Experiment run_lab(const Texts& words) {
  const lab::Options options = lab::parse_options(words).value();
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

TEST_CASE("the lab runs the stages in the order of their flags") {
  const auto kept = [](const Texts& words) {
    return run_lab(words).steps.stages.back().kept.size();
  };
  CHECK(kept({food, "--top-p", "0.9", "--temperature", "2"}) == 5);
  CHECK(kept({food, "--temperature=2", "--top-p", ".9"}) == 7);
  CHECK(kept({food, "--temperature", "2", "--min-p", "0.1"}) == 8);
  CHECK(kept({food, "--dialect", "llama_cpp", "--top-k", "3"}) == 3);
  CHECK(kept({"1", "-2", "3", "--greedy"}) == 1);
}

TEST_CASE("the lab's draws fit what it expects, with XTC's coin too") {
  const lab::Experiment found =
      run_lab({food, "--top-k", "2", "--xtc-probability", "0.5", "--seed", "1", "--draws", "4000"});
  const double expected = 0.5 / (1 + std::exp(-0.5));
  CHECK(found.expected[0] == Approx(expected));
  CHECK(static_cast<double>(found.drawn[0]) / 4000 == Approx(expected).margin(0.03));
}

TEST_CASE("the lab marks cut tokens, and colours only when told") {
  const lab::Experiment found = run_lab({food, "--top-k", "3", "--show", "4", "--token", "kale"});
  const std::string plain = lab::Charts{found, false}.draw();
  CHECK_THAT(plain, ContainsSubstring("39.3%") && ContainsSubstring("cut") &&
                        ContainsSubstring("kale") && !ContainsSubstring("toast") &&
                        !ContainsSubstring("\x1b"));
  CHECK_THAT((lab::Charts{found, true}.draw()), ContainsSubstring("\x1b[31m"));
  const lab::Json report = td::detail::parse_json(lab::json_report(found)).value();
  CHECK(report.find("tokens")->items()[3].find("removed_by")->text() == "top_k(k=3)");
}

TEST_CASE("the lab names a bad option") {
  CHECK_THROWS_WITH(run_lab({food, "--top-q", "1"}), ContainsSubstring("did you mean"));
  CHECK_THROWS_WITH(run_lab({food, "--draws", "10000001"}), ContainsSubstring("--draws is"));
  CHECK_THROWS_WITH(run_lab({food, "--top-k"}), ContainsSubstring("needs a value"));
  CHECK_THROWS_WITH(run_lab({food, "--labels", "a,b"}), ContainsSubstring("2 labels for 10"));
  CHECK_THROWS_WITH(run_lab({"missing.txt"}), ContainsSubstring("cannot be read"));
  CHECK_THROWS_WITH(run_lab({"1", "nan"}), ContainsSubstring("index 1"));
}

}  // namespace config_test
