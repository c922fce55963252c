// Stands for an engine that is written in C. It may be built with -ffast-math.

#include <stdio.h>
#include <stdlib.h>
#include <tokendraw/c.h>

enum { WIDTH = 6 };
static const tokendraw_text tokens[WIDTH] = {{"", 0},  {"[", 1},    {"]", 1},
                                             {",", 1}, {"true", 4}, {"false", 5}};

// A real engine runs its model for each row.
static const float logits[WIDTH] = {1.0F, 3.0F, 2.0F, 0.5F, 2.5F, 2.25F};
static const tokendraw_row row = {
    .struct_size = sizeof row, .logits = logits, .count = WIDTH, .format = TOKENDRAW_FLOAT32};

static void check(tokendraw_status status) {
  if (status == TOKENDRAW_OK) return;
  fprintf(stderr, "tokendraw: %s\n", tokendraw_last_error());
  exit(EXIT_FAILURE);
}

static tokendraw_status parse(const char* json, tokendraw_config** config) {
  return tokendraw_config_parse(json, TOKENDRAW_NUL_TERMINATED, TOKENDRAW_DIALECT_NATIVE, NULL,
                                NULL, config);
}

static void print_tokens(void) {
  tokendraw_config* config;
  tokendraw_sampler* sampler;
  check(parse("{\"repetition_penalty\": 1.5, \"temperature\": 0.8, \"top_p\": 0.9, \"seed\": 42}",
              &config));
  check(tokendraw_sampler_new(config, NULL, &sampler));

  printf("tokens:");
  for (int step = 0; step < 24; ++step) {
    tokendraw_token token;
    check(tokendraw_sampler_sample(sampler, &row, &token));
    printf(" %d", (int)token);
  }
  tokendraw_sampler_free(sampler);
  tokendraw_config_free(config);
}

static void print_reply(void) {
  const tokendraw_token stop_id = 0;
  const tokendraw_vocabulary_options options = {
      .struct_size = sizeof options, .stop_ids = &stop_id, .stop_id_count = 1};
  tokendraw_vocabulary* vocabulary;
  tokendraw_responder* responder;
  check(tokendraw_vocabulary_from_tokens(tokens, WIDTH, &options, &vocabulary));
  check(tokendraw_responder_new(vocabulary, NULL, &responder));

  tokendraw_config* request;
  tokendraw_reply* reply;
  check(
      parse("{\"seed\": 42, \"json_schema\": {\"type\": \"array\", \"minItems\": 2, "
            "\"maxItems\": 2, \"items\": {\"type\": \"boolean\"}}}",
            &request));
  check(tokendraw_responder_start(responder, request, NULL, 0, &reply));

  printf("\nreply: ");
  const tokendraw_delta* delta;
  do {
    check(tokendraw_reply_step(reply, &row));
    check(tokendraw_reply_delta(reply, &delta));
    printf("%.*s", (int)delta->content.size, delta->content.data);
  } while (delta->finish == TOKENDRAW_UNFINISHED);

  tokendraw_reply_free(reply);
  tokendraw_config_free(request);
  tokendraw_responder_free(responder);
  tokendraw_vocabulary_free(vocabulary);
}

int main(void) {
  print_tokens();
  print_reply();

  tokendraw_config* refused;
  if (parse("{\"top_p\": 1.5}", &refused) == TOKENDRAW_OK) return EXIT_FAILURE;
  printf("\nbad request: %s\n", tokendraw_last_error());
  return EXIT_SUCCESS;
}
