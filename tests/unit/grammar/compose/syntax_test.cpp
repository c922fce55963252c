#include <catch2/catch_test_macros.hpp>

#include "composition.hpp"

namespace compose_test {
namespace {

using Code = td::ErrorCode;
using Texts = std::vector<std::string_view>;

void check_texts(const G& grammar, const Texts& accepted, const Texts& refused) {
  for (const std::string_view text : accepted) {
    CAPTURE(text);
    CHECK(matches(grammar, text));
  }
  for (const std::string_view text : refused) {
    CAPTURE(text);
    CHECK_FALSE(matches(grammar, text));
  }
}

std::string final_captures(const G& grammar, std::string_view text) {
  td::Matcher matcher{grammar, byte_vocabulary()};
  REQUIRE((feed(matcher, text) && matcher.accept(stop_id)));
  return listing_of(matcher.captures());
}

/// With single quotes for double ones.
td::Result<G> try_tag(std::string format) {
  std::replace(format.begin(), format.end(), '\'', '"');
  return G::try_structural_tag(R"({"type": "structural_tag", "format": )" + format + "}");
}

G tag(const std::string& format) { return try_tag(format).value(); }

/// The special tokens 257, 258 and 259.
td::Matcher with_specials(const G& grammar) {
  return {grammar, byte_vocabulary({}, {"<s>", "</s>", "<x>"})};
}

bool takes_tokens(const G& grammar, Tokens tokens) {
  tokens.push_back(stop_id);
  return with_specials(grammar).count_legal(tokens) == std::ssize(tokens);
}

}  // namespace

TEST_CASE("GBNF: sets and ranges of tokens") {
  CHECK(allowed(with_specials(G::gbnf("root ::= <[97-98, 256-257,0]>"))) == Tokens{0, 97, 98, 257});
  CHECK(allowed(with_specials(G::gbnf("root ::= !<[0-253]>"))) == Tokens{254, 255});
  CHECK(fails(G::try_gbnf("root ::= <[5-3]>"), Code::syntax, "column 12"));
  CHECK(fails(td::Matcher::try_make(G::gbnf("root ::= <[5-999]>"), byte_vocabulary()),
              Code::bad_vocabulary, "999"));
}

TEST_CASE("EBNF: macros and options") {
  check_texts(G::ebnf(R"(root ::= Regex("a.", flags="i") Regex("\\S+", json_string=true))"),
              {"Abc"}, {"a\nc", "ab\""});
  check_texts(G::ebnf(R"(root ::= Substring("ab", "c", "de"))"), {"", "abc", "cde"}, {"a", "abde"});
  check_texts(G::ebnf("root ::= TagDispatch((\"aa\", n), excludes=(\"!\",))\nn ::= [0-9]"),
              {"", "xa", "aa1 aa2a"}, {"aaa1", "aa", "!"});
  check_texts(G::ebnf("root ::= TagDispatch((\"<\", n), loop_after_dispatch=false)\nn ::= [0-9]"),
              {"x<1"}, {"x<1y"});
  check_texts(G::ebnf("root ::= a \"b\"\na[lazy] ::= [a-z]* \"b\""), {"abb"}, {"abbb"});
  check_texts(G::ebnf("root ::= a \"!\"\na[max_chars=2] ::= (\"abc\" | [x-z])*"), {"xy!", "xabc!"},
              {"xyz!", "abcx!"});
  CHECK(final_captures(
            G::ebnf("root ::= sum\nsum[capture] ::= sum \"+\" n | n\nn[capture=\"n]\"] ::= [0-9]"),
            "1+2") == "sum=1+2;sum=1;n]=1;n]=2;");

  const G tokens =
      G::ebnf("root ::= TokenTagDispatch((257, n), excludes=(258,))\nn ::= Token(49, 50)");
  CHECK(takes_tokens(tokens, {'x', 259, 257, '1', 'y'}));
  CHECK_FALSE((takes_tokens(tokens, {258}) || takes_tokens(tokens, {257, '3'})));
}

TEST_CASE("a rule with max_tokens then ends at the first place where it can") {
  const td::Vocabulary vocabulary = byte_vocabulary({"abab", "ba", "b!"});
  td::Matcher matcher{G::lark("start: x \"!\"\nx[max_tokens=2]: /(ab)*/"), vocabulary};
  REQUIRE(matcher.accept_draft(Tokens{257, 'a'}) == 2);
  CHECK(allowed(matcher) == Tokens{'b', 259});
  matcher.advance('b');
  CHECK(allowed(matcher) == Tokens{'!'});
}

TEST_CASE("Lark: terminals, imports and ignored text") {
  check_texts(G::lark(R"(// A list.
?start: "[" [item ("," item)*] "]" -> list
item: N | "\u00e9"i | "a".."c"~2..3   # so many
    | /x.y/s | WORD2{,1} "!"
WORD2: /\w+/ & ~"no"
%import common.SIGNED_NUMBER -> N
%import common (WS)
%ignore WS)"),
              {"[]", "[ -1.5e3 ,\u00c9,abc,x\ny,\u00f1o !,!]"},
              {" []", "[] ", "[- 1]", "[a]", "[no!]"});
  check_texts(G::lark("%llguidance {\"ignore_once\": true}\n%ignore / {1,2}/\nstart: \"a\" \"b\""),
              {"a  b"}, {"a   b"});
  check_texts(G::lark(R"(start: %regex {"substring_words": "to be, or"} /[[:digit:]]\x{21}/)"),
              {"be,1!", "1!"}, {"e1!"});
  check_texts(G::lark("start: %lark {\nstart: \"a\" \"b\"\n%ignore \" \"\n} \"c\""), {"a bc"},
              {"ab c"});
  CHECK(takes_tokens(G::lark("start: <s> <[^97-257]> <[*]> <[97,258]>"), {257, 259, 'a', 258}));
}

TEST_CASE("Lark: a lazy terminal ends the plain ones that began with it") {
  check_texts(G::lark(R"(start: (foo | bar)* TEXT
TEXT: /(.|\n)*/
head[lazy]: TEXT "<f"
foo: head "=foo>" %json {"type": "object"} "</f>"
bar: head "=bar>" /[0-9]+/ "</f>")"),
              {"hi", "a <f=foo>{}</f> b <f=bar>1</f> <"}, {"a <f=foo>1</f>", "a <f", "<f=baz>"});
  check_texts(G::lark("start: head TEXT\nTEXT: /.*/\nhead[lazy]: TEXT \"<f\""), {"a<f b<f"}, {"a"});
}

TEST_CASE("Lark: stops, suffixes and their captures") {
  const std::string rules = "\nx[capture, suffix=\"aa\", stop_capture=\"end\"]: /.*/";
  CHECK(final_captures(G::lark("start: x \"!\"" + rules), "babaa!") == "x=bab;end=aa;");
  check_texts(G::lark("start: x \"!\"" + rules), {"aa!"}, {"aaa!", "b!"});
  check_texts(G::lark("start: x \".\" \"!\"\nx[stop=\".\"]: /.*/"), {"ab.!"}, {"ab..!"});
  check_texts(G::lark("start: x \"!\"\nx[stop=/[.;]/]: /.*/"), {"ab;!"}, {"a.;!"});
}

TEST_CASE("Lark: schemas inside recursion") {
  check_texts(G::lark(R"~(start: sum
sum: sum "+" term | term
term: "(" sum ")" | %json {"type": "integer", "maximum": 20} | dead
dead: %json {"type": "string"} dead)~"),
              {"1+(20+(3))+4"}, {"21", "1+", "\"\""});
}

TEST_CASE("structural tags: triggers, separators and the older form") {
  const std::string tags = R"('tags': [
      {'begin': '<f=a>', 'content': {'type': 'json_schema', 'json_schema': {'type': 'integer'}}, 'end': '</f>'},
      {'begin': '<f=b>', 'content': {'type': 'any_text'}, 'end': ['</f>', '.']}])";
  const std::string triggered = "{'type': 'triggered_tags', 'triggers': ['<f='], " + tags;
  check_texts(tag(triggered + ", 'excludes': ['!']}"), {"", "x<f=a>1</f>y<f=b>!.<f"},
              {"<f=", "<f=c>", "!", "<f=a>x</f>"});
  check_texts(tag(triggered + ", 'at_least_one': true}"), {"<f=a>1</f>x"}, {"", "x<f=a>1</f>"});
  check_texts(tag(triggered + ", 'stop_after_first': true}"), {"x", "x<f=b>."}, {"<f=b>.x."});
  check_texts(tag("{'type': 'tags_with_separator', 'separator': ',', " + tags + "}"),
              {"", "<f=b>.,<f=a>1</f>"}, {"<f=b>.,", "x"});
  check_texts(G::structural_tag(R"({"type": "structural_tag", "triggers": ["<"],
      "structures": [{"begin": "<n>", "schema": {"type": "integer"}, "end": ";"}]})"),
              {"a<n>1;b"}, {"a<n>b;"});
}

TEST_CASE("structural tags: the other formats") {
  check_texts(tag(R"({'type': 'sequence', 'elements': [
      {'type': 'repeat', 'min': 1, 'max': 2, 'content': {'type': 'const_string', 'value': 'a'}},
      {'type': 'optional', 'content': {'type': 'regex', 'pattern': '[0-9].'}},
      {'type': 'star', 'content': {'type': 'grammar', 'grammar': 'root ::= [b]'}},
      {'type': 'plus', 'content': {'type': 'or', 'elements': [
        {'type': 'grammar', 'syntax': 'lark', 'grammar': 'start: /c/'},
        {'type': 'tag', 'begin': '(', 'content': {'type': 'any_text', 'max_chars': 2}, 'end': ')'}]}}]})"),
              {"ac", "aa1\nbb(\u20ac\u20ac)c"}, {"aaac", "a", "a(xyz)", "a())"});
  check_texts(tag("{'type': 'dispatch', 'rules': [['#', {'type': 'regex', 'pattern': '1'}]], "
                  "'loop': false}"),
              {"a", "a#1"}, {"a#1b", "#"});
  const std::string object =
      "{'type': 'json_schema', 'json_schema': {'properties': {'a': {}, 'b': {}}}";
  check_texts(tag(object + ", 'max_whitespace_cnt': 1}"), {R"({"a": 1,"b":2})"},
              {R"({"b":1,"a":2})", R"({"a":  1})"});
  check_texts(tag(object + ", 'any_order': true}"), {R"({"b":1,"a":2})"}, {R"({"a":1,"a":2})"});
}

TEST_CASE("structural tags: tokens, and markers that are special tokens") {
  const G by_text = tag(R"({'type': 'triggered_tags', 'triggers': ['a<s>'], 'tags': [
      {'begin': 'a<s>b', 'content': {'type': 'any_text', 'max_tokens': 1}, 'end': '</s>'}]})");
  CHECK(takes_tokens(by_text, {'a', 'a', 257, 'b', 'x', 258, 'y'}));
  CHECK_FALSE(takes_tokens(by_text, {'a', 257, 'b', 'x', 'x', 258}));
  CHECK_FALSE(takes_tokens(by_text, {'a', '<', 's', '>'}));
  const G by_token =
      tag(R"({'type': 'token_triggered_tags', 'trigger_tokens': ['<s>'], 'exclude_tokens': [97],
      'tags': [{'begin': {'type': 'token', 'token': 257}, 'end': {'type': 'token', 'token': '</s>'},
                'content': {'type': 'any_tokens', 'max_tokens': 2}}]})");
  CHECK(takes_tokens(by_token, {259, 257, 'a', 259, 258, 'b'}));
  CHECK_FALSE((takes_tokens(by_token, {'a'}) || takes_tokens(by_token, {257, 'a', 'a', 'a', 258})));
  const G dispatch =
      tag("{'type': 'token_dispatch', 'rules': [[257, {'type': 'exclude_token', 'exclude_tokens': "
          "['a']}]]}");
  CHECK((takes_tokens(dispatch, {'a', 257, 'b'}) && !takes_tokens(dispatch, {257, 'a'})));
}

TEST_CASE("each reader names the place and the cause of a fault") {
  CHECK(fails(G::try_ebnf("root ::= \"a\"\n  b"), Code::syntax,
              "line 2, column 3: expected a definition of b"));
  CHECK(fails(G::try_ebnf("root ::= \"a\"\nroot ::= \"b\""), Code::syntax, "found two"));
  CHECK(fails(G::try_ebnf("root ::= \"a\"++"), Code::syntax, "column 14"));
  CHECK(fails(G::try_ebnf("root ::= Regex(\"a\", x=1)"), Code::syntax, "no argument x"));
  CHECK(fails(G::try_ebnf("root[temperature=0.5] ::= \"a\""), Code::unsupported, "temperature"));
  CHECK(fails(G::try_ebnf("root[capture] ::= root \"a\""), Code::unsatisfiable));
  CHECK(fails(G::try_lark("start: a\na[temperature=0.5]: /a/"), Code::unsupported,
              "line 2, column 3: a rule's temperature"));
  CHECK(fails(G::try_lark("start: a::0x0\na::_: \"a\""), Code::unsupported, "parametric"));
  CHECK(fails(G::try_lark("start: A\nA: \"a\" A"), Code::unsupported, "recursion"));
  CHECK(fails(G::try_lark("start: \"a\" /(/"), Code::syntax, "lark, line 1, column 12"));
  CHECK(fails(G::try_lark("start: %json {\"type\": 5}"), Code::syntax, "column 8"));
  CHECK(fails(G::try_lark("%import common.X\nstart: X"), Code::syntax, "no terminal X"));
  CHECK(fails(try_tag("{'type': 'or', 'elements': [{'type': 'regex'}]}"), Code::syntax,
              "#/format/elements/0/pattern: expected a string"));
  CHECK(fails(try_tag("{'type': 'word'}"), Code::syntax, "#/format/type"));
  CHECK(fails(try_tag("{'type': 'json_schema', 'json_schema': {}, 'style': 'cohere_xml'}"),
              Code::unsupported, "cohere_xml"));
  CHECK(fails(G::try_structural_tag("{\n]"), Code::syntax, "line 2"));
}

TEST_CASE("the limits cover each reader") {
  CHECK(fails(G::try_ebnf("root ::= " + times("(", 5000)), Code::limit_exceeded, "nesting"));
  CHECK(fails(G::try_ebnf("root ::= Token" + times("(", 5000)), Code::limit_exceeded, "nesting"));
  CHECK(fails(G::try_lark("start: " + times("[", 5000)), Code::limit_exceeded, "nesting"));
  CHECK(fails(G::try_lark(times("start: %lark {", 5000)), Code::limit_exceeded, "nesting"));
  CHECK(fails(try_tag(times("{'type': 'star', 'content': ", 300) + "{}" + times("}", 300)),
              Code::limit_exceeded, "nesting"));
  const std::string texts = "{'type': 'or', 'elements': [" + times("{'type': 'any_text'},", 99) +
                            "{'type': 'any_text'}]}";
  CHECK(
      fails(try_tag("{'begin': '', 'content': " + texts + ", 'end': '" + times("x", 50'000) + "'}"),
            Code::limit_exceeded, "bytes in all"));
  std::string chain = "start: A5000\nA0: \"a\"\n";
  for (int at = 1; at <= 5000; ++at)
    chain += td::detail::concat("A", at, ": (A", at - 1, " \"b\")?\n");
  CHECK(fails(G::try_lark(chain), Code::limit_exceeded, "nested"));
  CHECK(fails(G::try_lark("start: \"abc\"", {.source_bytes = 5}), Code::limit_exceeded, "bytes"));
  CHECK(fails(G::try_ebnf("root ::= \"abcdefgh\"", {.work = 50, .work_per_byte = 0}),
              Code::limit_exceeded, "work"));
  std::string schemas = "start:";
  for (int at = 0; at < 300; ++at) schemas += td::detail::concat(" %json {\"maximum\": ", at, "}");
  CHECK(fails(G::try_lark(schemas, {}, {.limits = {.build_work = 5000}}), Code::limit_exceeded));
}

}  // namespace compose_test
