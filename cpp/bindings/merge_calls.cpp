// Merging table models, and the packed form in which they travel for that.
#include <pybind11/stl.h>

#include "arrays.hpp"
#include "calls.hpp"
#include "gil.hpp"
#include "results.hpp"
#include "tables/model.hpp"

namespace ftrl::python {
namespace {

using detail::Parcel;
using detail::tables::TrainableModel;

void merge_copies(py::handle self, const py::tuple& objects) {
  std::vector<const TrainableModel*> copies;
  for (const py::handle object : objects) {
    copies.push_back(is_model(object) ? dynamic_cast<TrainableModel*>(&model_of(object)) : nullptr);
    if (copies.back() != nullptr) continue;
    throw py::type_error(detail::text("copies[", copies.size() - 1,
                                      "] must be a copy of this model, but is a ",
                                      Py_TYPE(object.ptr())->tp_name));
  }
  without_gil([&, &model = model_of<TrainableModel>(self)] { model.merge(copies); });
}

/// From (a model without its records, their words).
struct PackedModel {
  explicit PackedModel(const py::tuple& form)
      : words(as_vector(form[1], "a parcel")),
        model(model_of<TrainableModel>(form[0])),
        parcel(words.doubles()) {}
  Numbers words;
  const TrainableModel& model;
  Parcel parcel;
};

py::tuple pack_model(py::handle self, const std::optional<py::tuple>& form) {
  const std::optional<PackedModel> start(form);
  const auto& model = model_of<TrainableModel>(self);
  auto memory = std::make_unique<detail::Buffer>();
  const Parcel parcel =
      without_gil([&] { return model.pack(start ? &start->parcel : nullptr, *memory); });
  py::capsule owner(memory.release(),
                    [](void* held) { delete static_cast<detail::Buffer*>(held); });
  return py::make_tuple(to_object(model.with_records({})),
                        view_of(parcel.words(), std::move(owner)));
}

py::object unpack_model(const py::tuple& form) {
  const PackedModel packed(form);
  return to_object(without_gil([&] { return packed.model.with_records(packed.parcel); }));
}

void merge_packed(py::handle self, const std::vector<py::tuple>& forms) {
  const std::vector<PackedModel> held(forms.begin(), forms.end());
  std::vector<TrainableModel::Packed> copies;
  copies.reserve(held.size());
  for (const PackedModel& packed : held) copies.emplace_back(&packed.model, packed.parcel);
  without_gil([&, &model = model_of<TrainableModel>(self)] { model.merge_packed(copies); });
}

}  // namespace

void bind_merge_calls(py::module_& m) {
  m.def("merge", merge_copies);
  m.def("pack", pack_model);
  m.def("unpack", unpack_model);
  m.def("merge_packed", merge_packed);
}

}  // namespace ftrl::python
