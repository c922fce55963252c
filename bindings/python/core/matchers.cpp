#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "objects.hpp"
#include "options.hpp"

namespace tokendraw::python {
namespace {

using GuardedMatcher = Guarded<Matcher>;

GuardedMatcher make_matcher(nb::handle given_grammar, nb::handle given_vocabulary,
                            nb::handle given) {
  const auto grammar = take<Grammar>(given_grammar, "grammar");
  const auto vocabulary = take<Vocabulary>(given_vocabulary, "vocabulary");
  Options read{{given, "the options"}};
  MatcherOptions options;
  read("healed_bytes", options.healed_bytes);
  read("phases", options.phases);
  read("stop_ids", options.stop_ids);
  if (const auto tokens = read.get<std::optional<Count>>("finish_within"))
    options.budget = FinishWithin{*tokens};
  const auto depth = read.get<std::optional<Count>>("rollback_depth");
  return without_gil([&] {
    Matcher matcher{grammar, vocabulary, options};
    if (depth) matcher.limit_rollback(*depth);
    return GuardedMatcher{std::move(matcher)};
  });
}

}  // namespace

void bind_matchers(nb::module_& module) {
  define(module, "make_matcher", make_matcher);
  auto type = bind_stateful<Matcher>(module, "Matcher");
  define(type, "is_complete", ask<Matcher, &Matcher::is_complete>);
  define(type, "has_stopped", ask<Matcher, &Matcher::has_stopped>);
  define(type, "min_tokens", ask<Matcher, &Matcher::min_tokens>);
  define(type, "forced_tokens", ask<Matcher, &Matcher::forced_tokens>);
  define(type, "captures", ask<Matcher, &Matcher::captures>);
  define(type, "fill_mask", fill_mask<Matcher>);
  define(type, "reset", [](GuardedMatcher& self) { self.use(&Matcher::reset); });
  define(type, "vocabulary", [](GuardedMatcher& self) { return self.use(&Matcher::vocabulary); });
  define(type, "forced_bytes", [](GuardedMatcher& self) {
    const std::string bytes = self.use(&Matcher::forced_bytes);
    return nb::bytes{bytes.data(), bytes.size()};
  });
  define(type, "accept", [](GuardedMatcher& self, nb::handle given) {
    const auto token = take<Token>(given, "token");
    return self.use([&](Matcher& matcher) { return matcher.accept(token); });
  });
  define(type, "accept_text", [](GuardedMatcher& self, nb::handle given) {
    const auto text = take<std::string_view>(given, "text");
    return self.use([&](Matcher& matcher) { return matcher.accept_text(text); });
  });
  define(type, "accept_draft", [](GuardedMatcher& self, nb::handle given) {
    const auto draft = take<std::vector<Token>>(given, "draft");
    return self.use([&](Matcher& matcher) { return matcher.accept_draft(draft); });
  });
  define(type, "count_legal", [](GuardedMatcher& self, nb::handle given) {
    const auto draft = take<std::vector<Token>>(given, "draft");
    return self.use([&](Matcher& matcher) { return matcher.count_legal(draft); });
  });
}

}  // namespace tokendraw::python
