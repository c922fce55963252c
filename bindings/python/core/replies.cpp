#include <string>
#include <string_view>
#include <vector>

#include "arrays.hpp"
#include "batch.hpp"
#include "objects.hpp"
#include "options.hpp"

namespace tokendraw::python {
namespace {

using GuardedReply = Guarded<Reply>;

Responder make_responder(nb::handle given_vocabulary, nb::handle given_options) {
  const auto vocabulary = take<Vocabulary>(given_vocabulary, "vocabulary");
  const auto options = take<ResponderOptions>(given_options, "the options");
  return without_gil([&] { return Responder{vocabulary, options}; });
}

GuardedReply start_reply(Responder& self, nb::handle given_config, nb::handle given_prompt) {
  const Native<Config> config = take_config(given_config);
  const auto prompt = take<std::vector<Token>>(given_prompt, "the prompt");
  return GuardedReply{without_gil([&] { return self.start(*config, prompt); })};
}

nb::dict cache_counts(Responder& self) {
  const CacheCounts counts = without_gil([&] { return self.cache_counts(); });
  nb::dict named;
  named["hits"] = counts.hits;
  named["misses"] = counts.misses;
  named["grammars"] = counts.grammars;
  named["bytes"] = counts.bytes;
  return named;
}

nb::object step_reply(GuardedReply& self, nb::handle logits, nb::handle mask, nb::handle guidance) {
  Loan loan;
  const Logits row = loan.row({logits, "logits"});
  const StepInputs inputs = loan.inputs(mask, guidance);
  return to_python(self.use([&](Reply& reply) { return reply.step(row, inputs); }));
}

nb::object verify_reply(GuardedReply& self, nb::handle given_draft, nb::handle logits,
                        nb::handle given_acceptance) {
  Loan loan;
  const auto draft = take<std::vector<Token>>(given_draft, "draft");
  const std::vector<Logits> rows = loan.rows({logits, "logits"});
  const auto acceptance = take<Acceptance>(given_acceptance, "acceptance");
  return to_python(self.use([&](Reply& reply) { return reply.verify(draft, rows, acceptance); }));
}

Result<Delta> step_in_batch(Reply& reply, const Logits& row, const StepInputs& inputs) {
  const Result<const Delta*> delta = reply.try_step(row, inputs);
  if (!delta) return delta.error();
  return **delta;
}

nb::list step_rows(nb::handle replies, nb::handle logits, nb::handle rows, nb::handle masks) {
  Loan loan;
  const std::vector<Logits> matrix = loan.rows({logits, "logits"});
  const Batch<Reply> batch{replies, std::ssize(matrix), rows};
  return batch.run(matrix, masks, &step_in_batch);
}

}  // namespace

void bind_replies(nb::module_& module) {
  define(module, "make_responder", make_responder);
  define(module, "step_batch", step_rows);
  define(module, "rows_of_replies", Batch<Reply>::rows_of);
  define(module, "chat_formats", [] {
    nb::list names;
    for (const ChatFormat& format : chat_formats()) names.append(to_python(format.name));
    return names;
  });
  define(module, "detect_chat_format", [](nb::handle text) {
    return to_python(detect_chat_format(take<std::string_view>(text, "chat_template")));
  });

  nb::class_<Responder> responder{module, "Responder"};
  define(responder, "start", start_reply);
  define(responder, "cache_counts", cache_counts);

  auto type = bind_stateful<Reply>(module, "Reply");
  define(type, "step", step_reply);
  define(type, "verify", verify_reply);
  define(type, "fill_mask", fill_mask<Reply>);
  define(type, "fork", fork<Reply>);
  define(type, "forced_tokens", ask<Reply, &Reply::forced_tokens>);
  define(type, "finish_reason", ask<Reply, &Reply::finish_reason>);
  define(type, "message", ask<Reply, &Reply::message>);
  define(type, "stream", ask<Reply, &Reply::stream>);
  define(type, "accept", [](GuardedReply& self, nb::handle given) {
    const auto token = take<Token>(given, "token");
    return to_python(self.use([&](Reply& reply) { return reply.accept(token); }));
  });
  define(type, "notes", [](GuardedReply& self) {
    return to_python(self.use([](const Reply& reply) {
      return std::vector<std::string>(reply.notes().begin(), reply.notes().end());
    }));
  });
}

}  // namespace tokendraw::python
