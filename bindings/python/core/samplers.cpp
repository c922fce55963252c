#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "batch.hpp"
#include "objects.hpp"
#include "options.hpp"
#include "tokendraw/tokendraw.hpp"

namespace tokendraw::python {

static AnyStage convert(Argument argument, As<AnyStage> /*as*/) {
  if (const Native<Guarded<Matcher>> matcher{argument.value}) return GrammarMask{matcher->copy()};
  return *Native<AnyStage>{argument, "a built-in stage, such as TopK(40), or a Matcher"};
}

/// A drawn token, with its logprobs if they were asked for.
struct Choice {
  Token token;
  std::optional<Logprobs> logprobs;

  friend nb::object to_python(const Choice& choice) {
    return choice.logprobs ? to_python(choice.token, choice.logprobs) : to_python(choice.token);
  }
};

namespace {

using GuardedSampler = Guarded<AnySampler>;

/// One of `sample` and `draw`, with or without logprobs.
class Chooser {
 public:
  Chooser(nb::handle accept, nb::handle logprobs) : accepts_{take<bool>(accept, "accept")} {
    if (logprobs.is_none()) return;
    const auto [top, kind] = take_pair<nb::handle, nb::handle>({logprobs, "logprobs"});
    wanted_ = Logprobs{.top = take<Count>(top, "top"), .kind = take<LogprobKind>(kind, "kind")};
  }

  Result<Choice> operator()(AnySampler& sampler, const Logits& row, const StepInputs& in) const {
    std::optional<Logprobs> out = wanted_;
    const Result<Token> token =
        out ? (accepts_ ? sampler.try_sample(row, *out, in) : sampler.try_draw(row, *out, in))
            : (accepts_ ? sampler.try_sample(row, in) : sampler.try_draw(row, in));
    if (!token) return token.error();
    return Choice{*token, std::move(out)};
  }

 private:
  bool accepts_;
  std::optional<Logprobs> wanted_;
};

GuardedSampler sampler_of_stages(nb::handle stages, nb::handle seed, nb::handle stream,
                                 nb::handle draw_rule, nb::handle limits) {
  AnySampler sampler{
      take<std::vector<AnyStage>>(stages, "stages"),
      Philox{take<std::uint64_t>(seed, "seed"), take<std::uint64_t>(stream, "stream")}};
  sampler.set_draw_rule(take<DrawRule>(draw_rule, "draw_rule"));
  sampler.limit(take<Limits>(limits, "the limits"));
  return GuardedSampler{std::move(sampler)};
}

GuardedSampler sampler_of_config(nb::handle given_config, nb::handle source,
                                 nb::handle given_encode) {
  const Native<Config> config = take_config(given_config);
  const auto encode = take<Encode>(given_encode, "encode");
  const auto make = [&](const auto&... beside) {
    return GuardedSampler{without_gil([&] { return make_sampler(*config, beside..., encode); })};
  };
  if (source.is_none()) return make();
  if (const Native<Guarded<Matcher>> matcher{source}) return make(matcher->copy());
  return make(take<Vocabulary>(source, "vocabulary"));
}

/// Calls `work` with the sampler, the row and the step's inputs.
template <std::invocable<AnySampler&, const Logits&, const StepInputs&> Work>
nb::object on_row(GuardedSampler& self, nb::handle logits, nb::handle mask, nb::handle guidance,
                  const Work& work) {
  Loan loan;
  const Logits row = loan.row({logits, "logits"});
  const StepInputs inputs = loan.inputs(mask, guidance);
  return to_python(self.use([&](AnySampler& sampler) { return work(sampler, row, inputs); }));
}

nb::object choose(GuardedSampler& self, nb::handle logits, nb::handle mask, nb::handle guidance,
                  nb::handle accept, nb::handle logprobs) {
  const Chooser chooser{accept, logprobs};
  return on_row(self, logits, mask, guidance,
                [&](AnySampler& sampler, const Logits& row, const StepInputs& inputs) {
                  return chooser(sampler, row, inputs).value();
                });
}

nb::object distribution(GuardedSampler& self, nb::handle logits, nb::handle mask,
                        nb::handle guidance) {
  return on_row(self, logits, mask, guidance,
                [](AnySampler& sampler, const Logits& row, const StepInputs& inputs) {
                  return sampler.distribution(row, inputs);
                });
}

nb::object explain(GuardedSampler& self, nb::handle logits, nb::handle mask, nb::handle guidance) {
  return on_row(self, logits, mask, guidance,
                [](AnySampler& sampler, const Logits& row, const StepInputs& inputs) {
                  return sampler.explain(row, inputs).stages;
                });
}

nb::object logprob(GuardedSampler& self, nb::handle logits, nb::handle mask, nb::handle guidance,
                   nb::handle given_token, nb::handle given_kind) {
  const auto token = take<Token>(given_token, "token");
  const auto kind = take<LogprobKind>(given_kind, "kind");
  return on_row(self, logits, mask, guidance,
                [&](AnySampler& sampler, const Logits& row, const StepInputs& inputs) {
                  return sampler.logprob(row, token, kind, inputs);
                });
}

nb::object entropy(GuardedSampler& self, nb::handle logits, nb::handle mask, nb::handle guidance,
                   nb::handle given_kind) {
  const auto kind = take<LogprobKind>(given_kind, "kind");
  return on_row(self, logits, mask, guidance,
                [&](AnySampler& sampler, const Logits& row, const StepInputs& inputs) {
                  return sampler.uncertainty(row, kind, inputs).entropy;
                });
}

nb::object verify_draft(GuardedSampler& self, nb::handle given_draft, nb::handle logits,
                        nb::handle acceptance, nb::handle stop_ids) {
  Loan loan;
  const auto draft = take<std::vector<Token>>(given_draft, "draft");
  const std::vector<Logits> rows = loan.rows({logits, "logits"});
  const std::vector<StepInputs> inputs(rows.size(), {.workspace = &thread_workspace()});
  const VerifyOptions options{.acceptance = take<Acceptance>(acceptance, "acceptance"),
                              .stop_ids = take<std::vector<Token>>(stop_ids, "stop_ids"),
                              .inputs = inputs};
  return to_python(
      self.use([&](AnySampler& sampler) { return verify(sampler, draft, rows, options).tokens; }));
}

nb::list sample_rows(nb::handle samplers, nb::handle logits, nb::handle rows, nb::handle masks,
                     nb::handle accept, nb::handle logprobs) {
  Loan loan;
  const std::vector<Logits> matrix = loan.rows({logits, "logits"});
  const Batch<AnySampler> batch{samplers, std::ssize(matrix), rows};
  return batch.run(matrix, masks, Chooser{accept, logprobs});
}

}  // namespace

void bind_samplers(nb::module_& module) {
  define(module, "make_sampler", sampler_of_stages);
  define(module, "configured_sampler", sampler_of_config);
  define(module, "sample_batch", sample_rows);
  define(module, "rows_of_samplers", Batch<AnySampler>::rows_of);
  auto type = bind_stateful<AnySampler>(module, "Sampler");
  define(type, "choose", choose);
  define(type, "distribution", distribution);
  define(type, "explain", explain);
  define(type, "logprob", logprob);
  define(type, "entropy", entropy);
  define(type, "verify", verify_draft);
  define(type, "fork", fork<AnySampler>);
  define(type, "describe", ask<AnySampler, &AnySampler::describe>);
  define(type, "reset", [](GuardedSampler& self) { self.use(&AnySampler::reset); });
  define(type, "draw_rule",
         [](GuardedSampler& self) { return name_of(self.use(&AnySampler::draw_rule)); });
  define(type, "accept", [](GuardedSampler& self, nb::handle given) {
    const auto token = take<Token>(given, "token");
    self.use([&](AnySampler& sampler) { sampler.accept(token); });
  });
  define(type, "prompt", [](GuardedSampler& self, nb::handle given) {
    const auto tokens = take<std::vector<Token>>(given, "the prompt");
    self.use([&](AnySampler& sampler) { sampler.prompt(tokens); });
  });
  define(type, "output", [](GuardedSampler& self) {
    return to_python(self.use([](const AnySampler& sampler) {
      const std::span<const Token> output = sampler.history().output();
      return std::vector<Token>(output.begin(), output.end());
    }));
  });
  define(type, "generator", [](GuardedSampler& self) {
    const Philox philox =
        self.use([](AnySampler& sampler) { return *sampler.generator().philox(); });
    return nb::make_tuple(philox.seed(), philox.stream(), philox.position());
  });
  define(type, "seek", [](GuardedSampler& self, nb::handle given) {
    const auto position = take<std::uint64_t>(given, "position");
    self.use([&](AnySampler& sampler) { sampler.generator().philox()->seek(position); });
  });
}

}  // namespace tokendraw::python
