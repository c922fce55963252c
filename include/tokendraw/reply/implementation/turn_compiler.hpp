#pragma once

// From a request's constraints, tools and format to a `CompiledTurn`.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/chat/input_grammar.hpp"
#include "tokendraw/chat/turn_grammar.hpp"
#include "tokendraw/config/implementation/make_grammar.hpp"
#include "tokendraw/grammar/arguments.hpp"
#include "tokendraw/reply/compiled_turn.hpp"

namespace tokendraw::detail::replies {

/// All that a compiled turn depends on.
struct TurnRequest {
  /// Without one, `format` only shapes the mask, and the reply is all content.
  [[nodiscard]] bool names_format() const { return !config.chat_format.empty(); }

  /// Equal only for requests with the same turn.
  [[nodiscard]] std::string key() const {
    std::string key;
    const auto add = [&key](std::string_view text) {
      const std::size_t size = text.size();
      key.append(text_of(std::as_bytes(std::span{&size, 1}))).append(text);
    };
    add(concat(config.chat_format, ' ', static_cast<int>(start), ' ', config.reasoning_budget, ' ',
               static_cast<int>(config.grammar_syntax), static_cast<int>(config.tool_choice),
               config.parallel_tool_calls, config.schema_key_order, config.fixed_whitespace,
               config.close_objects, config.lenient_schema, config.free_unmarked_calls,
               config.newline_after_calls, config.whitespace_pattern.has_value(), format.reasons(),
               ' ', config.choice.size(), ' ', config.tools.size(), ' ', config.stop_regex.size()));
    add(text_of(std::as_bytes(std::span{&limits.grammar, 1})));
    add(text_of(std::as_bytes(std::span{&limits.schema, 1})));
    add(config.whitespace_pattern.value_or(""));
    for (const std::string* text : {&config.json_schema, &config.regex, &config.grammar,
                                    &config.tool_call_before, &config.tool_call_after}) {
      add(*text);
    }
    for (const std::string& label : config.choice) add(label);
    for (const std::string& regex : config.stop_regex) add(regex);
    for (const Tool& tool : config.tools) {
      add(tool.name);
      add(tool.schema);
      add(tool.input_grammar);
      key += static_cast<char>(tool.rules);
    }
    for (const GrammarTrigger& trigger : config.grammar_triggers)
      add(concat(static_cast<int>(trigger.kind), ' ', trigger.token, ' ', trigger.text));
    return key;
  }

  const Config& config;
  const RequestLimits& limits;
  const chat::ParsedFormat& format;
  chat::PromptEnd start;
};

class TurnCompiler {
 public:
  /// `cache_bytes` is the responder's, of which one turn may take only a share.
  TurnCompiler(const TurnRequest& request, const Vocabulary& vocabulary, Count cache_bytes)
      : request_{request}, config_{request.config}, vocabulary_{vocabulary} {
    constexpr Count least_share = 64 << 10;
    const Count parts = std::max<Count>(std::ssize(config_.tools), 4);
    const Count share = (std::max)(cache_bytes / 16 / parts, least_share);
    RequestLimits& limits = config_.limits.emplace(request.limits);
    limits.grammar.cache_bytes = (std::min)(limits.grammar.cache_bytes, share);
    limits.schema.cache_bytes = (std::min)(limits.schema.cache_bytes, share);
    limits_ = limits;
    turn_.format = request.format;
    turn_.start = request.start;
    turn_.reasoning_budget = config_.reasoning_budget;
  }

  Result<CompiledTurn> compile() {
    const bool has_format = request_.names_format();
    if (const Status read = has_format ? add_tools_and_answer() : add_answer(); !read)
      return read.error();
    const bool is_structured = turn_.answer || turn_.may_call();
    turn_.drops_first_space = vocabulary_.drops_first_space() && (has_format || is_structured);
    CompiledTurn out{.map = chat::TurnMap{has_format ? turn_ : as_plain_text()},
                     .is_structured = is_structured};
    if (has_format || is_structured || turn_.format.reasons()) {
      if (const Status added = add_grammar(out); !added) return added.error();
    }
    if (const Status added = add_stop_regex(out); !added) return added.error();
    out.notes = std::move(notes_);
    out.bytes = bytes_;
    return out;
  }

 private:
  // Generous guesses at what a grammar's tables take.
  static constexpr Count bytes_per_source_byte = 200;
  static constexpr Count bytes_per_build_work = 32;
  static constexpr Count bytes_per_grammar = 16 << 10;

  void count(const Grammar& grammar, std::size_t source_bytes, Count cache_bytes) {
    bytes_ += bytes_per_grammar + bytes_per_source_byte * static_cast<Count>(source_bytes) +
              bytes_per_build_work * GrammarAccess::language(grammar)->build_work + cache_bytes;
  }

  /// Without a format, the answer's grammar has the calls too.
  Status add_answer() {
    Result<std::optional<Grammar>> answer = try_make_grammar(config_);
    if (!answer) return answer.error();
    turn_.answer = std::move(*answer);
    if (!turn_.answer) return {};
    notes_.insert(notes_.end(), turn_.answer->notes().begin(), turn_.answer->notes().end());
    std::size_t source = config_.json_schema.size() + config_.regex.size() + config_.grammar.size();
    for (const std::string& label : config_.choice) source += label.size();
    for (const Tool& tool : config_.tools) source += tool.schema.size();
    const bool is_schema = !config_.json_schema.empty() && config_.tools.empty();
    count(*turn_.answer, source,
          is_schema ? limits_.schema.cache_bytes : limits_.grammar.cache_bytes);
    return {};
  }

  Status add_tools_and_answer() {
    turn_.choice = config_.tool_choice;
    turn_.has_parallel_calls = config_.parallel_tool_calls;
    if (const Status added = add_tools(); !added) return configs::error_in("tools", added.error());
    config_.tools.clear();
    config_.tool_choice = ToolChoice::none;
    return turn_.may_answer() ? add_answer() : Status{};
  }

  Status add_tools() {
    std::set<std::string_view> names;
    Count source_bytes = 0;
    for (const Tool& tool : config_.tools) {
      if (tool.name.empty()) return Error{ErrorCode::bad_parameter, "a tool has no name"};
      if (!names.insert(tool.name).second)
        return make_error(ErrorCode::bad_parameter, "two tools are named ", tool.name);
      source_bytes += std::ssize(tool.name) + std::ssize(tool.schema);
      turn_.tool_names.push_back(tool.name);
    }
    if (source_bytes > limits_.schema.source_bytes) {
      return make_error(ErrorCode::limit_exceeded, "their names and schemas have ", source_bytes,
                        " bytes; the limit is ", limits_.schema.source_bytes);
    }
    if (!configs::offers_tools(config_)) return {};
    if (turn_.format.call_heads.empty()) {
      return make_error(ErrorCode::unsupported, "the chat format ", turn_.format.name,
                        " has no way to write a call");
    }
    for (const Tool& tool : config_.tools) {
      if (const Status added = add_tool(tool); !added)
        return configs::error_in(tool.name, added.error());
    }
    return {};
  }

  /// The tools share one limit on the work of building them.
  Status add_tool(const Tool& tool) {
    JsonOptions options = configs::tool_options(config_, tool);
    options.limits.build_work = std::max<Count>(options.limits.build_work - tool_work_, 1);
    const Result<Grammar> typed =
        Grammar::try_arguments(tool.schema, turn_.format.arguments, options);
    if (!typed && tool_work_ > 0 && typed.error().code() == ErrorCode::limit_exceeded) {
      return make_error(ErrorCode::limit_exceeded, typed.error().what(),
                        "; the tools before it took ", tool_work_, " of the ",
                        limits_.schema.build_work, " units that all share");
    }
    if (!typed) return typed.error();
    tool_work_ += GrammarAccess::language(*typed)->build_work;
    for (const std::string& note : typed->notes()) notes_.push_back(concat(tool.name, ": ", note));
    const Count caches = turn_.format.arguments.syntax == ArgumentSyntax::json ? 1 : 3;
    count(*typed, tool.schema.size(), caches * limits_.schema.cache_bytes);
    Result<Grammar> masked = typed;
    if (!tool.input_grammar.empty()) {
      GrammarLimits limits = limits_.grammar;
      limits.work = std::max<Count>(limits.work / inputs_among_tools(), 1);
      const Result<Grammar> input = Grammar::try_lark(tool.input_grammar, limits, options);
      masked = input ? chat::input_arguments(*input, turn_.format.arguments) : input;
      if (input) count(*input, tool.input_grammar.size(), limits.cache_bytes);
    }
    if (!masked) return masked.error();
    turn_.arguments.push_back({*typed, std::move(*masked)});
    return {};
  }

  [[nodiscard]] Count inputs_among_tools() const {
    return std::count_if(config_.tools.begin(), config_.tools.end(),
                         [](const Tool& tool) { return !tool.input_grammar.empty(); });
  }

  [[nodiscard]] chat::Turn as_plain_text() const {
    return {.start = turn_.start == chat::PromptEnd::before_turn ? chat::PromptEnd::before_answer
                                                                 : chat::PromptEnd::in_content,
            .drops_first_space = turn_.drops_first_space};
  }

  Status add_grammar(CompiledTurn& out) {
    out.ends_freely = turn_.may_answer();
    if (turn_.answer) {
      const Result<Matcher> matcher = Matcher::try_make(*turn_.answer, vocabulary_);
      if (!matcher) return matcher.error();
      out.ends_freely = matcher->is_complete();
    }
    const bool is_bare = !request_.names_format() && !turn_.format.reasons();
    if (is_bare && !turn_.drops_first_space) {
      out.grammar = turn_.answer;
      return {};
    }
    constexpr Count most_for_joints = 4 << 20;
    const Count cache_bytes = (std::min)(limits_.grammar.cache_bytes, most_for_joints);
    GrammarLimits limits = limits_.grammar;
    limits.cache_bytes = cache_bytes;
    Result<Grammar> whole = chat::TurnGrammar::of(turn_, vocabulary_, limits);
    if (whole) whole = compose::with_cache_bytes(*whole, cache_bytes);
    if (!whole) return whole.error();
    out.grammar = std::move(*whole);
    count(*out.grammar, 0,
          2 * cache_bytes);  // Its regexes for ids and for text take as much again.
    return {};
  }

  Status add_stop_regex(CompiledTurn& out) {
    if (config_.stop_regex.empty()) return {};
    std::string any;
    for (const std::string& regex : config_.stop_regex) {
      // Alone first, so that an error points into the request's own text.
      if (const Result<Grammar> alone = Grammar::try_regex(regex, limits_.grammar); !alone)
        return configs::error_in("stop_regex", alone.error());
      any += concat(any.empty() ? "" : "|", "(?:", regex, ")");
    }
    Result<Grammar> ends = Grammar::try_regex("(?s:.*)(?:" + any + ")", limits_.grammar);
    if (!ends) return configs::error_in("stop_regex", ends.error());
    out.stop_regex = std::move(*ends);
    count(*out.stop_regex, any.size(), limits_.grammar.cache_bytes);
    return {};
  }

  const TurnRequest& request_;
  Config config_;
  const Vocabulary& vocabulary_;
  RequestLimits limits_;
  chat::Turn turn_;
  std::vector<std::string> notes_;
  Count bytes_ = bytes_per_grammar;
  Count tool_work_ = 0;
};

}  // namespace tokendraw::detail::replies
