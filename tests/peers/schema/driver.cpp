// Runs schemas against o200k for the Python scripts: one JSON job a line in, one report a line out.
//
//   schema_driver o200k_base.tiktoken < jobs
//
// A job has "schema" (its text), and may have "draft", "formats", "ordered", "texts" (lists of
// tokens to replay), "timed", "walks" (how many), "seed" and "audit" (masks to check in full).
// With a "style", as in `ArgumentStyle`, the texts are arguments, and are reported as read back.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <numeric>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "support/cpu_time.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/grammar/arguments/reader.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"
#include "tokendraw/text/utf8.hpp"

namespace td = tokendraw;
using td::detail::has_bit;
using td::detail::Json;

namespace {

constexpr td::Token end_of_text = 199'999;

td::Count number_in(const Json& job, std::string_view key, td::Count otherwise = 0) {
  const Json* value = job.find(key);
  if (value == nullptr) return otherwise;
  return value->is_bool() ? td::Count{value->is_true()} : value->to_int64().value();
}

/// Of this program alone: getrusage would count the parent's memory too. 0 off Linux.
td::Count peak_kilobytes() {
  std::ifstream status{"/proc/self/status"};
  td::Count size = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> size;
  }
  return size;
}

class Job {
 public:
  Job(const Json& job, const td::Vocabulary& vocabulary)
      : job_{job},
        vocabulary_{vocabulary},
        mask_(static_cast<std::size_t>(vocabulary.mask_words())),
        random_{static_cast<std::uint64_t>(number_in(job, "seed"))},
        audits_{number_in(job, "audit")} {
    options_.draft = static_cast<td::SchemaDraft>(number_in(job, "draft"));
    options_.formats = number_in(job, "formats", 1) != 0;
    options_.key_order = static_cast<td::KeyOrder>(number_in(job, "ordered"));
  }

  Json run() {
    Json report = Json::object();
    const td::Count start = support::cpu_nanoseconds();
    const td::Result<td::Grammar> grammar = build();
    if (grammar) td::Matcher{*grammar, vocabulary_}.fill_mask(mask_);
    report.add("first_mask_ns", Json::number(support::cpu_nanoseconds() - start));
    if (!grammar) {
      report.add("error", Json::string(grammar.error().what()));
      report.add("unsatisfiable",
                 Json::boolean(grammar.error().code() == td::ErrorCode::unsatisfiable));
    } else {
      report.add("accepted", replay_all(*grammar));
      report.add("walks", walk_all(*grammar));
    }
    report.add("peak_kb", Json::number(peak_kilobytes()));
    report.add("step_ns", std::move(step_times_));
    report.add("faults", std::move(faults_));
    return report;
  }

 private:
  [[nodiscard]] td::Result<td::Grammar> build() const {
    const std::string& schema = job_.find("schema")->text();
    const Json* style = job_.find("style");
    if (style == nullptr) return td::Grammar::try_json_schema(schema, options_);
    const auto text = [&](std::string_view key) {
      return style->find(key) != nullptr ? style->find(key)->text() : "";
    };
    return td::Grammar::try_arguments(
        schema,
        {static_cast<td::ArgumentSyntax>(number_in(*style, "syntax")), text("before_key"),
         text("after_key"), text("after_value"), text("after_string_key"),
         number_in(*style, "python_words") != 0},
        options_);
  }

  /// The finished text as JSON.
  Json read_back(const td::Grammar& grammar) {
    if (job_.find("style") == nullptr) return Json::string(text_);
    td::detail::ArgumentReader reader{grammar};
    std::string json;
    std::size_t taken = 0;
    for (const char byte : text_ + ")") taken += reader.push({&byte, 1}, json);
    if (!reader.is_done() || taken != text_.size()) fault("the reader ends elsewhere");
    return Json::string(json);
  }

  void fault(std::string_view what) {
    faults_.push(Json::string(td::detail::concat(
        what, " after ", text_.substr(0, td::detail::valid_utf8_prefix(text_)))));
  }

  Json replay_all(const td::Grammar& shared) {
    Json verdicts = Json::array();
    const Json* texts = job_.find("texts");
    for (const Json& tokens : texts != nullptr ? texts->items() : std::span<const Json>{}) {
      const bool is_timed = number_in(job_, "timed") != 0;
      const bool is_accepted = replay(is_timed ? *build() : shared, tokens, is_timed);
      const bool is_read = is_accepted && job_.find("style") != nullptr;
      verdicts.push(is_read ? read_back(shared) : Json::boolean(is_accepted));
    }
    return verdicts;
  }

  bool replay(const td::Grammar& grammar, const Json& tokens, bool is_timed) {
    td::Matcher matcher{grammar, vocabulary_};
    text_.clear();
    Json& times = step_times_.push(Json::array());
    for (const Json& id : tokens.items()) {
      const auto token = static_cast<td::Token>(id.to_int64().value());
      const td::Count start = support::cpu_nanoseconds();
      matcher.fill_mask(mask_);
      const bool taken = matcher.accept(token);
      if (is_timed) times.push(Json::number(support::cpu_nanoseconds() - start));
      if (taken != has_bit(mask_, token)) fault("the mask and accept disagree");
      if (!taken) return false;
      text_ += vocabulary_.bytes(token);
    }
    return matcher.is_complete();
  }

  /// Every other walk has a budget, and then never prefers to close.
  Json walk_all(const td::Grammar& grammar) {
    Json texts = Json::array();
    for (td::Count walk = 0; walk < number_in(job_, "walks"); ++walk) {
      td::Matcher matcher{grammar, vocabulary_};
      td::Count steps = 400;
      const bool has_budget = walk % 2 == 1;
      if (has_budget) {
        steps = matcher.min_tokens() + static_cast<td::Count>(random_() % 24);
        matcher = td::Matcher{grammar, vocabulary_, td::FinishWithin{steps}};
      }
      const bool finished = walk_once(matcher, steps, has_budget);
      if (has_budget && !finished) fault("the budget ran out");
      texts.push(finished ? read_back(grammar) : Json{});
    }
    return texts;
  }

  bool walk_once(td::Matcher& matcher, td::Count steps, bool has_budget) {
    text_.clear();
    for (td::Count step = 0; step < steps; ++step) {
      if (!matcher.try_fill_mask(mask_)) {
        fault("a dead end");
        return false;
      }
      if (!has_budget && audits_ > 0 && random_() % 16 == 0) audit(matcher);
      const td::Token token = choose(has_budget ? 0 : step);
      if (token == end_of_text) break;
      if (!matcher.accept(token)) {
        fault("accept refuses a token of the mask");
        return false;
      }
      text_ += vocabulary_.bytes(token);
    }
    return matcher.is_complete();
  }

  void audit(const td::Matcher& matcher) {
    --audits_;
    for (td::Token token = 0; token < vocabulary_.size(); ++token) {
      if ((matcher.count_legal({&token, 1}) == 1) == has_bit(mask_, token)) continue;
      return fault(td::detail::concat("the mask is wrong on token ", token));
    }
  }

  /// A uniform draw would stay in whitespace or in one string for ever, so most draws are among
  /// the single bytes, and the urge to close grows with `haste`.
  td::Token choose(td::Count haste) {
    const auto bytes_first = [&](std::string_view bytes) -> std::optional<td::Token> {
      for (const char byte : bytes) {
        // o200k begins with printable ASCII, from the exclamation mark on.
        if (has_bit(mask_, byte - '!')) return byte - '!';
      }
      return std::nullopt;
    };
    std::optional<td::Token> token;
    if (static_cast<td::Count>(random_() % 200) < haste) token = bytes_first("\"}],");
    if (!token && random_() % 4 == 0) token = bytes_first(random_() % 2 == 0 ? "{[\"," : ",\"");
    if (!token && random_() % 3 != 0) {
      std::string printable(94, ' ');
      std::iota(printable.begin(), printable.end(), '!');
      std::shuffle(printable.begin(), printable.end(), random_);
      token = bytes_first(printable);
    }
    if (token) return *token;
    std::size_t word = random_() % mask_.size();
    while (mask_[word] == 0) word = (word + 1) % mask_.size();
    const auto turn = static_cast<int>(random_() % 32);
    return static_cast<td::Token>(word * 32) +
           (std::countr_zero(std::rotr(mask_[word], turn)) + turn) % 32;
  }

  const Json& job_;
  const td::Vocabulary& vocabulary_;
  td::JsonOptions options_;
  std::vector<std::uint32_t> mask_;
  std::mt19937_64 random_;
  td::Count audits_;
  std::string text_;
  Json step_times_ = Json::array();
  Json faults_ = Json::array();
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: schema_driver o200k_base.tiktoken < jobs\n";
    return 2;
  }
  std::ios::sync_with_stdio(false);
  std::stringstream file;
  file << std::ifstream{argv[1]}.rdbuf();
  const td::Vocabulary vocabulary = td::parse_tiktoken(file.str(), {.stop_ids = {end_of_text}});
  // Builds the vocabulary's tables, which no schema should be charged for.
  const td::Matcher first{td::Grammar::json(), vocabulary};
  for (std::string line; std::getline(std::cin, line);) {
    const Json job = td::detail::parse_json(line).value();
    std::cout << td::detail::write_json(Job{job, vocabulary}.run()) << std::endl;
  }
}
