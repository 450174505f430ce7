#include "tables/predicting.hpp"

namespace ftrl::detail::tables {
namespace {

size_t width_of(const TableModel& model, Answer answer) {
  if (answer == Answer::kClass) return 1;
  return answer == Answer::kMargin ? model.weights().outputs() : model.width();
}

void answer_rows(const TableModel& model, const SparseBatch& rows, Answer answer, double* out) {
  if (answer == Answer::kMargin) return model.margins(rows, out);
  if (answer == Answer::kPrediction) {
    model.margins(rows, place_for_margins(model, out, rows.count));
    return finish_predictions(model, out, rows.count);
  }
  thread_local std::vector<double> margins;
  const size_t outputs = model.weights().outputs();
  margins.resize(rows.count * outputs);
  model.margins(rows, margins.data());
  for (size_t r = 0; r < rows.count; ++r)
    out[r] = static_cast<double>(likeliest_class({&margins[r * outputs], outputs}));
}

}  // namespace

double* place_for_margins(const TableModel& model, double* predictions, size_t rows) {
  return model.width() > model.task().outputs() ? predictions + rows : predictions;
}

void finish_predictions(const TableModel& model, double* predictions, size_t rows) {
  const ServingKernels& kernels = serving_kernels();
  if (is<losses::Poisson>(model.task().loss)) return kernels.exponentials(predictions, rows);
  if (!model.task().classifies()) return;
  if (model.width() == 2) return kernels.logistic(predictions + rows, rows, predictions);
  kernels.softmax(predictions, rows, model.width());
}

size_t likeliest_class(std::span<const double> margins) {
  if (margins.size() == 1) return margins[0] > 0 ? 1 : 0;
  return static_cast<size_t>(std::ranges::max_element(margins) - margins.begin());
}

OneRowScratch& OneRowScratch::of_this_thread() {
  thread_local OneRowScratch scratch;
  return scratch;
}

void each_batch(const Schema& schema, const Table& table,
                const std::function<void(MatchedBatch&)>& visit) {
  size_t done = 0;
  while (std::optional<TableBatch> next = table.next()) {
    MatchedBatch batch({schema, nullptr, table.keys}, *std::move(next), done);
    visit(batch);
    done += batch.rows();
  }
}

size_t predict(const TableModel& model, const Table& table, Answer answer, const Resize& out,
               const Poll& poll) {
  const size_t width = width_of(model, answer);
  RowBlock block;
  each_batch(model.schema, table, [&](MatchedBatch& batch) {
    batch.hash_dictionaries();
    double* const answers =
        out((batch.first_row() + batch.rows()) * width) + batch.first_row() * width;
    batch.each_block([&](size_t first, size_t count) {
      block.read(model, batch, first, count);
      answer_rows(model, block.to_predict(model), answer, answers + first * width);
      if (poll) poll(batch.first_row() + first + count, std::nullopt);
    });
  });
  return width;
}

std::span<const double> predict_one(const TableModel& model, std::span<const NamedCell> row,
                                    Answer answer, KeyRule keys) {
  OneRowScratch& scratch = OneRowScratch::of_this_thread();
  scratch.answer.resize(width_of(model, answer));
  scratch.block.read(model, {model.schema, nullptr, keys}, row);
  answer_rows(model, scratch.block.to_predict(model), answer, scratch.answer.data());
  return scratch.answer;
}

HashedRows transform(const Features& recipe, const Table& table, size_t dim, const Poll& poll) {
  valid_dim(dim);
  Schema schema(recipe);
  Schema::Draft draft(schema);
  Encoder encoder;
  HashedRows out;
  while (std::optional<TableBatch> next = table.next()) {
    MatchedBatch batch({schema, &draft, table.keys}, *std::move(next), out.indptr.size() - 1);
    draft.require_roles();
    batch.hash_dictionaries();
    batch.each_block([&](size_t first, size_t count) {
      const SparseBatch rows = encoder.encode(batch, first, count, dim);
      for (size_t r = 1; r <= count; ++r)
        out.indptr.push_back(static_cast<std::int64_t>(out.indices.size() + rows.offsets[r]));
      out.indices.insert(out.indices.end(), rows.indices, rows.indices + rows.readable);
      out.values.insert(out.values.end(), rows.values, rows.values + rows.readable);
      if (poll) poll(out.indptr.size() - 1, std::nullopt);
    });
  }
  return out;
}

}  // namespace ftrl::detail::tables
