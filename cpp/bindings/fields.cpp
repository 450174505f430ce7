#include "fields.hpp"

#include <algorithm>

#include "arrays.hpp"
#include "gil.hpp"
#include "model_type.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "snapshot/model.hpp"
#include "support/checks.hpp"

namespace ftrl::python {
namespace {

using detail::Field;
using detail::Match;
using detail::part_types;
using detail::PartVariant;
using detail::RateValues;
using detail::StartingWeights;
using detail::text;

/// A Python function as a C++ one. It is called, copied and dropped with or without the GIL.
class Callback {
 public:
  Callback(py::handle function, const char* name) : result_(text("the result of ", name)) {
    if (PyCallable_Check(function.ptr()) == 0)
      throw py::type_error(text(name, " must be callable"));
    function_.reset(function.inc_ref().ptr(), [](PyObject* held) {
      const GilHeld gil;
      unless_exiting([&] {
        Py_DECREF(held);
        return true;
      });
    });
  }
  [[nodiscard]] py::handle function() const { return function_.get(); }

  double operator()(std::uint64_t t) const {
    const GilHeld gil;
    return as_real(call(function(), t), result_.c_str());
  }
  double operator()(std::span<const double> x) const {
    const GilHeld gil;
    return as_real(call(function(), to_array(x)), result_.c_str());
  }
  void operator()(std::span<const double> theta, std::span<double> x) const {
    const GilHeld gil;
    const Numbers result = as_vector(call(function(), to_array(theta)), result_.c_str());
    detail::require_size(result_, result.size, x.size());
    std::ranges::copy(result.doubles(), x.begin());
  }

 private:
  std::string result_;
  std::shared_ptr<PyObject> function_;
};

template <class Signature>
py::handle held_by(const std::function<Signature>& function) {
  return function.template target<Callback>()->function();
}

std::vector<double> copy_of(const Numbers& numbers) {
  return {numbers.doubles().begin(), numbers.doubles().end()};
}

template <class Variant>
std::optional<Variant> try_part(const py::tuple& spec) {
  const auto name = spec[0].cast<std::string_view>();
  for (const auto& type : part_types<Variant>()) {
    if (name != type.name) continue;
    std::size_t place = 0;
    return type.read([&](const Field& field) {
      // An old pickle lacks the arguments that came later.
      if (++place < spec.size()) read_field(field, spec[place]);
    });
  }
  return std::nullopt;
}

/// `part` is what the user passed: a part has its tuple in `_spec`.
template <class Variant>
Variant as_part(py::handle part, const char* name, const char* rule) {
  std::optional<Variant> result;
  if (PyType_Check(part.ptr()) == 0 && has_attribute(part, "_spec")) {
    if (PyDict_GetItemString(Py_TYPE(part.ptr())->tp_dict, "_kind") == nullptr)
      call(imported("ftrl._parts", "require_no_subclass"), part);
    result = try_part<Variant>(attribute(part, "_spec"));
  } else if (PyNumber_Check(part.ptr()) != 0 && !PyBool_Check(part.ptr())) {
    result = try_part<Variant>(py::make_tuple("float", part));
  }
  if (!result) throw py::type_error(text(name, " must be ", rule, ", but is ", printed_repr(part)));
  return *std::move(result);
}

/// Two numbers are a vector, and two sequences are indices and weights.
bool is_pair_of_sequences(py::handle object) {
  if (!(PyTuple_Check(object.ptr()) || PyList_Check(object.ptr())) || py::len(object) != 2)
    return false;
  const py::object first = object[py::int_(0)];
  if (unless_exiting([&] { return PyObject_Length(first.ptr()); }) >= 0) return true;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw py::error_already_set();
  PyErr_Clear();
  return false;
}

/// Turns a Python object into each kind of field.
struct FromPython {
  py::handle object;
  const char* name;

  void operator()(bool* value) const { *value = as_flag(object, name); }
  void operator()(std::int64_t* value) const { *value = as_integer(object, name); }
  void operator()(std::uint64_t* value) const {
    const std::int64_t given = as_integer(object, name);
    if (given < 0) detail::refuse(name, " must be 0 or more, but is ", given);
    *value = static_cast<std::uint64_t>(given);
  }
  void operator()(std::string* words) const { *words = object.cast<std::string>(); }
  template <class T>
  void operator()(std::vector<T>* items) const {
    items->clear();
    for (const py::handle item : tuple_of(object)) FromPython{item, name}(&items->emplace_back());
  }
  void operator()(Role* /*role*/) const { throw std::logic_error("a role is no argument"); }
  void operator()(Loss* loss) const { *loss = as_loss(object, detail::kRegressionLosses); }
  void operator()(MixingRule* part) const {
    *part = as_part<MixingRule>(object, name, "None, or one of ftrl.rules, such as MLPoly()");
  }
  void operator()(double* value) const { *value = as_real(object, name); }
  void operator()(Coordinates* value) const { *value = coordinates(); }
  void operator()(std::optional<Coordinates>* value) const {
    *value = object.is_none() ? std::nullopt : std::optional(coordinates());
  }
  template <class T>
  void operator()(std::optional<T>* value) const {
    value->reset();
    if (!object.is_none()) (*this)(&value->emplace());
  }
  template <class Signature>
  void operator()(std::function<Signature>* function) const {
    *function = Callback(object, name);
  }
  void operator()(RateValues* values) const {
    if (PyCallable_Check(object.ptr()) != 0) {
      *values = Rates::Function(Callback(object, "Rates"));
    } else {
      *values = copy_of(as_vector(object, name));
    }
  }
  void operator()(StartingWeights* start) const {
    if (object.is_none()) {
      *start = {};
    } else if (is_model(object)) {
      *start = detail::start_from(contents_of(object).model);
    } else if (is_pair_of_sequences(object)) {
      const Integers given =
          as_integers(object[py::int_(0)], text("the indices of ", name).c_str());
      const auto widened = [](auto all) {
        return std::vector<std::int64_t>(all.begin(), all.end());
      };
      *start = StartingWeights::from_pairs(
          std::visit(widened, given.values),
          as_vector(object[py::int_(1)], text("the weights of ", name).c_str()).doubles());
    } else {
      *start = StartingWeights::from_vector(as_vector(object, name).doubles());
    }
  }
  void operator()(Domain* part) const {
    *part = as_part<Domain>(object, name, "a domain, such as Ball(1.0)");
  }
  void operator()(Rate* part) const {
    *part = as_part<Rate>(object, name, "a number, or a rate that this learner takes");
  }
  void operator()(Regularizer* part) const {
    *part = as_part<Regularizer>(
        object, name, "a regulariser, such as L2() (a function or Varying is for ExactFTRL)");
  }

  [[nodiscard]] Coordinates coordinates() const {
    const Numbers numbers = as_vector(object, name);
    return numbers.shape.empty() ? Coordinates(numbers.doubles()[0]) : copy_of(numbers);
  }
};

template <class Variant>
py::tuple to_spec(const Variant& part) {
  const auto& type = part_types<Variant>()[part.index()];
  py::list spec;
  spec.append(type.name);
  type.write(part, [&](const Field& field) { spec.append(to_python(field)); });
  return spec;
}

/// Turns each kind of field into a Python object.
struct ToPython {
  py::object operator()(const bool* value) const { return py::bool_(*value); }
  py::object operator()(const std::int64_t* value) const { return py::int_(*value); }
  py::object operator()(const std::uint64_t* value) const { return py::int_(*value); }
  py::object operator()(const std::string* words) const { return py::str(*words); }
  template <class T>
  py::object operator()(const std::vector<T>* items) const {
    py::list all;
    for (const T& item : *items) all.append((*this)(&item));
    return py::tuple(all);
  }
  py::object operator()(const Role* role) const {
    return py::str(
        std::array{"categorical", "numeric", "text", "time"}.at(static_cast<std::size_t>(*role)));
  }
  py::object operator()(const double* value) const { return py::float_(*value); }
  py::object operator()(const Coordinates* value) const {
    return value->is_scalar() ? py::float_((*value)[0]) : to_array(value->values());
  }
  template <class T>
  py::object operator()(const std::optional<T>* value) const {
    return *value ? (*this)(&**value) : py::none();
  }
  template <class Signature>
  py::object operator()(const std::function<Signature>* function) const {
    return py::reinterpret_borrow<py::object>(held_by(*function));
  }
  py::object operator()(const RateValues* values) const {
    const auto* function = std::get_if<Rates::Function>(values);
    return function != nullptr ? (*this)(function)
                               : to_array(std::get<std::vector<double>>(*values));
  }
  py::object operator()(const StartingWeights* start) const {
    if (start->form == StartingWeights::Form::kNone) return py::none();
    if (start->form == StartingWeights::Form::kModel) return to_object(detail::snapshot_of(*start));
    const py::object indices = to_index_array(start->indices);
    if (start->form == StartingWeights::Form::kPairs)
      return py::make_tuple(indices, to_array(start->weights));
    py::object vector = call(imported("numpy", "zeros"), start->size);
    call(attribute(vector, "put"), indices, to_array(start->weights));
    return vector;
  }
  py::object operator()(const PartVariant auto* part) const { return to_spec(*part); }
};

void collect_functions(const Field& field, std::vector<PyObject*>& found) {
  const auto add = [&](const auto& function) { found.push_back(held_by(function).ptr()); };
  std::visit(
      Match{[&]<PartVariant Variant>(const Variant* part) {
              if (!detail::holds_function(*part)) return;
              part_types<Variant>()[part->index()].write(
                  *part, [&](const Field& inner) { collect_functions(inner, found); });
            },
            [&]<class Signature>(const std::function<Signature>* function) { add(*function); },
            [&](const std::optional<MirrorMap::Function>* function) {
              if (*function) add(**function);
            },
            [&](const RateValues* values) { add(std::get<Rates::Function>(*values)); },
            [](const void* /*other*/) {}},
      field.value);
}

}  // namespace

void read_field(const Field& field, py::handle object) {
  std::visit(FromPython{object, field.name}, field.value);
}

void read_fields(const std::vector<Field>& fields, const py::dict& arguments, std::size_t others) {
  if (arguments.size() != fields.size() + others)
    throw py::type_error(text("the core takes ", fields.size() + others, " arguments here"));
  for (const Field& field : fields) read_field(field, arguments[field.name]);
}

py::object to_python(const Field& field) { return std::visit(ToPython{}, field.value); }

py::dict to_dict(const std::vector<Field>& fields, py::dict into) {
  for (const Field& field : fields) into[field.name] = to_python(field);
  return into;
}

Domain as_domain(const py::tuple& spec) {
  if (auto domain = try_part<Domain>(spec)) return *std::move(domain);
  throw py::type_error("not a domain");
}

Loss as_loss(py::handle loss, detail::LossSet advised) {
  if (loss.is_none() && implies_loss(advised)) return losses::Squared();
  if (!PyUnicode_Check(loss.ptr()))
    return as_part<Loss>(loss, "loss", "one of ftrl.losses, or the name of one");
  // learn_one comes here every round, mostly with the very same string.
  static PyObject* last_name = nullptr;
  static Loss last_loss;
  if (loss.ptr() == last_name) return last_loss;
  Py_ssize_t size = 0;
  const char* const name = PyUnicode_AsUTF8AndSize(loss.ptr(), &size);
  if (name == nullptr) throw py::error_already_set();
  const Loss found = detail::loss_named({name, static_cast<std::size_t>(size)}, advised);
  if (PyUnicode_CheckExact(loss.ptr())) {
    last_loss = found;
    Py_XDECREF(std::exchange(last_name, loss.inc_ref().ptr()));
  }
  return found;
}

py::tuple spec_of(const Loss& loss) { return to_spec(loss); }

py::tuple clean_part(const py::tuple& spec) {
  if (const auto loss = try_part<Loss>(spec)) return to_spec(*loss);
  if (const auto domain = try_part<Domain>(spec)) return to_spec(*domain);
  if (const auto regularizer = try_part<Regularizer>(spec)) return to_spec(*regularizer);
  if (const auto rate = try_part<Rate>(spec)) return to_spec(*rate);
  if (const auto rule = try_part<MixingRule>(spec)) return to_spec(*rule);
  throw py::type_error("not a loss, a domain, a regulariser, a rate or a rule");
}

std::unique_ptr<detail::Settings> as_settings(std::string_view family, const py::dict& arguments) {
  const auto all = detail::families();
  const auto found = std::ranges::find(all, family, &detail::Family::name);
  if (found == all.end()) throw py::type_error(text("the core has no learner ", family));
  std::unique_ptr<detail::Settings> settings = (*found)->default_settings(**found);
  settings->dim = static_cast<std::size_t>(as_integer(arguments["dim"], "dim"));
  read_fields(settings->fields(), arguments, 1);
  return settings;
}

py::dict from_settings(detail::Settings& settings) {
  py::dict arguments;
  arguments["dim"] = settings.dim;
  return to_dict(settings.fields(), arguments);
}

std::vector<PyObject*> functions_held(detail::Settings& settings) {
  std::vector<PyObject*> found;
  for (const Field& field : settings.fields()) collect_functions(field, found);
  return found;
}

}  // namespace ftrl::python
