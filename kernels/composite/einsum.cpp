// `einsum` multiplies two tensors at a time by `bmm`, and sums over a label as soon as no other has it.

#include "kernels/composite/einsum.h"

#include <algorithm>
#include <numeric>
#include <string>

#include <aten/kernels/contractions.h>
#include <opyard/aten/ops/alias.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/diagonal.h>
#include <opyard/aten/ops/dot.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

bool has_label(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

Labels joined_labels(Labels first, const Labels& second, const Labels& third) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

/// The tensor with its dimensions in the order of `labels`, which has all of its own, and then in this shape.
Tensor arranged_as(const LabelledTensor& term, const Labels& labels, IntList sizes) {
  Labels order;
  for (const int64_t label : labels) {
    const auto found = std::ranges::find(term.labels, label);
    if (found != term.labels.end()) order.push_back(found - term.labels.begin());
  }
  const Tensor turned = std::ranges::is_sorted(order) ? term.tensor : opyard::permute(term.tensor, order);
  return turned.sizes() == sizes ? turned : opyard::reshape(turned, sizes);
}

/// A view with a dimension for each of `labels`, of size 1 where the term has none.
Tensor aligned_to(const LabelledTensor& term, const Labels& labels) {
  Labels sizes;
  for (const int64_t label : labels) {
    const auto dim = std::ranges::find(term.labels, label) - term.labels.begin();
    sizes.push_back(dim < term.tensor.dim() ? term.tensor.size(dim) : 1);
  }
  return arranged_as(term, labels, sizes);
}

/// Takes away the labels of the dimensions for which `test(dim)` holds, and returns those dimensions.
template <class Test>
Labels take_dims(LabelledTensor& term, const Test& test) {
  Labels dims;
  Labels rest;
  for (int64_t dim = 0; dim < term.tensor.dim(); ++dim) {
    if (test(dim)) {
      dims.push_back(dim);
    } else {
      rest.push_back(term.labels[dim]);
    }
  }
  term.labels = rest;
  return dims;
}

class Contraction {
 public:
  /// A dimension of size 1 is the same as none, so a label then has one size.
  Contraction(std::vector<LabelledTensor> terms, int64_t kept, int64_t label_count)
      : terms_(std::move(terms)), sizes_(label_count, 1), kept_(kept), dtype_(terms_[0].tensor.dtype()) {
    for (LabelledTensor& term : terms_) {
      check_dtype("tensors", term.tensor.dtype(), dtypes::standard | dtypes::complex);
      if (term.tensor.dtype() != dtype_) other_dtype_ = term.tensor.dtype();
      const Labels units = take_dims(term, [&](int64_t dim) { return term.tensor.size(dim) == 1; });
      if (!units.empty()) term.tensor = opyard::squeeze(term.tensor, units);
      for (int64_t dim = 0; dim < term.tensor.dim(); ++dim) sizes_[term.labels[dim]] = term.tensor.size(dim);
    }
    if (terms_.size() <= 2 || other_dtype_) return;
    for (LabelledTensor& term : terms_) term.tensor = widened(term.tensor);
  }

  /// Replaces two terms by their product, which becomes the first or the last.
  void multiply(int64_t first, int64_t second, bool goes_last) {
    LabelledTensor a = std::move(terms_[first]);
    LabelledTensor b = std::move(terms_[second]);
    terms_.erase(terms_.begin() + std::max(first, second));
    terms_.erase(terms_.begin() + std::min(first, second));
    sum_own_labels(a, b);
    sum_own_labels(b, a);
    LabelledTensor result = product(a, b);
    terms_.insert(goes_last ? terms_.end() : terms_.begin(), std::move(result));
  }

  Tensor finish() const {
    Labels labels(kept_);
    std::iota(labels.begin(), labels.end(), 0);
    Tensor result = aligned_to(terms_[0], labels);
    if (std::ranges::count(sizes_, 0) > 0) result = opyard::contiguous(result);  // As in PyTorch.
    return !other_dtype_ && is_floating_point(dtype_) ? as(result, dtype_) : result;
  }

 private:
  bool is_needed(int64_t label) const {
    return label < kept_ ||
           std::ranges::any_of(
               terms_, [&](const LabelledTensor& term) { return has_label(term.labels, label); });
  }

  void sum_own_labels(LabelledTensor& term, const LabelledTensor& partner) const {
    const Labels dims = take_dims(term, [&](int64_t dim) {
      return !has_label(partner.labels, term.labels[dim]) && !is_needed(term.labels[dim]);
    });
    if (!dims.empty())
      term.tensor = opyard::sum(other_dtype_ ? term.tensor : widened(term.tensor), IntList(dims));
  }

  Labels sizes_of(const Labels& labels) const {
    Labels sizes;
    for (const int64_t label : labels) sizes.push_back(sizes_[label]);
    return sizes;
  }

  LabelledTensor product(LabelledTensor a, LabelledTensor b) const {
    Labels batch;
    Labels rows;
    Labels columns;
    Labels summed;
    for (int64_t label = 0; label < std::ssize(sizes_); ++label) {
      if (has_label(a.labels, label)) {
        (!has_label(b.labels, label) ? rows : is_needed(label) ? batch : summed).push_back(label);
      } else if (has_label(b.labels, label)) {
        columns.push_back(label);
      }
    }
    Labels labels = joined_labels(batch, rows, columns);
    if (summed.empty()) {
      std::ranges::sort(labels);
      return {opyard::mul(aligned_to(a, labels), aligned_to(b, labels)), labels};
    }
    OPYARD_CHECK(!other_dtype_ || a.tensor.dtype() == b.tensor.dtype(),
                 "the tensors must have one dtype, but some are {} and some {}", dtype_, *other_dtype_);
    const ScalarType dtype = promote(a.tensor.dtype(), b.tensor.dtype());
    a.tensor = as(a.tensor, dtype);
    b.tensor = as(b.tensor, dtype);
    const auto count = [&](const Labels& group) { return count_of(sizes_of(group)); };
    if (labels.empty()) {
      return {opyard::dot(arranged_as(a, summed, {count(summed)}), arranged_as(b, summed, {count(summed)})),
              labels};
    }
    const Tensor left =
        arranged_as(a, joined_labels(batch, rows, summed), {count(batch), count(rows), count(summed)});
    const Tensor right =
        arranged_as(b, joined_labels(batch, summed, columns), {count(batch), count(summed), count(columns)});
    return {opyard::view(opyard::bmm(left, right), sizes_of(labels)), labels};
  }

  std::vector<LabelledTensor> terms_;
  Labels sizes_;
  int64_t kept_;
  ScalarType dtype_;                       ///< Of the first term.
  std::optional<ScalarType> other_dtype_;  ///< Of one that differs.
};

/// An equation, in which a letter is its code and the dimensions of an ellipsis are the negative numbers.
class Equation {
 public:
  Equation(std::string_view equation, TensorList tensors) {
    const std::size_t arrow = equation.find("->");
    std::string_view rest = equation.substr(0, arrow);
    const int64_t count = std::ranges::count(rest, ',') + 1;
    OPYARD_CHECK(count == std::ssize(tensors), "'equation' has {} operands, but there are {} tensors", count,
                 tensors.size());
    for (const Tensor& tensor : tensors) {
      const std::string_view own = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(own.size() + 1, rest.size()));
      read_operand(own, tensor);
    }
    if (arrow == std::string_view::npos) {
      infer_result();
    } else {
      read_result(equation.substr(arrow + 2));
    }
  }

  Tensor evaluate(TensorList tensors, std::optional<IntList> path) const {
    Labels order = result_;
    for (int64_t symbol = -ellipsis_dims_; symbol <= 'z'; ++symbol) {
      if (has_label(symbols_, symbol) && !has_label(order, symbol)) order.push_back(symbol);
    }
    std::vector<LabelledTensor> terms;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      terms.push_back(without_repeats({tensors[i], operands_[i]}));
      for (int64_t& label : terms.back().labels) label = std::ranges::find(order, label) - order.begin();
    }
    return contract(std::move(terms), std::ssize(result_), std::ssize(order), path);
  }

 private:
  static constexpr int64_t ellipsis = 0;

  static std::string name_of(int64_t symbol) {
    return symbol < 0 ? "..." : std::string(1, static_cast<char>(symbol));
  }

  static Labels read_symbols(std::string_view text) {
    Labels symbols;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (text.substr(i).starts_with("...") && !has_label(symbols, ellipsis)) {
        symbols.push_back(ellipsis);
        i += 2;
      } else if (c != ' ') {
        OPYARD_CHECK((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'),
                     "in 'equation', \"{}\" may have only the letters a to z and A to Z, and one \"...\"",
                     text);
        symbols.push_back(c);
      }
    }
    return symbols;
  }

  static Labels expanded(const Labels& symbols, int64_t dims) {
    Labels all;
    for (const int64_t symbol : symbols) {
      for (int64_t dim = -dims; symbol == ellipsis && dim < 0; ++dim) all.push_back(dim);
      if (symbol != ellipsis) all.push_back(symbol);
    }
    return all;
  }

  /// A letter that repeats takes a diagonal.
  static LabelledTensor without_repeats(LabelledTensor term) {
    Labels& labels = term.labels;
    for (int64_t first = 0; first < std::ssize(labels);) {
      const int64_t label = labels[first];
      const auto second = std::find(labels.begin() + first + 1, labels.end(), label) - labels.begin();
      if (second == std::ssize(labels)) {
        ++first;
        continue;
      }
      OPYARD_CHECK(
          term.tensor.size(first) == term.tensor.size(second),
          "in 'equation', \"{}\" repeats in an operand with the sizes {} and {}, which must be equal",
          name_of(label), term.tensor.size(first), term.tensor.size(second));
      term.tensor = opyard::diagonal(term.tensor, 0, first, second);
      labels.erase(labels.begin() + second);
      labels.erase(labels.begin() + first);
      labels.push_back(label);
    }
    return term;
  }

  void read_operand(std::string_view text, const Tensor& tensor) {
    const Labels given = read_symbols(text);
    const int64_t unnamed = tensor.dim() - std::ssize(given) + std::ranges::count(given, ellipsis);
    OPYARD_CHECK(has_label(given, ellipsis) ? unnamed >= 0 : unnamed == 0,
                 "in 'equation', \"{}\" does not fit tensor {}, which has shape {}", text, operands_.size(),
                 tensor.sizes());
    ellipsis_dims_ = std::max(ellipsis_dims_, unnamed);
    const Labels& own = operands_.emplace_back(expanded(given, unnamed));
    for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
      const auto index = std::ranges::find(symbols_, own[dim]) - symbols_.begin();
      if (index == std::ssize(symbols_)) {
        symbols_.push_back(own[dim]);
        sizes_.push_back(1);
      }
      const int64_t size = tensor.size(dim);
      OPYARD_CHECK(size == 1 || sizes_[index] == 1 || size == sizes_[index],
                   "in 'equation', \"{}\" has the sizes {} and {}, which do not broadcast", name_of(own[dim]),
                   sizes_[index], size);
      if (size != 1) sizes_[index] = size;
    }
  }

  /// The ellipsis, and then the letters that occur once, in the order of their codes.
  void infer_result() {
    result_ = expanded({ellipsis}, ellipsis_dims_);
    for (int64_t letter = 'A'; letter <= 'z'; ++letter) {
      int64_t uses = 0;
      for (const Labels& operand : operands_) uses += std::ranges::count(operand, letter);
      if (uses == 1) result_.push_back(letter);
    }
  }

  void read_result(std::string_view text) {
    result_ = expanded(read_symbols(text), ellipsis_dims_);
    for (const int64_t symbol : result_) {
      OPYARD_CHECK(has_label(symbols_, symbol) && std::ranges::count(result_, symbol) == 1,
                   "in 'equation', \"{}\" must be in an operand, and only once in the result",
                   name_of(symbol));
    }
  }

  std::vector<Labels> operands_;
  Labels result_;
  Labels symbols_;  ///< Each of the operands', once.
  Labels sizes_;    ///< Theirs.
  int64_t ellipsis_dims_ = 0;
};

}  // namespace

Tensor contract(std::vector<LabelledTensor> terms, int64_t kept, int64_t label_count,
                std::optional<IntList> path) {
  const int64_t steps = std::ssize(terms) - 1;
  if (steps == 0) {
    Labels labels(label_count);
    std::iota(labels.begin(), labels.end(), 0);
    Tensor ordered = aligned_to(terms[0], labels);
    if (kept < label_count) return opyard::sum(ordered, IntList(IntList(labels).subspan(kept)));
    // Never the argument itself, which an in-place view of the result would change.
    if (ordered.is_same(terms[0].tensor)) return opyard::alias(ordered);
    return ordered;
  }
  OPYARD_CHECK(!path || std::ssize(*path) == 2 * steps, "'path' is {}, but {} tensors need {} pairs", *path,
               steps + 1, steps);
  Contraction contraction(std::move(terms), kept, label_count);
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t first = path ? std::min((*path)[2 * step], (*path)[2 * step + 1]) : 0;
    const int64_t second = path ? std::max((*path)[2 * step], (*path)[2 * step + 1]) : 1;
    OPYARD_CHECK(first >= 0 && first < second && second <= steps - step,
                 "'path' is {}, but its pair {} must name two of the {} tensors that are left", *path, step,
                 steps - step + 1);
    contraction.multiply(first, second, /*goes_last=*/path.has_value());
  }
  return contraction.finish();
}

Tensor einsum(std::string_view equation, TensorList tensors, std::optional<IntList> path) {
  return Equation(equation, tensors).evaluate(tensors, path);
}

}  // namespace opyard::kernels::composite
