/// \file
/// tokendraw from C99, or from any language that calls C. Link `tokendraw::c`; docs/c.md is the
/// guide. These rules hold for every call:
///
/// - If it can fail, it gives a `tokendraw_status`. A failure, for want of memory too, leaves every
///   handle as it was and makes none; `tokendraw_last_error` tells why.
/// - A pointer may be null only where its comment says so, or if it is an array of no elements.
/// - What you pass is borrowed for that call alone, and handles may be freed in any order.
/// - A handle is a number, not an address. One that is freed or of another kind is an error.
/// - Threads may share vocabularies, configs, grammars and responders. A sampler, a matcher or a
///   reply is for one thread at a time. Free no handle while another thread uses it.
/// - In a struct with a `struct_size`, set that to the struct's `sizeof` and zero all else that you
///   don't set. Null `options` give the defaults. Later releases add members at the end of such a
///   struct, and of one that the library lends by itself, outside an array.
#ifndef TOKENDRAW_C_H
#define TOKENDRAW_C_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(TOKENDRAW_BUILDING_DLL)
#define TOKENDRAW_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TOKENDRAW_API __attribute__((visibility("default")))
#else
#define TOKENDRAW_API
#endif

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using): this is C.

// Statuses and texts.

/// `TOKENDRAW_OK`, or the kind of a fault. Later releases may add kinds.
typedef int32_t tokendraw_status;
enum {
  TOKENDRAW_OK = 0,

  // Faults of the input, as `tokendraw::ErrorCode` has them.

  TOKENDRAW_BAD_PARAMETER = 1,       ///< A setting or an argument is outside its range.
  TOKENDRAW_BAD_LOGIT = 2,           ///< NaN or +inf stands at an allowed position.
  TOKENDRAW_OVERFLOW = 3,            ///< A stage turned a finite logit into NaN or +inf.
  TOKENDRAW_EMPTY_ROW = 4,           ///< The row has no logits.
  TOKENDRAW_NO_CANDIDATES = 5,       ///< Every token is masked.
  TOKENDRAW_BAD_TOKEN = 6,           ///< An id is negative, repeated or past the vocabulary.
  TOKENDRAW_FORBIDDEN_TOKEN = 7,     ///< A grammar does not allow the token or the text here.
  TOKENDRAW_BAD_INPUT = 8,           ///< A mask, second row or sparse list does not fit.
  TOKENDRAW_TRUNCATED_LIST = 9,      ///< The answer depends on tokens that a list leaves out.
  TOKENDRAW_BAD_PROBABILITIES = 10,  ///< Given probabilities are not a distribution.
  TOKENDRAW_BAD_ROLLBACK = 11,       ///< More tokens are to be undone than can be.
  TOKENDRAW_BAD_STATE = 12,          ///< Saved bytes are damaged or belong to something else.
  TOKENDRAW_BAD_CONFIG = 13,         ///< A field of a config has the wrong name, type or range.
  TOKENDRAW_BAD_VOCABULARY = 14,     ///< A vocabulary or a tokenizer file cannot be used.
  TOKENDRAW_SYNTAX = 15,             ///< JSON, a regex, a grammar or a schema is malformed.
  TOKENDRAW_UNSUPPORTED = 16,        ///< The input is well formed, but cannot be honoured exactly.
  TOKENDRAW_UNSATISFIABLE = 17,      ///< No text fits the grammar or the budget.
  TOKENDRAW_LIMIT_EXCEEDED = 18,     ///< The input is past a stated limit.

  // Faults of the program, which are negative.

  TOKENDRAW_NULL_ARGUMENT = -1,    ///< A pointer or a handle that is needed is null.
  TOKENDRAW_STALE_HANDLE = -2,     ///< The handle has been freed, or never was one.
  TOKENDRAW_WRONG_HANDLE = -3,     ///< The handle is of another kind.
  TOKENDRAW_BAD_STRUCT_SIZE = -4,  ///< It is unset, or from a newer header than the library.
  TOKENDRAW_NO_STEP = -5,          ///< The step that is asked about is undone, or yet to come.
  TOKENDRAW_ENCODE_FAILED = -6,    ///< Your `tokendraw_encode` reported a failure.
  TOKENDRAW_OUT_OF_MEMORY = -7,    ///< The same call can be made again.
  TOKENDRAW_UNEXPECTED = -8        ///< Any other exception, such as one from your own callback.
};

/// The message of this thread's last failed call, or "". It is good until the next one fails.
TOKENDRAW_API const char* tokendraw_last_error(void);

/// The library's version, such as "0.1.0".
TOKENDRAW_API const char* tokendraw_version(void);

/// The instruction set that was chosen for this CPU, such as "avx2".
TOKENDRAW_API const char* tokendraw_kernels(void);

/// As the size of a text that you pass: it ends at its first zero byte.
#define TOKENDRAW_NUL_TERMINATED ((size_t)-1)

/// Borrowed bytes. Print them with "%.*s": a zero byte may stand in them, and need not follow.
typedef struct tokendraw_text {
  const char* data;  ///< Never null, if the library set it.
  size_t size;       ///< In bytes.
} tokendraw_text;

/// Bytes that are yours to free. A call that fills a buffer does not free what it held.
typedef struct tokendraw_buffer {
  char* data;   ///< A zero byte follows them.
  size_t size;  ///< Without that byte.
} tokendraw_buffer;

/// Frees the bytes and zeroes the struct. It does nothing to a zeroed one, or to null.
TOKENDRAW_API void tokendraw_buffer_free(tokendraw_buffer* buffer);

/// A token's id: its index in a row of logits.
typedef int32_t tokendraw_token;

// Vocabularies.

/// The bytes of each token, and which tokens end a text.
typedef struct tokendraw_vocabulary tokendraw_vocabulary;

/// A token that stands for no text.
typedef struct tokendraw_special_token {
  tokendraw_token id;  ///< Its place in the vocabulary.
  const char* name;    ///< Such as "<tool_call>".
} tokendraw_special_token;

/// What a list of tokens or a tokenizer's file does not say.
typedef struct tokendraw_vocabulary_options {
  size_t struct_size;  ///< Its `sizeof`.
  /// The decoder drops a space that begins the text. A tokenizer.json tells this itself.
  bool drops_first_space;
  const tokendraw_token* stop_ids;                ///< The tokens that end a text.
  size_t stop_id_count;                           ///< How many.
  const char* const* stop_tokens;                 ///< More of them, by name or by text.
  size_t stop_token_count;                        ///< How many.
  const tokendraw_special_token* special_tokens;  ///< Beside those of the file.
  size_t special_token_count;                     ///< How many.
} tokendraw_vocabulary_options;

/// The shape of a vocabulary.
typedef struct tokendraw_vocabulary_info {
  size_t size;                      ///< The number of tokens. A row of logits may be wider.
  size_t mask_words;                ///< The 32-bit words in a mask over them.
  const tokendraw_token* stop_ids;  ///< Ascending.
  size_t stop_id_count;             ///< How many.
} tokendraw_vocabulary_info;

/// `tokens[id]` holds that token's bytes. One without any is a special token.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_from_tokens(
    const tokendraw_text* tokens, size_t count, const tokendraw_vocabulary_options* options,
    tokendraw_vocabulary** out);

/// From the text of a .tiktoken file.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_from_tiktoken(
    const char* text, size_t size, const tokendraw_vocabulary_options* options,
    tokendraw_vocabulary** out);

/// From the text of a Hugging Face tokenizer.json, or of Mistral's tekken.json.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_from_tokenizer_json(
    const char* text, size_t size, const tokendraw_vocabulary_options* options,
    tokendraw_vocabulary** out);

/// Takes null too, as every call that frees does.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_free(tokendraw_vocabulary* vocabulary);

/// It is good until the vocabulary is freed.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_get_info(const tokendraw_vocabulary* vocabulary,
                                                             const tokendraw_vocabulary_info** out);

/// A token's bytes, which are good until the vocabulary is freed. A special token has none.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_bytes(const tokendraw_vocabulary* vocabulary,
                                                          tokendraw_token token,
                                                          tokendraw_text* out);

/// The first special token of that name, or -1.
TOKENDRAW_API tokendraw_status tokendraw_vocabulary_find_special(
    const tokendraw_vocabulary* vocabulary, const char* name, tokendraw_token* out);

// Configs.

/// The settings of a request or of a model.
typedef struct tokendraw_config tokendraw_config;

/// Whose names, defaults, ranges and stage order a JSON text follows.
typedef int32_t tokendraw_dialect;
enum {
  TOKENDRAW_DIALECT_NATIVE = 0,
  TOKENDRAW_DIALECT_LLAMA_CPP = 1,
  TOKENDRAW_DIALECT_TRANSFORMERS = 2,
  TOKENDRAW_DIALECT_VLLM = 3,
  TOKENDRAW_DIALECT_OPENAI = 4,
  TOKENDRAW_DIALECT_ANTHROPIC = 5,
  TOKENDRAW_DIALECT_GEMINI = 6,
  TOKENDRAW_DIALECT_SGLANG = 7,
  TOKENDRAW_DIALECT_OLLAMA = 8
};

/// What one request may cost. A member that is 0 takes the default of `tokendraw::RequestLimits`,
/// which suits a public server, and `INT64_MAX` lifts it. Grammars get that struct's defaults.
typedef struct tokendraw_limits {
  size_t struct_size;         ///< Its `sizeof`.
  int64_t row_width;          ///< The model's logits in a row. A higher id is refused at once.
  int64_t json_bytes;         ///< Of the JSON text.
  int64_t json_values;        ///< In the JSON text.
  int64_t samples;            ///< `n` and `num_beams`.
  int64_t top_logprobs;       ///< `top_logprobs` and `prompt_logprobs`.
  int64_t listed_ids;         ///< Token ids in all of the request's lists.
  int64_t stop_bytes;         ///< Of all stop strings, stop regexes and triggers.
  int64_t encoded_bytes;      ///< Of `bad_words` and `text_bias`.
  int64_t dry_breakers;       ///< Texts in `dry_sequence_breakers`.
  int64_t repeat_length;      ///< The longest repeat that a stage may look for.
  int64_t stage_repeats;      ///< How often one stage may run in a step.
  int64_t patterns;           ///< Regexes in `stop_regex` and `grammar_triggers`.
  int64_t text_so_far_bytes;  ///< Of `text_so_far`.
} tokendraw_limits;

/// What a request leaves to the engine. A reply sees to all but `samples` and `notes` itself.
typedef struct tokendraw_config_info {
  int64_t samples;                     ///< `n`. Sample i is a fork on the stream `stream + i`.
  uint64_t stream;                     ///< That of the generator.
  int64_t max_tokens;                  ///< Of the output, or `INT64_MAX`.
  int64_t max_length;                  ///< Of the prompt and the output, or `INT64_MAX`.
  const tokendraw_token* stop_ids;     ///< The config's own, without the vocabulary's.
  size_t stop_id_count;                ///< How many.
  const tokendraw_text* stop_strings;  ///< Texts that end the output.
  size_t stop_string_count;            ///< How many.
  bool include_stop;                   ///< The stop text stays in the output.
  const tokendraw_text* notes;         ///< What the request asks for that has no effect, and why.
  size_t note_count;                   ///< How many.
} tokendraw_config_info;

/// Reads a request over a model's `defaults`, which may be null. Give `limits` for a client that
/// you don't trust; with null, those of the defaults hold, if they have any.
TOKENDRAW_API tokendraw_status tokendraw_config_parse(const char* json, size_t size,
                                                      tokendraw_dialect dialect,
                                                      const tokendraw_config* defaults,
                                                      const tokendraw_limits* limits,
                                                      tokendraw_config** out);

/// Frees it.
TOKENDRAW_API tokendraw_status tokendraw_config_free(tokendraw_config* config);

/// It is good until the config is freed.
TOKENDRAW_API tokendraw_status tokendraw_config_get_info(const tokendraw_config* config,
                                                         const tokendraw_config_info** out);

/// The record of a run, with its seed. In the native dialect it parses back to the same sampler.
TOKENDRAW_API tokendraw_status tokendraw_config_to_json(const tokendraw_config* config,
                                                        tokendraw_buffer* out);

/// Your tokenizer, for settings that are given as text. It adds no special tokens, and gives the
/// number of tokens, or -1 if it fails. If that is above `capacity`, it is called again with more.
typedef int64_t (*tokendraw_encode)(void* context, const char* text, size_t size,
                                    tokendraw_token* tokens, size_t capacity);

// Grammars.

/// A set of texts, for any number of matchers and vocabularies.
typedef struct tokendraw_grammar tokendraw_grammar;

/// How a grammar is written.
typedef int32_t tokendraw_notation;
enum {
  TOKENDRAW_NOTATION_JSON_SCHEMA = 0,
  TOKENDRAW_NOTATION_REGEX = 1,
  TOKENDRAW_NOTATION_GBNF = 2,
  TOKENDRAW_NOTATION_EBNF = 3,
  TOKENDRAW_NOTATION_LARK = 4,
  TOKENDRAW_NOTATION_STRUCTURAL_TAG = 5
};

/// How a grammar is built. All but `server_limits` is about the JSON Schemas in it.
typedef struct tokendraw_grammar_options {
  size_t struct_size;     ///< Its `sizeof`.
  bool server_limits;     ///< Caps the work as for a client that you don't trust.
  bool schema_key_order;  ///< Keys come in the schema's order.
  bool fixed_whitespace;  ///< There is one space after `,` and `:`, and no other.
  bool close_objects;     ///< An object that is silent about other properties may have none.
  bool lenient_schema;    ///< What cannot be enforced is noted, not refused.
  const char* whitespace_pattern;  ///< A regex for each gap, or null. "" allows no whitespace.
} tokendraw_grammar_options;

/// From its text. What cannot be enforced exactly is an error.
TOKENDRAW_API tokendraw_status tokendraw_grammar_parse(const char* text, size_t size,
                                                       tokendraw_notation notation,
                                                       const tokendraw_grammar_options* options,
                                                       tokendraw_grammar** out);

/// Exactly one of the labels.
TOKENDRAW_API tokendraw_status tokendraw_grammar_choice(const tokendraw_text* labels, size_t count,
                                                        const tokendraw_grammar_options* options,
                                                        tokendraw_grammar** out);

/// That of a request's constraint or tools. `*out` becomes null if it asks for none.
TOKENDRAW_API tokendraw_status tokendraw_grammar_from_config(const tokendraw_config* config,
                                                             tokendraw_grammar** out);

/// Frees it.
TOKENDRAW_API tokendraw_status tokendraw_grammar_free(tokendraw_grammar* grammar);

/// What the source asked for that is not enforced. They are good until the grammar is freed.
TOKENDRAW_API tokendraw_status tokendraw_grammar_notes(const tokendraw_grammar* grammar,
                                                       const tokendraw_text** notes, size_t* count);

// Matchers.

/// Follows one sequence through a grammar, and tells which tokens may come next.
typedef struct tokendraw_matcher tokendraw_matcher;

/// What a matcher takes beside its grammar.
typedef struct tokendraw_matcher_options {
  size_t struct_size;               ///< Its `sizeof`.
  const tokendraw_token* stop_ids;  ///< In place of the vocabulary's, unless it is null.
  size_t stop_id_count;             ///< How many.
  tokendraw_text healed_bytes;      ///< Taken off the prompt's end; the first tokens spell them.
  int64_t finish_within;            ///< The text is complete within so many tokens. 0 is no budget.
} tokendraw_matcher_options;

/// The text that a named rule has taken.
typedef struct tokendraw_capture {
  tokendraw_text name;  ///< As the grammar gives it.
  tokendraw_text text;  ///< A special token stands in it as its name.
  bool is_closed;       ///< While it is open, the text may grow.
} tokendraw_capture;

/// At the start of the text.
TOKENDRAW_API tokendraw_status tokendraw_matcher_new(const tokendraw_grammar* grammar,
                                                     const tokendraw_vocabulary* vocabulary,
                                                     const tokendraw_matcher_options* options,
                                                     tokendraw_matcher** out);

/// Another one at the same place.
TOKENDRAW_API tokendraw_status tokendraw_matcher_copy(const tokendraw_matcher* matcher,
                                                      tokendraw_matcher** out);

/// Frees it.
TOKENDRAW_API tokendraw_status tokendraw_matcher_free(tokendraw_matcher* matcher);

/// Sets the bit of each legal token and clears all others: token i is bit i % 32 of word i / 32.
/// `count` is at least the vocabulary's `mask_words`.
TOKENDRAW_API tokendraw_status tokendraw_matcher_fill_mask(tokendraw_matcher* matcher,
                                                           uint32_t* words, size_t count);

/// Takes a token. An illegal one gives `TOKENDRAW_FORBIDDEN_TOKEN`.
TOKENDRAW_API tokendraw_status tokendraw_matcher_accept(tokendraw_matcher* matcher,
                                                        tokendraw_token token);

/// Takes all of the bytes as one step, or else none and gives `TOKENDRAW_FORBIDDEN_TOKEN`.
TOKENDRAW_API tokendraw_status tokendraw_matcher_accept_text(tokendraw_matcher* matcher,
                                                             const char* text, size_t size);

/// How many of a draft's first tokens are legal. It takes none.
TOKENDRAW_API tokendraw_status tokendraw_matcher_count_legal(tokendraw_matcher* matcher,
                                                             const tokendraw_token* draft,
                                                             size_t count, size_t* out);

/// Undoes the last `count` steps.
TOKENDRAW_API tokendraw_status tokendraw_matcher_rollback(tokendraw_matcher* matcher,
                                                          int64_t count);

/// Goes back to the start.
TOKENDRAW_API tokendraw_status tokendraw_matcher_reset(tokendraw_matcher* matcher);

/// Whether the text so far is in the language. Stop ids are legal exactly then.
TOKENDRAW_API tokendraw_status tokendraw_matcher_is_complete(tokendraw_matcher* matcher, bool* out);

/// Whether a stop id has been accepted.
TOKENDRAW_API tokendraw_status tokendraw_matcher_has_stopped(tokendraw_matcher* matcher, bool* out);

/// The fewest tokens that spell a shortest completion.
TOKENDRAW_API tokendraw_status tokendraw_matcher_min_tokens(tokendraw_matcher* matcher,
                                                            int64_t* out);

/// Tokens that can be accepted without a call of the model. They stay good until the next such
/// call, so that you can accept them one by one.
TOKENDRAW_API tokendraw_status tokendraw_matcher_forced_tokens(tokendraw_matcher* matcher,
                                                               const tokendraw_token** tokens,
                                                               size_t* count);

/// What each capture has taken so far, in order of opening. They stay good until the next such
/// call.
TOKENDRAW_API tokendraw_status tokendraw_matcher_captures(tokendraw_matcher* matcher,
                                                          const tokendraw_capture** captures,
                                                          size_t* count);

/// Where the text stands, as bytes that every later release reads.
TOKENDRAW_API tokendraw_status tokendraw_matcher_save(tokendraw_matcher* matcher,
                                                      tokendraw_buffer* out);

/// Goes to where a matcher with the same grammar, vocabulary and options was saved.
TOKENDRAW_API tokendraw_status tokendraw_matcher_restore(tokendraw_matcher* matcher,
                                                         const void* bytes, size_t size);

// Rows and logprobs.

/// The type of a row's numbers.
typedef int32_t tokendraw_format;
enum { TOKENDRAW_FLOAT32 = 0, TOKENDRAW_FLOAT16 = 1, TOKENDRAW_BFLOAT16 = 2 };

/// One step's logits, and what goes with them.
typedef struct tokendraw_row {
  size_t struct_size;       ///< Its `sizeof`.
  const void* logits;       ///< At any alignment, and never written. -inf is a masked token.
  size_t count;             ///< Of logits. Leave out a row's padding.
  tokendraw_format format;  ///< Of `logits` and `guidance`.
  const uint32_t* mask;     ///< Allowed tokens, as a matcher fills them in, or null for all.
  size_t mask_words;        ///< Tokens past the last word are masked.
  const void* guidance;     ///< For `guidance_scale`: `count` unconditional logits. Or null.
  /// For a sparse list, such as a GPU's top k: the id of each logit. Null for a whole row.
  const tokendraw_token* ids;
  /// With `ids`: that of the whole row, so that masses and logprobs are the true ones. Or null.
  const double* log_sum_exp;
} tokendraw_row;

/// The distribution that a logprob belongs to.
typedef int32_t tokendraw_logprob_kind;
enum {
  TOKENDRAW_LOGPROB_RAW = 0,       ///< The model's.
  TOKENDRAW_LOGPROB_TEMPERED = 1,  ///< The model's at the config's temperature.
  TOKENDRAW_LOGPROB_FINAL = 2      ///< The one that the token is drawn from.
};

/// One of the likeliest tokens of a step.
typedef struct tokendraw_alternative {
  tokendraw_token id;  ///< Its index in the row.
  double logprob;      ///< In nats.
} tokendraw_alternative;

/// Those of one drawn token, as its config asks for them.
typedef struct tokendraw_logprobs {
  double chosen;                              ///< The drawn token's logprob.
  int64_t rank;                               ///< Its rank; the likeliest token has 1.
  const tokendraw_alternative* alternatives;  ///< Best first.
  size_t alternative_count;                   ///< At most the config's `top_logprobs`.
} tokendraw_logprobs;

// Samplers.

/// Turns rows of logits into the tokens of one sequence. What it lends is good until it is changed
/// or freed.
typedef struct tokendraw_sampler tokendraw_sampler;

/// What a sampler takes beside its config. Each pointer may be null.
typedef struct tokendraw_sampler_options {
  size_t struct_size;                      ///< Its `sizeof`.
  const tokendraw_vocabulary* vocabulary;  ///< A config with a constraint or tools needs it.
  /// In place of `vocabulary`: a copy of this stands in for the config's own constraint.
  const tokendraw_matcher* matcher;
  tokendraw_encode encode;  ///< Called only while the sampler is made.
  void* encode_context;     ///< Its first argument.
} tokendraw_sampler_options;

/// The sampler that a config describes.
TOKENDRAW_API tokendraw_status tokendraw_sampler_new(const tokendraw_config* config,
                                                     const tokendraw_sampler_options* options,
                                                     tokendraw_sampler** out);

/// Another one, which gives the same tokens.
TOKENDRAW_API tokendraw_status tokendraw_sampler_copy(const tokendraw_sampler* sampler,
                                                      tokendraw_sampler** out);

/// A copy at the start of another stream of the same seed.
TOKENDRAW_API tokendraw_status tokendraw_sampler_fork(const tokendraw_sampler* sampler,
                                                      uint64_t stream, tokendraw_sampler** out);

/// Frees it.
TOKENDRAW_API tokendraw_status tokendraw_sampler_free(tokendraw_sampler* sampler);

/// Adds to the prompt, before any output. Penalties see it; a grammar does not.
TOKENDRAW_API tokendraw_status tokendraw_sampler_prompt(tokendraw_sampler* sampler,
                                                        const tokendraw_token* tokens,
                                                        size_t count);

/// Draws a token and accepts it.
TOKENDRAW_API tokendraw_status tokendraw_sampler_sample(tokendraw_sampler* sampler,
                                                        const tokendraw_row* row,
                                                        tokendraw_token* out);

/// Draws a token, and leaves the history alone.
TOKENDRAW_API tokendraw_status tokendraw_sampler_draw(tokendraw_sampler* sampler,
                                                      const tokendraw_row* row,
                                                      tokendraw_token* out);

/// Adds a token to the output, whether it was drawn here or chosen elsewhere.
TOKENDRAW_API tokendraw_status tokendraw_sampler_accept(tokendraw_sampler* sampler,
                                                        tokendraw_token token);

/// Those of the last draw. `*out` becomes null if the config asks for none. Before a draw, and
/// after a rollback, a reset or a restore, it gives `TOKENDRAW_NO_STEP`.
TOKENDRAW_API tokendraw_status tokendraw_sampler_logprobs(tokendraw_sampler* sampler,
                                                          const tokendraw_logprobs** out);

/// The logprob of any token, such as one of the prompt. It is -inf for one that is masked or cut.
TOKENDRAW_API tokendraw_status tokendraw_sampler_score(tokendraw_sampler* sampler,
                                                       const tokendraw_row* row,
                                                       tokendraw_token token,
                                                       tokendraw_logprob_kind kind, double* out);

/// Undoes the last `count` accepts. It never rewinds the generator.
TOKENDRAW_API tokendraw_status tokendraw_sampler_rollback(tokendraw_sampler* sampler,
                                                          int64_t count);

/// Forgets the prompt, the output and what stages have learnt. The generator goes on.
TOKENDRAW_API tokendraw_status tokendraw_sampler_reset(tokendraw_sampler* sampler);

/// Puts the generator where it stands after `position` draws.
TOKENDRAW_API tokendraw_status tokendraw_sampler_seek(tokendraw_sampler* sampler,
                                                      uint64_t position);

/// After this, steps allocate nothing while rows have at most `vocabulary` logits and the history
/// at most `tokens`.
TOKENDRAW_API tokendraw_status tokendraw_sampler_reserve(tokendraw_sampler* sampler,
                                                         int64_t vocabulary, int64_t tokens);

/// The stages in the order that they run, with their values, then the seed.
TOKENDRAW_API tokendraw_status tokendraw_sampler_describe(tokendraw_sampler* sampler,
                                                          tokendraw_buffer* out);

/// The history, the generator and the stages' state, as bytes that every later release reads.
TOKENDRAW_API tokendraw_status tokendraw_sampler_save(tokendraw_sampler* sampler,
                                                      tokendraw_buffer* out);

/// Takes on the state that a sampler with the same stages saved.
TOKENDRAW_API tokendraw_status tokendraw_sampler_restore(tokendraw_sampler* sampler,
                                                         const void* bytes, size_t size);

// Responders and replies.

/// Starts the replies of one model, and caches their grammars.
typedef struct tokendraw_responder tokendraw_responder;

/// One sequence's answer to a request: logits go in, and text, reasoning and tool calls come out.
/// What it lends is good until it is changed or freed.
typedef struct tokendraw_reply tokendraw_reply;

/// What a responder takes beside the vocabulary.
typedef struct tokendraw_responder_options {
  size_t struct_size;       ///< Its `sizeof`.
  tokendraw_encode encode;  ///< Or null. It is kept, and called by each thread that starts a reply.
  void* encode_context;     ///< Its first argument, which must outlive the responder.
  int64_t cache_bytes;      ///< The cap on cached grammars. 0 is 1 GiB, and 1 keeps none.
} tokendraw_responder_options;

/// Why a reply ended.
typedef int32_t tokendraw_finish;
enum {
  TOKENDRAW_UNFINISHED = 0,          ///< It goes on.
  TOKENDRAW_FINISH_STOP_ID = 1,      ///< Its last token is a stop id.
  TOKENDRAW_FINISH_STOP_STRING = 2,  ///< Its text reached a stop string.
  TOKENDRAW_FINISH_LENGTH = 3,       ///< It reached the length limit.
  TOKENDRAW_FINISH_GRAMMAR = 4       ///< Its grammar is complete, and allows no more text.
};

/// A call of a tool or, in a delta, a piece of one. Only the first piece has the id and the name.
typedef struct tokendraw_tool_call {
  size_t index;              ///< Among the message's calls.
  tokendraw_text id;         ///< The model's own, or else one made from the seed.
  tokendraw_text name;       ///< The tool's.
  tokendraw_text arguments;  ///< JSON text, or the next part of it.
} tokendraw_tool_call;

/// What one token adds to the message. Joined, the deltas equal the message.
typedef struct tokendraw_delta {
  tokendraw_token token;                  ///< The token.
  tokendraw_finish finish;                ///< Set in the last delta.
  size_t position;                        ///< The token's index in the message's `tokens`.
  tokendraw_text content;                 ///< More of the answer.
  tokendraw_text reasoning;               ///< More of the reasoning.
  const tokendraw_tool_call* tool_calls;  ///< At most one piece of each call.
  size_t tool_call_count;                 ///< How many.
} tokendraw_delta;

/// All that a reply has said so far. Its texts are UTF-8, without markers or padding.
typedef struct tokendraw_message {
  tokendraw_finish finish;                ///< Whether it has ended, and why.
  tokendraw_text content;                 ///< The answer.
  tokendraw_text reasoning;               ///< What the model thought before it.
  const tokendraw_tool_call* tool_calls;  ///< In their order.
  size_t tool_call_count;                 ///< How many.
  const tokendraw_token* tokens;          ///< The one that stopped the reply too.
  size_t token_count;                     ///< How many.
  const tokendraw_text* notes;            ///< What the request asked for that is not done.
  size_t note_count;                      ///< How many.
} tokendraw_message;

/// Make one for each model.
TOKENDRAW_API tokendraw_status tokendraw_responder_new(const tokendraw_vocabulary* vocabulary,
                                                       const tokendraw_responder_options* options,
                                                       tokendraw_responder** out);

/// Frees it. Its replies go on.
TOKENDRAW_API tokendraw_status tokendraw_responder_free(tokendraw_responder* responder);

/// The reply to a request, before its first token. Each fault of the request shows here, so call it
/// before the prefill.
TOKENDRAW_API tokendraw_status tokendraw_responder_start(const tokendraw_responder* responder,
                                                         const tokendraw_config* config,
                                                         const tokendraw_token* prompt,
                                                         size_t count, tokendraw_reply** out);

/// Another one, which goes on as the original would.
TOKENDRAW_API tokendraw_status tokendraw_reply_copy(const tokendraw_reply* reply,
                                                    tokendraw_reply** out);

/// A copy that draws from another stream of the same seed.
TOKENDRAW_API tokendraw_status tokendraw_reply_fork(const tokendraw_reply* reply, uint64_t stream,
                                                    tokendraw_reply** out);

/// Frees it.
TOKENDRAW_API tokendraw_status tokendraw_reply_free(tokendraw_reply* reply);

/// Draws the next token; `tokendraw_reply_delta` then tells what it says. Logits past the
/// vocabulary count as padding. It fails if the reply has finished.
TOKENDRAW_API tokendraw_status tokendraw_reply_step(tokendraw_reply* reply,
                                                    const tokendraw_row* row);

/// For a host that draws elsewhere: the tokens that the grammar and the request's bans allow.
TOKENDRAW_API tokendraw_status tokendraw_reply_fill_mask(tokendraw_reply* reply, uint32_t* words,
                                                         size_t count);

/// Takes a token that was drawn elsewhere.
TOKENDRAW_API tokendraw_status tokendraw_reply_accept(tokendraw_reply* reply,
                                                      tokendraw_token token);

/// As `tokendraw_matcher_forced_tokens`.
TOKENDRAW_API tokendraw_status tokendraw_reply_forced_tokens(tokendraw_reply* reply,
                                                             const tokendraw_token** tokens,
                                                             size_t* count);

/// That of the last token. Before the first, and after a rollback or a restore, it gives
/// `TOKENDRAW_NO_STEP`.
TOKENDRAW_API tokendraw_status tokendraw_reply_delta(tokendraw_reply* reply,
                                                     const tokendraw_delta** out);

/// The deltas so far, joined. It copies no text.
TOKENDRAW_API tokendraw_status tokendraw_reply_message(tokendraw_reply* reply,
                                                       const tokendraw_message** out);

/// Those of the token at a position, until the next such call. `*out` becomes null if the request
/// asks for none, or the token was drawn elsewhere.
TOKENDRAW_API tokendraw_status tokendraw_reply_logprobs(tokendraw_reply* reply, size_t position,
                                                        const tokendraw_logprobs** out);

/// Undoes the last `count` tokens, and what they added to the message.
TOKENDRAW_API tokendraw_status tokendraw_reply_rollback(tokendraw_reply* reply, int64_t count);

/// Where the reply stands, as bytes that every later release reads.
TOKENDRAW_API tokendraw_status tokendraw_reply_save(tokendraw_reply* reply, tokendraw_buffer* out);

/// Goes to where a reply to the same request and prompt was saved.
TOKENDRAW_API tokendraw_status tokendraw_reply_restore(tokendraw_reply* reply, const void* bytes,
                                                       size_t size);

// OpenAI's JSON. Each text is one line of valid UTF-8.

/// What each chunk and completion of one response repeats.
typedef struct tokendraw_response_head {
  size_t struct_size;  ///< Its `sizeof`.
  const char* id;      ///< Such as "chatcmpl-1".
  const char* model;   ///< The model's name.
  int64_t created;     ///< In seconds since 1970.
} tokendraw_response_head;

/// A `chat.completion.chunk` for the last delta of the reply, which is the choice with that index.
TOKENDRAW_API tokendraw_status tokendraw_openai_chunk(const tokendraw_response_head* head,
                                                      const tokendraw_reply* reply, int64_t choice,
                                                      tokendraw_buffer* out);

/// The last chunk, which `stream_options.include_usage` asks for.
TOKENDRAW_API tokendraw_status tokendraw_openai_usage_chunk(const tokendraw_response_head* head,
                                                            tokendraw_reply* const* choices,
                                                            size_t count, tokendraw_buffer* out);

/// A `chat.completion`, with logprobs and usage. The choices are samples of one prompt.
TOKENDRAW_API tokendraw_status tokendraw_openai_completion(const tokendraw_response_head* head,
                                                           tokendraw_reply* const* choices,
                                                           size_t count, tokendraw_buffer* out);

/// The body of a response with status 400, for a message such as `tokendraw_last_error()`.
TOKENDRAW_API tokendraw_status tokendraw_openai_error(const char* message, tokendraw_buffer* out);

// NOLINTEND(modernize-use-using)
#ifdef __cplusplus
}
#endif

#endif
