#include <string>
#include <string_view>

#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;

namespace {

/// Follows every way through the masks. A dead end throws.
int count_texts(td::Matcher& matcher) {
  int count = 0;
  for (const td::Token token : allowed(matcher)) {
    REQUIRE(matcher.accept(token));
    count += token == stop_id ? 1 : count_texts(matcher);
    matcher.rollback(1);
  }
  return count;
}

int count_arrays(std::string_view keywords, td::KeyOrder order = td::KeyOrder::schema) {
  const std::string schema =
      td::detail::concat("{'type':'array','uniqueItems':true,", keywords, "}");
  td::Matcher matcher{
      *build(schema, {.key_order = order, .whitespace = td::JsonWhitespace::compact}), bytes()};
  return count_texts(matcher);
}

}  // namespace

TEST_CASE("unique items with few values give each arrangement once, and no dead end") {
  // Of n values there are 5, 16 and 65 arrangements for n = 2, 3 and 4.
  const std::string object = "'items':{'type':'object','additionalProperties':false,";
  const std::string flags = "'properties':{'a':{'type':'boolean'},'b':{'enum':['x','xy']}}";
  CHECK(count_arrays(object + flags + ",'required':['a','b']}") == 65);
  CHECK(count_arrays(object + flags + ",'minProperties':1,'maxProperties':1}") == 65);
  CHECK(count_arrays(object + flags + ",'required':['a','b']},'minItems':4") == 24);
  CHECK(count_arrays(object + flags + ",'required':['a','b']}", td::KeyOrder::any) ==
        1 + 4 * 2 + 12 * 4 + 24 * 8 + 24 * 16);
  CHECK(count_arrays(object + "'properties':{'a':{'const':null},'b':{'const':null}}}") == 65);
  CHECK(count_arrays(object + "'properties':{'a':{'enum':[[true],[true,{}],{'a':null}]}}}") == 65);
  CHECK(count_arrays("'items':{'type':'array','maxItems':2,'items':{'const':null}}") == 16);
  CHECK(
      count_arrays(
          "'items':{'type':'array','uniqueItems':true,'minItems':1,'items':{'type':'boolean'}}") ==
      65);
  CHECK(count_arrays("'items':{'anyOf':[{'enum':[[true],[false]]},{'enum':[[true],null]}]}") == 16);
  CHECK(count_arrays(
            "'prefixItems':[{'type':'boolean'},{'enum':[true,null]}],'items':false,'minItems':2") ==
        3);
}

TEST_CASE("a value that would make an item repeat may only go on") {
  const std::string_view pairs =
      "{'uniqueItems':true,'items':{'items':{'type':'integer','minimum':0,'maximum':19},'minItems':"
      "2,'maxItems':2}}";
  const td::JsonOptions compact{.draft = td::SchemaDraft::draft4,
                                .whitespace = td::JsonWhitespace::compact};
  CHECK(next_after(pairs, "[[1,2],[1,1],[1,", compact) == "-013456789");
  CHECK(next_after(pairs, "[[1,2],[1,1],[1,1", compact) == "0123456789");
}

TEST_CASE("an open object serves both an array of unique items and one that may repeat") {
  expect(
      "{'anyOf':[{'type':'array','uniqueItems':true,'minItems':3},{'type':'array','maxItems':2}]}",
      {"[{'a':0}]", "[{'a':0},{'a':0}]", "[{'a':0},{'a':1},{}]"}, {"[{'a':0},{'a':0},{}]"});
}
