#include "core/dispatcher/table_builder.h"

#include <cstring>
#include <new>

namespace opyard::detail {
namespace {

constexpr std::size_t header_bytes = 64;
static_assert(sizeof(Table) <= header_bytes && sizeof(Column) == 64);
static_assert((max_layouts + 1) * max_backends + (64 - first_layer_bit) < 256,
              "A byte can index every key's kernel.");

}  // namespace

TableBuilder::TableBuilder(BoxedFunction missing) : unused_{~layer_bits, {}} {
  add({nullptr, nullptr, missing}, 0);
}

std::size_t TableBuilder::add(KernelEntry kernel, std::size_t next) {
  kernels_.push_back({kernel, next});
  return kernels_.size() - 1;
}

void TableBuilder::route(std::uint64_t key, std::size_t kernel) {
  if (kernel != 0 && kernels_[kernel].position == 0) kernels_[kernel].position = routed_++;
  const unsigned functionality = highest_bit(key);
  const auto set = [&](Column& column) {
    column.keep |= std::uint64_t{1} << functionality;
    column.entry[functionality - Column::first_bit] = static_cast<std::uint8_t>(kernels_[kernel].position);
  };
  if ((key & backend_bits) == 0) {
    set(unused_);
    for (Column& column : columns_) set(column);
    return;
  }
  const unsigned backend = highest_bit(key & backend_bits);
  if (backend >= columns_.size()) columns_.resize(backend + 1, unused_);
  set(columns_[backend]);
}

TablePointer TableBuilder::finish() const {
  // After the header: the routed kernels, the distinct columns, then the kernels that only others lead to.
  // That keeps the columns within the reach of their 16-bit offsets, however deep a stack is.
  Table table{};
  absl::InlinedVector<const Column*, 4> distinct;
  const std::size_t first_column = header_bytes + (routed_ * sizeof(KernelEntry));
  for (std::size_t backend = 0; backend < max_backends; ++backend) {
    if (backend > columns_.size()) {
      table.column_offset[backend] = table.column_offset[backend - 1];
      continue;
    }
    const Column* column = backend < columns_.size() ? &columns_[backend] : &unused_;
    std::size_t i = 0;
    while (i < distinct.size() && std::memcmp(distinct[i], column, sizeof(Column)) != 0) ++i;
    if (i == distinct.size()) distinct.push_back(column);
    table.column_offset[backend] = static_cast<std::uint16_t>(first_column + (i * sizeof(Column)));
  }

  std::size_t bytes = first_column + (distinct.size() * sizeof(Column));
  absl::InlinedVector<std::size_t, 8> offsets(kernels_.size(), header_bytes);
  for (std::size_t i = 1; i < kernels_.size(); ++i) {
    const std::size_t position = kernels_[i].position;
    offsets[i] = position != 0 ? header_bytes + (position * sizeof(KernelEntry)) : bytes;
    if (position == 0) bytes += sizeof(KernelEntry);
  }

  TablePointer memory = own_table(operator new(bytes));
  auto* const start = static_cast<std::byte*>(memory.get());
  new (start) Table(table);
  for (std::size_t i = 0; i < distinct.size(); ++i)
    new (start + first_column + (i * sizeof(Column))) Column(*distinct[i]);
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    auto* entry = new (start + offsets[i]) KernelEntry(kernels_[i].kernel);
    entry->next = reinterpret_cast<const KernelEntry*>(start + offsets[kernels_[i].next]);
  }
  return memory;
}

const Table* make_constant_table(BoxedFunction kernel, void* state) {
  TableBuilder builder(kernel);
  builder.kernels_[0].kernel.state = state;
  builder.unused_.keep = ~std::uint64_t{0};
  return static_cast<const Table*>(builder.finish().release());
}

}  // namespace opyard::detail
