#pragma once

#include <span>
#include <string>
#include <vector>

#include <opyard/detail/steering.h>

#include "inspect/contest.h"

namespace opyard::inspect {

/// What a snapshot does not know of a live call: saved choices, this thread's picks, and why a stack has its
/// order. It follows the switches that the registry puts in live tables.
class SteeringAccount {
 public:
  /// All must outlive it. `backend` is the call's backend or layout key.
  SteeringAccount(const KeyIndex& index, const Snapshot::Operator& described, Operator op,
                  std::span<const ValueView> args, const std::string& backend)
      : index_(index), described_(described), op_(op), args_(args), backend_(backend) {}

  /// Corrects the ruling of the stacks at the key with this id.
  void amend(std::size_t key, Ruling& ruling);
  /// For the keys that have been amended.
  const std::vector<Explanation::Choice>& citations() const { return citations_; }

 private:
  void explain_order(Ruling& ruling) const;
  /// Lets the kernel win, if it takes the call.
  void apply(const detail::SteeredCall& steered, Ruling& ruling) const;
  /// Whether it is the operator's own, at this place in the stack of this key.
  bool is_at(const Attempt& attempt, std::string_view key, std::size_t position) const;

  const KeyIndex& index_;
  const Snapshot::Operator& described_;
  Operator op_;
  std::span<const ValueView> args_;
  const std::string& backend_;
  std::vector<Explanation::Choice> citations_;
};

}  // namespace opyard::inspect
