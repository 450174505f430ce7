// Folding copies of a table model, which have each learned a shard of the rows, back into it.
#include <deque>

#include "tables/targets.hpp"

namespace ftrl::detail::tables {
namespace {

std::string settings_bytes(const TrainableModel& model) {
  ByteWriter out;
  out.field(model.learner_settings->family.tag);
  write_settings(out, *model.learner_settings);
  FeatureOptions features = model.schema.options();
  Loss loss = model.task().loss;
  write_options(out, fields_of(features));
  write_options(out, {{"loss", &loss}});
  out.doubles(model.task().levels);
  return std::move(out.bytes);
}

std::shared_ptr<const Classes> common_classes(const std::shared_ptr<const Classes>& classes,
                                              const TrainableModel& copy) {
  const std::shared_ptr<const Classes>& its = copy.task().classes;
  if (classes && its && its->labels() != classes->labels()) {
    refuse(
        "the shards have different classes; give them all in classes, or call add_classes, "
        "before the rows are shared out");
  }
  return classes ? classes : its;
}

/// Only a model that tunes itself has them, and only such a model merges.
auto& profiles_of(auto& model) {
  if (!model.profiles) {
    refuse("only the self-tuning model can be merged, but this one learns with ",
           model.learner_settings->family.name, "; leave out learner, or learn the shards in turn");
  }
  return *model.profiles;
}

}  // namespace

SelfTuningLearner& TrainableModel::tuning_learner() const {
  profiles_of(*this);
  return static_cast<SelfTuningLearner&>(*learner_);  // NOLINT(*-static-cast-downcast)
}

void TrainableModel::take_summaries(const TrainableModel& other) {
  schema = other.schema;
  profiles = other.profiles;
  leaks = other.leaks;
  labels_ = other.labels_;
  lineage_ = other.lineage_;
  task_.classes = other.task_.classes;
  rounds_ = other.rounds_;
  loss_ = other.loss_;
}

Parcel TrainableModel::pack(const Parcel* start, Buffer& memory) const {
  const AccessGuard::Reader pass(guard);
  copied_at_ = rounds_;
  return Parcel::of(tuning_learner().records(), start, memory);
}

std::shared_ptr<TrainableModel> TrainableModel::with_records(const Parcel& parcel) const {
  const AccessGuard::Reader pass(guard);
  auto copy = std::make_shared<TrainableModel>(Schema(schema.recipe()), task_, *learner_settings);
  copy->learner_ = std::make_shared<SelfTuningLearner>(tuning_learner(), parcel);
  copy->take_summaries(*this);
  return copy;
}

void TrainableModel::require_copy(const TrainableModel& copy, size_t place) const {
  if (settings_bytes(copy) != settings_bytes(*this))
    refuse("copies[", place,
           "] is no copy of this model: its features, its loss or its settings differ");
  const bool has_moved_on = copied_at_ >= lineage_.last_mark() && copied_at_ < rounds_;
  if (has_moved_on || copy.rounds_ < rounds_ || !copy.lineage_.follows(lineage_) ||
      (copy.task_.outputs() == task_.outputs() &&
       !copy.tuning_learner().follows(tuning_learner()))) {
    refuse("copies[", place,
           "] did not start from this model as it is now; make each with copy.copy, "
           "and let the model itself neither learn nor merge until they are back");
  }
}

void TrainableModel::fold(std::vector<Packed> copies) {
  std::erase_if(copies, [&](const Packed& copy) { return copy.first->rounds_ == rounds_; });
  if (copies.empty()) return;
  Task task = task_;
  for (const auto& [copy, records] : copies) task.classes = common_classes(task.classes, *copy);
  // The summaries are merged apart, since they may yet be refused.
  TrainableModel whole(schema, task, *learner_settings);
  const TrainableModel& start = rounds_ == 0 ? whole : *this;  // with as many outputs as the copies
  whole.leaks = leaks;
  whole.profiles = profiles;
  whole.lineage_ = lineage_;
  std::uint64_t added = 0;
  double loss = loss_;
  std::vector<const LabelSummary*> labels;
  std::vector<Profiles::Shard> columns;
  std::vector<SelfTuningLearner::Shard> learners;
  for (const auto& [copy, records] : copies) {
    added += copy->rounds_ - rounds_;
    loss = std::isinf(copy->loss_) ? copy->loss_ : loss + (copy->loss_ - loss_);
    whole.schema.merge(copy->schema);
    if (whole.leaks.is_open()) whole.leaks = copy->leaks.moved(copy->schema, whole.schema);
    labels.push_back(&copy->labels_);
    columns.emplace_back(&profiles_of(*copy), &copy->schema);
    learners.push_back({&copy->tuning_learner(), records});
  }
  const LossKind kind = labels_for(task.loss, {}, std::nullopt, 0).loss;
  whole.labels_ = start.labels_.merged(labels, kind);
  profiles_of(whole).merge(whole.schema, columns);
  whole.lineage_.reach(whole.rounds_ = rounds_ + added, whole.loss_ = loss);
  // Each copy's weights go with its own constants.
  std::vector<double> shifts(task.outputs());
  for (const auto& [copy, records] : copies) {
    const double share = static_cast<double>(copy->rounds_ - rounds_) / static_cast<double>(added);
    for (size_t c = 0; c < shifts.size(); ++c)
      shifts[c] += share * (copy->constants()[c] - whole.constants()[c]);
  }
  start.tuning_learner().merge(std::move(learners), shifts, kind);
  learner_ = start.learner_;
  take_summaries(whole);
}

void TrainableModel::merge_packed(std::span<const Packed> copies) {
  const AccessGuard::Writer pass(guard);
  std::deque<AccessGuard::Reader> passes;
  for (const auto& [copy, records] : copies) passes.emplace_back(copy->guard);
  fold({copies.begin(), copies.end()});
}

void TrainableModel::merge(std::span<const TrainableModel* const> copies) {
  const AccessGuard::Writer pass(guard);
  profiles_of(*this);
  std::deque<AccessGuard::Reader> passes;
  std::deque<Buffer> memories;
  std::vector<Packed> packed;
  for (size_t k = 0; k < copies.size(); ++k) {
    const TrainableModel& copy = *copies[k];
    if (&copy == this) refuse("copies[", k, "] is the model itself; make each with copy.copy");
    if (std::ranges::count(copies.first(k), &copy) != 0) refuse("copies[", k, "] comes twice");
    passes.emplace_back(copy.guard);
    require_copy(copy, k);
    if (copy.rounds_ > rounds_)
      packed.emplace_back(&copy, copy.pack(nullptr, memories.emplace_back()));
  }
  if (packed.size() != 1) return fold(std::move(packed));
  const auto& [only, records] = packed[0];
  common_classes(task_.classes, *only);
  learner_ = std::make_shared<SelfTuningLearner>(only->tuning_learner(), records);
  take_summaries(*only);
}

}  // namespace ftrl::detail::tables
