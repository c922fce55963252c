// Assertions and fixtures for the tests in C.
#pragma once

#include <setjmp.h>
#include <string.h>
#include <tokendraw/c.h>

#include "suites.h"

/// A suite starts with `if (setjmp(failure)) return false;`, and a failed check jumps there.
extern jmp_buf failure;
void fail(const char* file, int line, const char* what) __attribute__((noreturn));

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == TOKENDRAW_OK)
/// The call gives that status, and a message with those words.
#define FAILS(call, status, words) \
  CHECK((call) == (status) && contains(tokendraw_last_error(), words))

#define WHOLE TOKENDRAW_NUL_TERMINATED
#define ROW(array)                                       \
  ((tokendraw_row){.struct_size = sizeof(tokendraw_row), \
                   .logits = (array),                    \
                   .count = sizeof(array) / sizeof((array)[0])})

bool contains(const char* text, const char* words);
bool equals(tokendraw_text text, const char* expected);
bool near(double value, double expected);

/// Each byte under its own value, then these special tokens. `END` is the stop id.
enum { END = 256, THINK, END_THINK, CALL, END_CALL, BYTE_TOKENS, BYTE_MASK_WORDS = 9 };
tokendraw_vocabulary* byte_vocabulary(void);

/// The number of tokens in a mask over that vocabulary.
int count_allowed(const uint32_t* words);
bool allows(const uint32_t* words, tokendraw_token token);

tokendraw_config* parse(const char* native_json);
tokendraw_sampler* sampler_for(const char* native_json, const tokendraw_sampler_options* options);
tokendraw_matcher* matcher_for(const char* text, tokendraw_notation notation,
                               const tokendraw_grammar_options* grammar_options,
                               const tokendraw_matcher_options* options);
/// For the model Qwen3, after a prompt of two tokens.
tokendraw_reply* reply_for(const char* openai_json);

/// A tokenizer for that vocabulary.
int64_t encode_bytes(void* context, const char* text, size_t size, tokendraw_token* tokens,
                     size_t capacity);
