// Vocabularies, grammars and matchers.

#include "checks.h"

static bool spells(const tokendraw_vocabulary* vocabulary, tokendraw_token token,
                   const char* text) {
  tokendraw_text bytes;
  OK(tokendraw_vocabulary_bytes(vocabulary, token, &bytes));
  return equals(bytes, text);
}

/// Whether the matcher's language has the text. It frees the matcher.
static bool matches(tokendraw_matcher* matcher, const char* text) {
  bool complete = false;
  const tokendraw_status status = tokendraw_matcher_accept_text(matcher, text, WHOLE);
  CHECK(status == TOKENDRAW_OK || status == TOKENDRAW_FORBIDDEN_TOKEN);
  if (status == TOKENDRAW_OK) OK(tokendraw_matcher_is_complete(matcher, &complete));
  OK(tokendraw_matcher_free(matcher));
  return complete;
}

static void test_tiktoken(void) {
  const tokendraw_token stop_id = 40;
  const tokendraw_vocabulary_options options = {
      .struct_size = sizeof options, .stop_ids = &stop_id, .stop_id_count = 1};
  tokendraw_vocabulary* vocabulary;
  const tokendraw_vocabulary_info* info;
  tokendraw_text bytes;
  OK(tokendraw_vocabulary_from_tiktoken("YQ== 0\r\nYWI= 1\r\n", WHOLE, &options, &vocabulary));
  OK(tokendraw_vocabulary_get_info(vocabulary, &info));
  CHECK(info->size == 41 && info->mask_words == 2);
  CHECK(info->stop_id_count == 1 && info->stop_ids[0] == 40);
  CHECK(spells(vocabulary, 1, "ab") && spells(vocabulary, 40, ""));
  FAILS(tokendraw_vocabulary_bytes(vocabulary, 41, &bytes), TOKENDRAW_BAD_TOKEN, "0 to 40");
  OK(tokendraw_vocabulary_free(vocabulary));
  FAILS(tokendraw_vocabulary_from_tiktoken("YQ== 0\n?", WHOLE, NULL, &vocabulary),
        TOKENDRAW_BAD_VOCABULARY, "line 2");
}

static void test_tokenizer_json(void) {
  const char* file =
      "{\"model\": {\"type\": \"BPE\", \"vocab\": {\"\\u0120a\": 0, \"b\": 1}}, \"decoder\": "
      "{\"type\": \"ByteLevel\"}, \"added_tokens\": [{\"id\": 2, \"content\": \"</s>\", "
      "\"special\": true}]}";
  tokendraw_vocabulary* vocabulary;
  tokendraw_token token;
  OK(tokendraw_vocabulary_from_tokenizer_json(file, strlen(file), NULL, &vocabulary));
  CHECK(spells(vocabulary, 0, " a"));
  OK(tokendraw_vocabulary_find_special(vocabulary, "</s>", &token));
  CHECK(token == 2);
  OK(tokendraw_vocabulary_find_special(vocabulary, "b", &token));
  CHECK(token == -1);
  OK(tokendraw_vocabulary_free(vocabulary));
}

static void test_notations(void) {
  const char* tag =
      "{\"type\": \"structural_tag\", \"format\": {\"type\": \"const_string\", \"value\": "
      "\"12\"}}";
  const char* sources[] = {
      [TOKENDRAW_NOTATION_JSON_SCHEMA] = "{\"type\": \"integer\", \"maximum\": 12}",
      [TOKENDRAW_NOTATION_REGEX] = "1[0-2]",
      [TOKENDRAW_NOTATION_GBNF] = "root ::= <[49]> [0-2]",
      [TOKENDRAW_NOTATION_EBNF] = "root ::= \"1\" [0-2]",
      [TOKENDRAW_NOTATION_LARK] = "start: \"1\" /[0-2]/",
      [TOKENDRAW_NOTATION_STRUCTURAL_TAG] = tag};
  for (tokendraw_notation notation = 0; notation < 6; ++notation) {
    const tokendraw_token draft[] = {'1', '2', '3'};
    tokendraw_matcher* matcher = matcher_for(sources[notation], notation, NULL, NULL);
    size_t legal;
    OK(tokendraw_matcher_count_legal(matcher, draft, 3, &legal));
    CHECK(legal == 2);
    OK(tokendraw_matcher_free(matcher));
  }
  tokendraw_grammar* grammar;
  FAILS(tokendraw_grammar_parse("(", 1, TOKENDRAW_NOTATION_REGEX, NULL, &grammar), TOKENDRAW_SYNTAX,
        "");
}

static void test_grammar_options(void) {
  const char* schema = "{\"properties\": {\"a\": {}, \"b\": {}}}";
  const size_t size = sizeof(tokendraw_grammar_options);
  // Each option forbids a text that is otherwise allowed.
  const struct {
    tokendraw_grammar_options options;
    const char* text;
  } cases[] = {{{.struct_size = size, .schema_key_order = true}, "{\"b\":1,\"a\":1}"},
               {{.struct_size = size, .fixed_whitespace = true}, "{\"a\":1}"},
               {{.struct_size = size, .close_objects = true}, "{\"c\":1}"},
               {{.struct_size = size, .whitespace_pattern = ""}, "{\"a\": 1}"}};
  for (size_t at = 0; at < sizeof cases / sizeof cases[0]; ++at) {
    const tokendraw_notation notation = TOKENDRAW_NOTATION_JSON_SCHEMA;
    CHECK(matches(matcher_for(schema, notation, NULL, NULL), cases[at].text));
    CHECK(!matches(matcher_for(schema, notation, &cases[at].options, NULL), cases[at].text));
    CHECK(matches(matcher_for(schema, notation, &cases[at].options, NULL), "{}"));
  }

  const char* unenforceable = "{\"type\": \"string\", \"pattern\": \"(a+)\\\\1\"}";
  const tokendraw_grammar_options lenient = {.struct_size = size, .lenient_schema = true};
  tokendraw_grammar* grammar;
  const tokendraw_text* notes;
  size_t count;
  FAILS(tokendraw_grammar_parse(unenforceable, WHOLE, 0, NULL, &grammar), TOKENDRAW_UNSUPPORTED,
        "");
  OK(tokendraw_grammar_parse(unenforceable, WHOLE, 0, &lenient, &grammar));
  OK(tokendraw_grammar_notes(grammar, &notes, &count));
  CHECK(count == 1 && notes[0].size > 0);
  OK(tokendraw_grammar_free(grammar));

  static char large[2 << 20];
  const tokendraw_grammar_options server = {.struct_size = size, .server_limits = true};
  memset(large, ' ', sizeof large);
  for (tokendraw_notation notation = 0; notation <= TOKENDRAW_NOTATION_GBNF; ++notation) {
    FAILS(tokendraw_grammar_parse(large, sizeof large, notation, &server, &grammar),
          TOKENDRAW_LIMIT_EXCEEDED, "");
  }
}

static void test_choice_and_config(void) {
  const tokendraw_text labels[] = {{"yes", WHOLE}, {"nothing", 2}};
  tokendraw_vocabulary* vocabulary = byte_vocabulary();
  tokendraw_config* config = parse("{\"choice\": [\"yes\", \"no\"]}");
  tokendraw_grammar* grammars[2];
  OK(tokendraw_grammar_choice(labels, 2, NULL, &grammars[0]));
  OK(tokendraw_grammar_from_config(config, &grammars[1]));
  for (int at = 0; at < 2; ++at) {
    tokendraw_matcher* matcher;
    OK(tokendraw_matcher_new(grammars[at], vocabulary, NULL, &matcher));
    CHECK(matches(matcher, "no"));
    OK(tokendraw_grammar_free(grammars[at]));
  }
  OK(tokendraw_config_free(config));
  config = parse("{}");
  OK(tokendraw_grammar_from_config(config, &grammars[0]));
  CHECK(grammars[0] == NULL);
  OK(tokendraw_config_free(config));
  OK(tokendraw_vocabulary_free(vocabulary));
}

static void test_walk(void) {
  tokendraw_matcher* matcher = matcher_for("ab[0-9]+", TOKENDRAW_NOTATION_REGEX, NULL, NULL);
  uint32_t words[BYTE_MASK_WORDS];
  const tokendraw_token* forced;
  size_t count;
  int64_t fewest;
  bool answer;
  OK(tokendraw_matcher_min_tokens(matcher, &fewest));
  OK(tokendraw_matcher_forced_tokens(matcher, &forced, &count));
  CHECK(fewest == 3 && count == 2);
  for (size_t at = 0; at < count; ++at) OK(tokendraw_matcher_accept(matcher, forced[at]));
  FAILS(tokendraw_matcher_accept(matcher, END), TOKENDRAW_FORBIDDEN_TOKEN, "256");
  FAILS(tokendraw_matcher_accept_text(matcher, "1x", 2), TOKENDRAW_FORBIDDEN_TOKEN, "text");
  FAILS(tokendraw_matcher_fill_mask(matcher, words, 8), TOKENDRAW_BAD_INPUT, "9");
  OK(tokendraw_matcher_fill_mask(matcher, words, BYTE_MASK_WORDS));
  CHECK(count_allowed(words) == 10 && allows(words, '7'));

  tokendraw_matcher* copy;
  tokendraw_buffer saved;
  OK(tokendraw_matcher_copy(matcher, &copy));
  OK(tokendraw_matcher_accept(matcher, '7'));
  OK(tokendraw_matcher_accept(matcher, END));
  OK(tokendraw_matcher_save(matcher, &saved));
  OK(tokendraw_matcher_has_stopped(copy, &answer));
  CHECK(!answer);
  OK(tokendraw_matcher_restore(copy, saved.data, saved.size));
  OK(tokendraw_matcher_has_stopped(copy, &answer));
  CHECK(answer);
  tokendraw_buffer_free(&saved);

  OK(tokendraw_matcher_rollback(copy, 3));
  CHECK(matches(copy, "b1"));
  OK(tokendraw_matcher_reset(matcher));
  CHECK(matches(matcher, "ab1"));
}

static void test_matcher_options(void) {
  const tokendraw_token stop_id = END_CALL;
  const tokendraw_matcher_options options = {.struct_size = sizeof options,
                                             .stop_ids = &stop_id,
                                             .stop_id_count = 1,
                                             .healed_bytes = {"=", 1},
                                             .finish_within = 3};
  tokendraw_matcher* matcher = matcher_for("a*b", TOKENDRAW_NOTATION_REGEX, NULL, &options);
  const tokendraw_token only[] = {'=', 'a', 'b', END_CALL};
  const int allowed[] = {1, 2, 1, 1};
  for (int step = 0; step < 4; ++step) {
    uint32_t words[BYTE_MASK_WORDS];
    OK(tokendraw_matcher_fill_mask(matcher, words, BYTE_MASK_WORDS));
    CHECK(count_allowed(words) == allowed[step]);
    OK(tokendraw_matcher_accept(matcher, only[step]));
  }
  OK(tokendraw_matcher_free(matcher));
}

static void test_captures(void) {
  tokendraw_matcher* matcher =
      matcher_for("start: age \".\"\nage[capture]: /[0-9]+/", TOKENDRAW_NOTATION_LARK, NULL, NULL);
  const tokendraw_capture* captures;
  size_t count;
  OK(tokendraw_matcher_accept_text(matcher, "42.", WHOLE));
  OK(tokendraw_matcher_captures(matcher, &captures, &count));
  CHECK(count == 1 && equals(captures->name, "age") && equals(captures->text, "42"));
  CHECK(captures->is_closed);
  OK(tokendraw_matcher_free(matcher));
}

bool grammars_work(void) {
  if (setjmp(failure)) return false;
  test_tiktoken();
  test_tokenizer_json();
  test_notations();
  test_grammar_options();
  test_choice_and_config();
  test_walk();
  test_matcher_options();
  test_captures();
  return true;
}
