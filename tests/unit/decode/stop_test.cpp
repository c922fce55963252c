#include <algorithm>
#include <random>

#include "support/caps.hpp"
#include "unit/decode/common.hpp"

namespace {

using Texts = std::vector<std::string>;

Texts released_by(td::StopScanner& scanner, const Texts& pieces) {
  Texts released;
  for (const std::string& piece : pieces) released.push_back(scanner.push(piece));
  return released;
}

/// What may be streamed of `text`, and whether it has stopped, by trying every place.
std::pair<std::string, bool> naive_scan(const std::string& text, const Texts& stops) {
  for (std::size_t end = 1; end <= text.size(); ++end) {
    for (std::size_t start = 0; start < end; ++start) {
      if (std::count(stops.begin(), stops.end(), text.substr(start, end - start)) != 0)
        return {text.substr(0, start), true};
    }
  }
  for (std::size_t start = 0; start < text.size(); ++start) {
    for (const std::string& stop : stops) {
      if (stop.starts_with(text.substr(start))) return {text.substr(0, start), false};
    }
  }
  return {text, false};
}

td::Count naive_period(const Tokens& tokens, const td::LoopOptions& options) {
  for (td::Count period = 1; period <= options.max_period; ++period) {
    const td::Count length = std::max(options.min_tokens, period * options.repeats);
    if (length <= std::ssize(tokens) &&
        std::equal(tokens.end() - length + period, tokens.end(), tokens.end() - length))
      return period;
  }
  return 0;
}

}  // namespace

TEST_CASE("a stop string that spans tokens is found, and its start is not streamed") {
  td::StopScanner scanner{{"aabc"}};
  CHECK(released_by(scanner, {"x a", "a", "ab"}) == Texts{"x ", "", "a"});
  CHECK_FALSE(scanner.stopped());
  CHECK(scanner.push("c!").empty());
  CHECK(scanner.match() == 0);
  CHECK(scanner.push("more").empty());
  CHECK(scanner.flush().empty());

  scanner.reset();
  CHECK(released_by(scanner, {"x a", "ab"}) == Texts{"x ", ""});
  CHECK(scanner.flush() == "aab");
  CHECK_FALSE(scanner.stopped());
}

TEST_CASE("the stop string that ends first wins, then the longest") {
  td::StopScanner scanner{Texts{"abcd", "c", "bc"}};
  CHECK(scanner.push("xabcd") == "xa");
  CHECK(scanner.match() == 2);

  td::StopScanner keeping{{"bc"}, td::StopText::kept};
  CHECK(released_by(keeping, {"ab", "cd"}) == Texts{"ab", "c"});
  CHECK(keeping.stopped());
}

TEST_CASE("only whole characters are streamed") {
  td::StopScanner plain;
  CHECK(released_by(plain, {"a\xF0", "\x9F\x98", "\x80\xC3", "\xA9"}) == Texts{"a", "", "😀", "é"});
  CHECK(released_by(plain, {"\x80", "\xE2\x82", "x", "\xED\xA0\x80"}) ==
        Texts{"\uFFFD", "", "\uFFFDx", "\uFFFD\uFFFD\uFFFD"});
  CHECK(plain.push("\xE2\x82").empty());
  CHECK(plain.flush() == "\uFFFD");

  td::StopScanner scanner{{"é!"}};
  CHECK(released_by(scanner, {"\xC3", "\xA8\xC3", "\xA9", "!"}) == Texts{"", "è", "", ""});
  CHECK(scanner.stopped());
}

TEST_CASE("the scanner releases all that it safely can, however the text is split") {
  std::mt19937 random{7};
  const auto word = [&](std::size_t least, std::size_t most) {
    std::string text(least + random() % (most - least + 1), 'a');
    for (char& letter : text) letter = "aab"[random() % 3];
    return text;
  };
  for (int round = 0; round < 500; ++round) {
    Texts stops{word(3, 7), word(4, 9)};
    for (int more = round % 8; more > 0; --more) stops.push_back(word(5, 12));
    td::StopScanner scanner{stops};
    std::string text;
    std::string streamed;
    for (int piece = 0; piece < 8; ++piece) {
      const std::string bytes = word(0, 4);
      text += bytes;
      streamed += scanner.push(bytes);
      REQUIRE(std::pair{streamed, scanner.stopped()} == naive_scan(text, stops));
    }
    if (!scanner.stopped()) REQUIRE(streamed + scanner.flush() == text);
  }
}

TEST_CASE("a byte costs the same under any number of stop strings", "[heavy]") {
  const support::Caps caps{256, 5};
  Texts stops;
  for (int number = 0; number < 200'000; ++number) stops.push_back(std::to_string(number) + "!");
  td::StopScanner scanner{stops};
  std::string streamed;
  for (int piece = 0; piece < 100'000; ++piece) streamed += scanner.push("123 ");
  CHECK(streamed.size() == 400'000);
  CHECK(scanner.push("7123456!") == "7");
  CHECK(scanner.match() == 123'456);
}

TEST_CASE("bad stop strings and loop options are refused") {
  constexpr auto bad = td::ErrorCode::bad_parameter;
  check_failure(td::try_make<td::StopScanner>(Texts{"a", ""}), bad, "index 1 is empty");
  check_failure(td::try_make<td::StopScanner>(Texts{"\xC3"}), bad, "not valid UTF-8");
  const support::Caps caps{32, 5};
  td::LoopDetector widest{{.max_period = 65536, .repeats = 2, .min_tokens = 0}};
  for (td::Token at = 0; at < 600; ++at) REQUIRE(widest.push(at % 300) == (at == 599));
  check_failure(td::LoopDetector::check({.max_period = td::unlimited}), bad, "max_period");
  check_failure(td::LoopDetector::check({.max_period = 65537}), bad, "max_period");
  check_failure(td::LoopDetector::check({.max_period = 0}), bad, "max_period");
  check_failure(td::LoopDetector::check({.repeats = 1}), bad, "repeats");
}

TEST_CASE("the loop detector agrees with a comparison of every period") {
  std::mt19937 random{3};
  int loops = 0;
  for (td::Count round = 0; round < 60; ++round) {
    const td::LoopOptions options{1 + round % 5, 2 + round % 3, round % 7};
    td::LoopDetector detector{options};
    detector.push(1);
    detector.reset();
    Tokens tokens;
    while (tokens.size() < 80) {
      const bool looped = detector.push(tokens.emplace_back(random() % 2));
      REQUIRE(detector.period() == naive_period(tokens, options));
      REQUIRE(looped == (detector.period() != 0));
      loops += detector.period() > 1 ? 1 : 0;
    }
  }
  CHECK(loops > 50);
}
