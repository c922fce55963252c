// Draws the file of NumPy's tokens, from rows of each format and under both rules.
// tests/peers/golden/make_tokens.py says how the rows are made.

#include <stdio.h>
#include <stdlib.h>

#include "checks.h"

enum { STEPS = 24, WIDEST = 128256, CASES = 112 };

/// The bits of a float32, since -ffast-math may not keep an infinity.
static uint32_t logit_bits(uint64_t row_number, uint64_t id, int bits) {
  uint64_t x = (id + (row_number << 32)) * UINT64_C(0x9E3779B97F4A7C15);
  x = (x ^ x >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
  x ^= x >> 29;
  if (x >> 60 == 0 && id > 0) return 0xff800000;
  const uint64_t product = (x & 0xffff) * (x >> 16 & 0xffff) * (x >> 32 & 0xffff);
  const int level = (int)(product >> (48 - bits)) - (1 << (bits - 1));
  const float logit = (float)(level * 32) / (float)(1 << bits);
  uint32_t pattern;
  memcpy(&pattern, &logit, sizeof pattern);
  return pattern;
}

/// For the numbers of these rows, which are exact and not subnormal in float16.
static uint16_t to_float16(uint32_t bits) {
  const uint32_t magnitude = bits & 0x7fffffff;
  const uint32_t sign = bits >> 16 & 0x8000;
  if (magnitude == 0x7f800000) return (uint16_t)(sign | 0x7c00);
  return (uint16_t)(magnitude == 0 ? sign : sign | (magnitude - (112U << 23)) >> 13);
}

static void write_logit(char* row, size_t id, tokendraw_format format, uint32_t bits) {
  const uint16_t half = format == TOKENDRAW_FLOAT16 ? to_float16(bits) : (uint16_t)(bits >> 16);
  if (format == TOKENDRAW_FLOAT32) {
    memcpy(row + id * sizeof bits, &bits, sizeof bits);
  } else {
    memcpy(row + id * sizeof half, &half, sizeof half);
  }
}

static void check_case(const char* line) {
  const bool races = strncmp(line, "race ", 5) == 0;
  char kind[8], value[7][16], json[512];
  int seed, size, bits, length;
  line += races ? 5 : 0;
  CHECK(sscanf(line, "%d %d %7s %d %15s %15s %15s %15s %15s %15s %15s%n", &seed, &size, kind, &bits,
               value[0], value[1], value[2], value[3], value[4], value[5], value[6],
               &length) == 11);
  CHECK(size <= WIDEST);
  snprintf(json, sizeof json,
           "{\"order\": [\"repetition_penalty\", \"frequency_penalty\", \"temperature\", "
           "\"top_k\", \"typical\", \"top_p\", \"min_p\"], \"repetition_penalty\": %s, "
           "\"frequency_penalty\": %s, \"temperature\": %s, \"top_k\": %s, \"typical_p\": %s, "
           "\"top_p\": %s, \"min_p\": %s, \"seed\": %d, \"stream\": %d, \"draw_rule\": \"%s\"}",
           value[0], value[1], value[2], value[3], value[4], value[5], value[6], seed, size,
           races ? "race" : "cumulative");
  tokendraw_sampler* sampler = sampler_for(json, NULL);

  static uint32_t memory[WIDEST + 1];
  char* const logits = (char*)memory + 1;  // A row may have any alignment.
  tokendraw_row row = {.struct_size = sizeof row, .logits = logits, .count = (size_t)size};
  if (strcmp(kind, "f16") == 0) row.format = TOKENDRAW_FLOAT16;
  if (strcmp(kind, "bf16") == 0) row.format = TOKENDRAW_BFLOAT16;

  char* rest = (char*)line + length;
  for (int step = 0; step < STEPS; ++step) {
    const int row_number = seed * STEPS + step / 4;
    for (size_t id = 0; id < row.count && step % 4 == 0; ++id)
      write_logit(logits, id, row.format, logit_bits((uint64_t)row_number, id, bits));
    tokendraw_token token;
    OK(tokendraw_sampler_sample(sampler, &row, &token));
    CHECK(token == strtol(rest, &rest, 10));
  }
  OK(tokendraw_sampler_free(sampler));
}

static void check_file(const char* path) {
  FILE* file = fopen(path, "r");
  CHECK(file != NULL);
  char line[512];
  int cases = 0;
  while (fgets(line, sizeof line, file) != NULL) {
    if (line[0] == '#') continue;
    check_case(line);
    ++cases;
  }
  fclose(file);
  CHECK(cases == CASES);
}

bool golden_tokens_are_drawn(const char* path) {
  if (setjmp(failure)) return false;
  check_file(path);
  return true;
}
