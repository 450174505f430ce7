#include "tables/learning.hpp"

#include <deque>

#include "parts/losses.hpp"
#include "support/os.hpp"
#include "support/thread_team.hpp"

namespace ftrl::detail::tables {
namespace {

struct LabelledBatch {
  LabelledBatch(const Matcher& matcher, const LearnArguments& arguments, TableBatch batch,
                size_t first_row, std::array<Namesake, 2>& namesakes)
      : y("y", arguments.y, matcher.schema, batch, first_row, namesakes[0]),
        weights("sample_weight", arguments.sample_weight, matcher.schema, batch, first_row,
                namesakes[1]),
        matched({matcher.schema, matcher.draft, matcher.keys, {y.left_out(), weights.left_out()}},
                std::move(batch), first_row) {}

  void show_to(LeakWatch& watch) const {
    constexpr size_t kStep = 16;
    RowScratch scratch;
    Arena arena;
    for (size_t first = 0; first < matched.rows() && watch.is_open(); first += kStep) {
      matched.each_row(first, std::min(kStep, matched.rows() - first), scratch,
                       [&](size_t row, std::span<const Entry> entries) {
                         watch.take(matched.schema(), entries, y.cell(row, arena));
                       });
    }
  }

  TargetColumn y, weights;
  MatchedBatch matched;
};

/// Rows on their way from a batch to the learner. Each has its own cache lines, for its own thread.
class alignas(128) Block {
 public:
  /// Reads and checks the labels and the weights of those rows.
  Labels read_labels(const LabelledBatch& batch, size_t first, size_t count, const Loss& loss,
                     const Classes* classes) {
    batch.y.read(first, count, classes, y_);
    const bool weighted = batch.weights.is_given();
    if (weighted) batch.weights.read(first, count, nullptr, weights_);
    return labels_for(loss, y_,
                      weighted ? std::optional(std::span<const double>(weights_)) : std::nullopt,
                      batch.matched.first_row() + first);
  }
  void read(const TableModel& model, const LabelledBatch& batch, size_t first, size_t count) {
    block_.read(model, batch.matched, first, count);
    rows_.labels = read_labels(batch, first, count, model.task().loss, model.task().classes.get());
    first_row_ = batch.matched.first_row() + first;
  }
  void prepare(TrainableModel& model) { rows_ = block_.to_learn(model, rows_.labels); }
  /// The outputs are those of the whole table, or null. Returns the end of its rows in that.
  size_t play(TrainableModel& model, double* losses, double* predictions) {
    double* const own = place_in(predictions, model.width(), unkept_predictions_);
    model.play(
        rows_,
        {place_in(losses, 1, unkept_losses_), nullptr, place_for_margins(model, own, rows_.count)},
        first_row_);
    if (predictions != nullptr) finish_predictions(model, own, rows_.count);
    return first_row_ + rows_.count;
  }
  /// The same outputs, in place of `prepare` and `play`, with nothing learned.
  void score(const TableModel& model, double* losses, double* predictions) {
    const TableRows rows = block_.to_predict(model);
    double* const own = predictions + first_row_ * model.width();
    double* const margins = place_for_margins(model, own, rows.count);
    model.margins(rows, margins);
    model.task().write_losses(rows_.labels, margins, rows.count, losses + first_row_);
    finish_predictions(model, own, rows.count);
  }

 private:
  double* place_in(double* output, size_t width, std::vector<double>& unkept) const {
    if (output != nullptr) return output + first_row_ * width;
    unkept.resize(rows_.count * width);
    return unkept.data();
  }

  RowBlock block_;
  std::vector<double> y_, weights_, unkept_losses_, unkept_predictions_;
  TableRows rows_{};
  size_t first_row_ = 0;
};

/// One call of `learn`.
class LearnCall {
 public:
  LearnCall(TrainableModel& model, const Table& table, const LearnArguments& arguments)
      : model_(model), table_(table), arguments_(arguments) {}

  void run() {
    for (std::deque<LabelledBatch> batches; take_checked(batches);) {
      model_.expect_entries(cells_);
      losses_ = arguments_.losses(taken_);
      if (arguments_.predictions) predictions_ = arguments_.predictions(taken_ * model_.width());
      if (arguments_.groups) return backtest(batches, *arguments_.groups);
      for (; !batches.empty(); batches.pop_front()) play(batches.front());
    }
    require_no_more_targets();
  }

  void check(std::shared_ptr<const Classes> classes) {
    classes_ahead_ = std::move(classes);
    std::deque<LabelledBatch> batches;
    take_checked(batches);
  }

 private:
  static constexpr size_t kGroupBlocks = 4;
  static constexpr size_t kBlocksBetweenReports = 64 * kGroupBlocks;

  /// The next batch of a stream, or all those of a whole table. Their columns and classes become
  /// the model's only once all has been checked.
  bool take_checked(std::deque<LabelledBatch>& batches) {
    Schema::Draft draft(model_.schema);
    const Matcher matcher = table_.has_passed ? Matcher{model_.schema, nullptr, KeyRule::kAny}
                                              : Matcher{model_.schema, &draft, table_.keys};
    while (!ended_ && (table_.whole || batches.empty())) {
      std::optional<TableBatch> next = table_.next();
      ended_ = !next;
      if (!next) break;
      cells_ += next->rows * next->names.size() + next->cells.size();
      taken_ += batches.emplace_back(matcher, arguments_, *std::move(next), taken_, namesakes_)
                    .matched.rows();
    }
    if (table_.whole) require_no_more_targets();
    if (arguments_.groups) require_size("by", arguments_.groups->edges.back(), taken_);

    std::shared_ptr<const Classes> classes = model_.task().classes;
    if (model_.task().classifies() && !classes) {
      ClassFinder finder;
      for (const LabelledBatch& batch : batches) batch.y.show_to(finder);
      classes = finder.classes();
    }
    for (const LabelledBatch& batch : batches) {
      batch.matched.each_block([&](size_t first, size_t count) {
        blocks_[0].read_labels(batch, first, count, model_.task().loss,
                               (classes_ahead_ ? classes_ahead_ : classes).get());
      });
    }
    LeakWatch leaks = model_.leaks;
    if (!table_.has_passed) {
      namesakes_[0].require_difference("y");
      namesakes_[1].require_difference("sample_weight");
      draft.require_roles();
      for (const LabelledBatch& batch : batches) batch.show_to(leaks);
      leaks.require_no_copy(model_.schema);
    }
    if (classes != model_.task().classes) model_.set_classes(classes);
    model_.leaks = std::move(leaks);
    draft.keep();
    return !batches.empty();
  }

  void require_no_more_targets() const {
    if (arguments_.y.values) require_size("y", arguments_.y.values->length(), taken_);
    if (arguments_.sample_weight.values)
      require_size("sample_weight", arguments_.sample_weight.values->length(), taken_);
  }

  void report(size_t done) const {
    if (arguments_.poll) arguments_.poll(done, table_.whole ? std::optional(taken_) : std::nullopt);
  }

  void play(LabelledBatch& batch) {
    batch.matched.hash_dictionaries();
    if (arguments_.threads > 1 &&
        batch.matched.rows() > 2 * kGroupBlocks * batch.matched.block_rows() &&
        os::available_cores() > 1)
      return play_with_help(batch);
    batch.matched.each_block([&](size_t first, size_t count) {
      blocks_[0].read(model_, batch, first, count);
      blocks_[0].prepare(model_);
      report(blocks_[0].play(model_, losses_, predictions_));
    });
  }

  void backtest(std::deque<LabelledBatch>& batches, const Groups& groups) {
    for (LabelledBatch& batch : batches) batch.matched.hash_dictionaries();
    Block& block = blocks_[0];
    const auto each_block_of = [&](size_t group, auto visit) {
      for (size_t row = groups.edges[group - 1], count = 0; row < groups.edges[group];
           row += count) {
        const LabelledBatch& batch = *std::ranges::partition_point(batches, [&](const auto& one) {
          return one.matched.first_row() + one.matched.rows() <= row;
        });
        const size_t first = row - batch.matched.first_row();
        count = std::min(
            {batch.matched.block_rows(), batch.matched.rows() - first, groups.edges[group] - row});
        block.read(model_, batch, first, count);
        visit();
      }
    };
    for (size_t predicted = 1, learned = 1; learned < groups.edges.size();) {
      if (predicted < groups.edges.size() && predicted - learned <= groups.lag) {
        each_block_of(predicted++, [&] { block.score(model_, losses_, predictions_); });
      } else {
        each_block_of(learned++, [&] {
          block.prepare(model_);
          report(block.play(model_, nullptr, nullptr));
        });
      }
    }
  }

  /// In each turn, task 0 learns a group of blocks, the last task prepares the next group, and the
  /// others read the one after it. Preparing changes the model too, so all that was prepared is
  /// learned before a report, which may throw.
  void play_with_help(const LabelledBatch& batch) {
    if (!team_)
      team_.emplace(std::min({arguments_.threads, os::available_cores(), size_t{4}}),
                    2 + kGroupBlocks);
    const size_t rows = batch.matched.rows();
    const size_t step = batch.matched.block_rows();
    const size_t count = (rows + step - 1) / step;
    for (size_t first = 0, done = 0; first < count; first += kBlocksBetweenReports) {
      const size_t end = std::min(count, first + kBlocksBetweenReports);
      for (size_t next = first; next < end + 2 * kGroupBlocks; next += kGroupBlocks) {
        const auto each_of_group = [&](size_t behind, auto visit) {
          if (next < first + behind * kGroupBlocks) return;
          const size_t start = next - behind * kGroupBlocks;
          for (size_t b = start; b < std::min(start + kGroupBlocks, end); ++b)
            visit(blocks_[b % blocks_.size()]);
        };
        team_->run([&](size_t task) {
          if (task == 0) {
            each_of_group(2,
                          [&](Block& block) { done = block.play(model_, losses_, predictions_); });
          } else if (task > kGroupBlocks) {
            each_of_group(1, [&](Block& block) { block.prepare(model_); });
          } else if (const size_t b = next + task - 1; b < end) {
            blocks_[b % blocks_.size()].read(model_, batch, b * step,
                                             std::min(step, rows - b * step));
          }
        });
      }
      report(done);
    }
  }

  std::array<Block, 3 * kGroupBlocks> blocks_;
  std::optional<ThreadTeam> team_;
  TrainableModel& model_;
  const Table& table_;
  const LearnArguments& arguments_;
  std::array<Namesake, 2> namesakes_{};
  std::shared_ptr<const Classes> classes_ahead_;
  size_t taken_ = 0;  // rows
  size_t cells_ = 0;  // in those
  double *losses_ = nullptr, *predictions_ = nullptr;
  bool ended_ = false;
};

}  // namespace

size_t learn(TrainableModel& model, const Table& table, const LearnArguments& arguments) {
  const AccessGuard::Writer pass(model.guard);
  if (arguments.threads < 1) refuse("threads must be at least 1");
  if (!arguments.y.name && !arguments.y.values)
    refuse_type("y must be the labels, or the name of their column");
  LearnCall(model, table, arguments).run();
  return model.width();
}

void check_ahead(TrainableModel& model, const Table& table, const LearnArguments& arguments,
                 std::shared_ptr<const Classes> classes) {
  const AccessGuard::Writer pass(model.guard);
  LearnCall(model, table, arguments).check(std::move(classes));
}

std::span<const double> learn_one(TrainableModel& model, std::span<const NamedCell> row,
                                  const Cell& y, double sample_weight, KeyRule keys) {
  const AccessGuard::Writer pass(model.guard);
  std::optional<Schema::Draft> draft(model.schema);
  OneRowScratch& scratch = OneRowScratch::of_this_thread();
  scratch.block.read(model, {model.schema, &*draft, keys}, row);
  std::vector<double> before;
  if (!model.profiles && draft->has_admitted()) {
    // A prediction passes over a new column, whose features may share the slots of others.
    draft.reset();
    std::ranges::copy(predict_one(model, row, Answer::kPrediction, KeyRule::kAny),
                      std::back_inserter(before));
    scratch.block.read(model, {model.schema, &draft.emplace(model.schema), keys}, row);
  }
  std::shared_ptr<const Classes> first_classes;
  if (model.task().classifies() && !model.task().classes) {
    ClassFinder finder;
    finder.add(y, std::nullopt);
    first_classes = finder.classes();
  }
  const double label =
      number_of(y, (first_classes ? first_classes : model.task().classes).get(), "y", std::nullopt);
  const Labels labels =
      labels_for(model.task().loss, {&label, 1}, std::span(&sample_weight, 1), std::nullopt);
  draft->require_roles();
  std::optional<LeakWatch> leaks;
  if (model.leaks.is_open()) {
    leaks.emplace(model.leaks).take(model.schema, scratch.block.entries(), y);
    leaks->require_no_copy(model.schema);
  }
  if (first_classes) model.set_classes(first_classes);
  double loss = 0;
  scratch.answer.resize(model.width());
  if (model.profiles) draft->keep();  // they are about to refer to its columns
  model.play(scratch.block.to_learn(model, labels),
             {&loss, nullptr, place_for_margins(model, scratch.answer.data(), 1)}, std::nullopt);
  draft->keep();
  if (leaks) model.leaks = *std::move(leaks);
  finish_predictions(model, scratch.answer.data(), 1);
  std::ranges::copy(before, scratch.answer.begin());
  return scratch.answer;
}

}  // namespace ftrl::detail::tables
