#include "core/dispatcher/table_builder.h"

#include <cstring>
#include <new>

namespace opyard::detail {
namespace {

constexpr std::size_t header_bytes = Table::header_bytes;
static_assert(sizeof(Table) <= header_bytes && sizeof(Column) == 64 &&
              sizeof(Column) % sizeof(KernelEntry) == 0);
constexpr std::size_t max_keys = ((max_layouts + 1) * max_backends) + (64 - first_layer_bit);
static_assert(header_bytes + (max_keys * sizeof(KernelEntry)) + (max_backends * sizeof(Column)) <
                  256 * Table::column_unit,
              "A byte reaches every key's kernel, every column, and the facts.");

/// A key set that nothing can make: a layout always comes with a backend.
constexpr std::uint64_t no_call = std::uint64_t{1} << dense_bit;

/// `layers` are those that do not fall through on the CPU.
void set_fast_paths(Table& table, std::uint64_t layers, bool writes) {
  std::uint64_t fast_keys = dense_keys(0);
  table.fast_kernel = table.find(fast_keys);
  table.fast_keys = table.fast_kernel.unboxed != nullptr && !writes ? fast_keys : no_call;
  table.layer_keys = no_call;
  for (; layers != 0 && !writes; layers &= layers - 1) {
    std::uint64_t keys = dense_keys(0) | (layers & -layers);
    const KernelEntry& kernel = table.find(keys);
    if (kernel.unboxed == nullptr) continue;
    table.layer_keys = keys;
    table.layer_unboxed = kernel.unboxed;
    table.layer_state = kernel.state;
  }
}

}  // namespace

TableBuilder::TableBuilder(BoxedFunction missing) : unused_{~layer_bits, {}} {
  add({nullptr, nullptr, missing}, 0);
}

std::size_t TableBuilder::add(KernelEntry kernel, std::size_t next) {
  kernels_.push_back({kernel, next});
  return kernels_.size() - 1;
}

std::size_t TableBuilder::add(UnboxedFunction unboxed, BoxedFunction boxed, const KernelLink& link,
                              std::size_t next) {
  links_.emplace_back(kernels_.size(), link);
  return add({unboxed, nullptr, boxed}, next);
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
  while (backend >= columns_.size()) columns_.push_back(unused_);
  set(columns_[backend]);
}

TablePointer TableBuilder::finish(bool writes, TableFacts facts,
                                  std::vector<const KernelEntry*>* entries) const {
  // After the header: the distinct columns, the routed kernels, the facts, the kernels that only others lead
  // to, and the links. That keeps what a byte must reach within its reach, however deep a stack is.
  Table table{};
  absl::InlinedVector<const Column*, 4> distinct;
  for (std::size_t backend = 0; backend < max_backends; ++backend) {
    if (backend > columns_.size()) {
      table.column_offset[backend] = table.column_offset[backend - 1];
      continue;
    }
    const Column* column = backend < columns_.size() ? &columns_[backend] : &unused_;
    std::size_t i = 0;
    while (i < distinct.size() && std::memcmp(distinct[i], column, sizeof(Column)) != 0) ++i;
    if (i == distinct.size()) distinct.push_back(column);
    table.column_offset[backend] =
        static_cast<std::uint8_t>((header_bytes + (i * sizeof(Column))) / Table::column_unit);
  }

  const std::size_t first_kernel = header_bytes + (distinct.size() * sizeof(Column));
  const std::size_t end_of_routed = first_kernel + (routed_ * sizeof(KernelEntry));
  table.facts_offset = static_cast<std::uint8_t>(end_of_routed / Table::column_unit);
  std::size_t bytes = end_of_routed + sizeof(TableFacts);
  absl::InlinedVector<std::size_t, 8> offsets(kernels_.size(), first_kernel);
  for (std::size_t i = 1; i < kernels_.size(); ++i) {
    const std::size_t position = kernels_[i].position;
    offsets[i] = position != 0 ? first_kernel + (position * sizeof(KernelEntry)) : bytes;
    if (position == 0) bytes += sizeof(KernelEntry);
  }

  TablePointer memory = own_table(operator new(bytes + (links_.size() * sizeof(KernelLink))));
  auto* const start = static_cast<std::byte*>(memory.get());
  auto* const header = new (start) Table(table);
  new (start + end_of_routed) TableFacts(facts);
  const auto skipped = static_cast<std::uint8_t>((first_kernel - header_bytes) / sizeof(KernelEntry));
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    auto* const column = new (start + header_bytes + (i * sizeof(Column))) Column(*distinct[i]);
    for (std::uint8_t& entry : column->entry) entry += skipped;
  }
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    auto* entry = new (start + offsets[i]) KernelEntry(kernels_[i].kernel);
    entry->next = reinterpret_cast<const KernelEntry*>(start + offsets[kernels_[i].next]);
    if (entries != nullptr) entries->push_back(entry);
  }
  for (const auto& [index, link] : links_) {
    auto& entry = *reinterpret_cast<KernelEntry*>(start + offsets[index]);
    auto* const copy = new (start + bytes) KernelLink(link);
    copy->next = entry.next;
    entry.state = copy;
    bytes += sizeof(KernelLink);
  }
  set_fast_paths(*header, distinct[0]->keep & layer_bits, writes);
  return memory;
}

const Table* make_constant_table(BoxedFunction kernel, void* state) {
  TableBuilder builder(kernel);
  builder.kernels_[0].kernel.state = state;
  builder.unused_.keep = ~std::uint64_t{0};
  return static_cast<const Table*>(builder.finish(false, {}).release());
}

}  // namespace opyard::detail
