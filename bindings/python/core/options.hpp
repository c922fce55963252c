#pragma once

// The library's structs of options, as dicts. So each default is written once, in C++.

#include <concepts>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "names.hpp"
#include "results.hpp"
#include "tokendraw/request.hpp"

namespace tokendraw::python {

template <class Visitor>
concept FieldVisitor = std::invocable<Visitor&, const char*, Count&>;

class Options;

template <class T>
concept HasFields = requires(Options& options, T& target) {
  each_field(options, target);
};

/// Reads a dict, key by key.
class Options {
 public:
  explicit Options(Argument argument) : argument_{argument} {
    if (!nb::isinstance<nb::dict>(argument.value)) argument.refuse("a dict");
  }

  /// A key that is missing or None leaves `target` as it is.
  template <std::movable T>
  void operator()(const char* key, T& target) {
    const nb::handle value = find(key);
    if (value.is_none()) return;
    if constexpr (HasFields<T>) {
      Options{{value, key}}.fill(target);
    } else {
      target = take<T>(value, key);
    }
  }

  template <std::movable T>
  T get(const char* key, T fallback = {}) {
    (*this)(key, fallback);
    return fallback;
  }

  template <std::movable T>
  T need(const char* key) {
    return take<T>(find(key), concat(key, " of ", argument_.name));
  }

  /// Reads all fields of `target`, and refuses any other key.
  template <HasFields T>
  void fill(T& target) {
    each_field(*this, target);
    for (const auto [key, value] : nb::borrow<nb::dict>(argument_.value)) {
      if (known_.attr("count")(key).equal(nb::int_{1})) continue;
      const std::string wanted = concat("one of the keys ", nb::repr(known_).c_str());
      Argument{key, argument_.name}.refuse(wanted);
    }
  }

 private:
  nb::handle find(const char* key) {
    known_.append(key);
    const nb::handle value = PyDict_GetItemString(argument_.value.ptr(), key);
    return value.is_valid() ? value : nb::handle{Py_None};
  }

  Argument argument_;
  nb::list known_;
};

void each_field(FieldVisitor auto& visit, GrammarLimits& limits) {
  visit("work", limits.work);
  visit("cache_bytes", limits.cache_bytes);
  visit("source_bytes", limits.source_bytes);
  visit("labels", limits.labels);
  visit("work_per_byte", limits.work_per_byte);
  visit("step_work", limits.step_work);
}

void each_field(FieldVisitor auto& visit, SchemaLimits& limits) {
  visit("source_bytes", limits.source_bytes);
  visit("build_work", limits.build_work);
  visit("step_work", limits.step_work);
  visit("cache_bytes", limits.cache_bytes);
}

void each_field(FieldVisitor auto& visit, RequestLimits& limits) {
  visit("row_width", limits.row_width);
  visit("json_bytes", limits.json_bytes);
  visit("json_values", limits.json_values);
  visit("samples", limits.samples);
  visit("top_logprobs", limits.top_logprobs);
  visit("listed_ids", limits.listed_ids);
  visit("stop_bytes", limits.stop_bytes);
  visit("encoded_bytes", limits.encoded_bytes);
  visit("dry_breakers", limits.dry_breakers);
  visit("repeat_length", limits.repeat_length);
  visit("stage_repeats", limits.stage_repeats);
  visit("grammar", limits.grammar);
  visit("schema", limits.schema);
  visit("patterns", limits.patterns);
  visit("text_so_far_bytes", limits.text_so_far_bytes);
}

void each_field(FieldVisitor auto& visit, Limits& limits) {
  visit("rollback_depth", limits.rollback_depth);
  visit("history", limits.history);
}

void each_field(FieldVisitor auto& visit, JsonOptions& options) {
  visit("draft", options.draft);
  visit("key_order", options.key_order);
  visit("whitespace", options.whitespace);
  visit("max_whitespace", options.max_whitespace);
  visit("whitespace_pattern", options.whitespace_pattern);
  visit("formats", options.formats);
  visit("lenient", options.lenient);
  visit("uuid_versions", options.uuid_versions);
  visit("nullable", options.nullable);
  visit("close_objects", options.close_objects);
  visit("limits", options.limits);
}

void each_field(FieldVisitor auto& visit, ToolCallOptions& options) {
  visit("choice", options.choice);
  visit("only", options.only);
  visit("max_calls", options.max_calls);
  visit("before", options.before);
  visit("after", options.after);
  visit("separator", options.separator);
  visit("trailing_separator", options.trailing_separator);
  visit("name_key", options.name_key);
  visit("arguments_key", options.arguments_key);
  visit("json", options.json);
}

void each_field(FieldVisitor auto& visit, ArgumentStyle& style) {
  visit("syntax", style.syntax);
  visit("before_key", style.before_key);
  visit("after_key", style.after_key);
  visit("after_value", style.after_value);
  visit("after_string_key", style.after_string_key);
  visit("python_words", style.python_words);
}

void each_field(FieldVisitor auto& visit, Reasoning& reasoning) {
  visit("begin", reasoning.begin);
  visit("end", reasoning.end);
  visit("already_open", reasoning.already_open);
  visit("max_tokens", reasoning.max_tokens);
}

void each_field(FieldVisitor auto& visit, Phases& phases) {
  visit("reasoning", phases.reasoning);
  visit("triggers", phases.triggers);
  visit("grammar_reads_trigger", phases.grammar_reads_trigger);
  visit("may_stop_before_trigger", phases.may_stop_before_trigger);
}

void each_field(FieldVisitor auto& visit, VocabularyOptions& options) {
  visit("stop_ids", options.stop_ids);
  visit("stop_tokens", options.stop_tokens);
  visit("special_tokens", options.special_tokens);
}

void each_field(FieldVisitor auto& visit, ChatFormat& format) {
  visit("name", format.name);
  visit("stop_tokens", format.stop_tokens);
  visit("reasoning_begin", format.reasoning_begin);
  visit("reasoning_end", format.reasoning_end);
  visit("content_begin", format.content_begin);
  visit("preamble_begin", format.preamble_begin);
  visit("preamble_end", format.preamble_end);
  visit("calls_begin", format.calls_begin);
  visit("call_heads", format.call_heads);
  visit("arguments", format.arguments);
  visit("call_tails", format.call_tails);
  visit("call_separator", format.call_separator);
  visit("calls_end", format.calls_end);
  visit("text", format.text);
  visit("template_signs", format.template_signs);
}

void each_field(FieldVisitor auto& visit, ResponderOptions& options) {
  visit("encode", options.encode);
  visit("limits", options.limits);
  visit("cache_bytes", options.cache_bytes);
  visit("formats", options.formats);
}

template <HasFields T>
T convert(Argument argument, As<T> /*as*/) {
  T target{};
  Options{argument}.fill(target);
  return target;
}

inline Marker convert(Argument argument, As<Marker> /*as*/) {
  if (PyIndex_Check(argument.value.ptr()) != 0) return convert(argument, As<Token>{});
  return convert(argument, As<std::string>{});
}

inline SpecialToken convert(Argument argument, As<SpecialToken> /*as*/) {
  auto [name, id] = take_pair<std::string, Token>(argument);
  return {id, std::move(name)};
}

/// It borrows the callable, and may be called without the GIL.
inline Encode convert(Argument argument, As<Encode> /*as*/) {
  if (argument.value.is_none()) return {};
  if (PyCallable_Check(argument.value.ptr()) == 0) argument.refuse("a function from text to ids");
  return [encode = argument.value](std::string_view text) {
    const nb::gil_scoped_acquire gil;
    return take<std::vector<Token>>(encode(to_python(text)), "the result of encode");
  };
}

}  // namespace tokendraw::python
