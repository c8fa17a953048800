#include "tools/dump_registry/help.h"

namespace opyard::tools {

const std::string_view registry_usage =
    R"(Shows what is registered with the dispatcher, which kernel a call runs, and why.

Usage:
  dump_registry [list] [PATTERN...]     what is registered, per key
  dump_registry table [PATTERN...]      what each runtime key resolves to, and by which rule
  dump_registry explain OP --keys K,K   which kernel a call runs, and why the others lose
  dump_registry explain OP ARG...       the same, from arguments as call_op takes them
  dump_registry diff OLD [NEW]          what changed between snapshots, or since one
  dump_registry diff --plugin LIB       what loading a plugin changes
  dump_registry check [PATTERN...]      faults; errors exit 1, and warnings do not
  dump_registry coverage --key K        what is native, composite, by fallback or missing
  dump_registry what-if KEY...          the table of an operator with kernels at just these keys
  dump_registry keys                    the runtime keys and the aliases
  dump_registry schema TEXT... | -      parse and print schemas; - reads one a line
  dump_registry help COMMAND            that command's options and examples

A PATTERN is a glob, and may leave out the namespace and the overload. Names may also be
written as in Python: torch.ops.aten.add.Tensor.)";

const std::string_view registry_examples = R"(Examples:
  dump_registry --plugin libdemo.so 'demo::*'
  dump_registry table add --key CPU
  dump_registry explain add '[1, 2]' '[3, 4]' --plugin saturating_add
  dump_registry diff --plugin sim
  dump_registry coverage --plugin sim --key Sim --ops model.pt2
  dump_registry coverage --plugin sim --key Sim --tag pointwise
  dump_registry what-if CPU CompositeImplicitAutograd
  dump_registry --format html > registry.html
  dump_registry list --format json > registry.json
  opyard_torch_snapshot.py | dump_registry --snapshot - explain relu --keys Autograd,CPU
  dump_registry schema 'axpy(Tensor x, Tensor y, *, float a=1) -> Tensor' --format json

OPYARD_TRACE=1, or a PATTERN, makes any program that uses opyard print its calls.
Exit status: 0 done, 1 refused or faults found, 2 wrong usage.)";

std::span<const CommandSyntax> registry_commands() {
  using Option = CommandSyntax::Option;
  static const Option tag{"--tag", "Only the operators with this tag; repeatable"};
  static const Option column{"--key", "Only this key, or those that this alias covers; repeatable"};
  static const Option plugin{"--plugin"};
  static const Option snapshot{"--snapshot"};
  static const Option format{"--format"};
  static const CommandSyntax commands[] = {
      {"list",
       Operands::Operators,
       R"(Shows each operator's kernels, per key, and then the fallbacks.

Usage:
  dump_registry [list] [PATTERN...]

A PATTERN is a glob, and may leave out the namespace and the overload. The format json is a
snapshot, for --snapshot and diff. The format html is a page of operators by keys.)",
       {{"--key", "Only what is registered at this key; repeatable"}, tag, plugin, snapshot, format},
       R"(Examples:
  dump_registry list add 'torch.ops.aten.conv*'
  dump_registry list --plugin demo 'demo::*'
  dump_registry list --format json > registry.json)"},
      {"table",
       Operands::Operators,
       R"(Shows what each runtime key resolves to, and by which rule.

Usage:
  dump_registry table [PATTERN...]

A PATTERN is a glob, and may leave out the namespace and the overload.)",
       {column, tag, plugin, snapshot, format},
       R"(Examples:
  dump_registry table linear
  dump_registry table add --key CPU --format json
  dump_registry table --plugin sim --format html > registry.html)"},
      {"explain",
       Operands::Call,
       R"(Shows which kernel a call runs, and why each of the others loses. It runs no kernel.

Usage:
  dump_registry explain OP ARG... [NAME=ARG...]   from arguments, which choose the overload
  dump_registry explain OP --keys K,K             from the keys of the call

An ARG is as for call_op: JSON, a shape such as float32[4,1024], or a tensor in a file.)",
       {{"--keys", "The keys of the call, or with arguments, more of them"},
        {"--device", "Put the arguments on this device"},
        {"--seed", "The seed of the arguments that are given by shape"},
        plugin,
        snapshot,
        format},
       R"(Examples:
  dump_registry explain add 'float32[4,1024]' 'float32[1024]'
  dump_registry explain add '[1, 2]' '[3, 4]' --plugin saturating_add
  dump_registry explain torch.ops.aten.add.Tensor --keys Autograd,CUDA)"},
      {"diff",
       Operands::Files,
       R"(Shows which operators, kernels and table entries changed. Changes do not alter the exit status.

Usage:
  dump_registry diff --plugin LIB   the live registry, before and after loading
  dump_registry diff OLD            a snapshot and the live registry
  dump_registry diff OLD NEW        two snapshots)",
       {{"--plugin", "Load this plugin for the new side; repeatable"},
        {"--snapshot", "Read the new side from this snapshot, or - for standard input"},
        format},
       R"(Examples:
  dump_registry diff --plugin saturating_add
  dump_registry diff before.json after.json --format json)"},
      {"check",
       Operands::Operators,
       R"(Finds faults in the registrations. It exits with 1 for errors, and with 0 for warnings.

Usage:
  dump_registry check [PATTERN...])",
       {plugin, snapshot, format},
       R"(Examples:
  dump_registry check --plugin demo
  dump_registry check --plugin demo 'demo::*' --format json)"},
      {"coverage",
       Operands::Operators,
       R"(Shows which operators are native, composite, by fallback or missing at one key.

Usage:
  dump_registry coverage --key KEY [PATTERN...]
  dump_registry coverage --key KEY --ops FILE)",
       {{"--key", "The key to report on, such as a backend's"},
        {"--ops", "Only the operators of this list of names, graph or .pt2"},
        tag,
        plugin,
        snapshot,
        format},
       R"(Examples:
  dump_registry coverage --plugin sim --key Sim linear
  dump_registry coverage --plugin sim --key Sim --tag pointwise
  dump_registry coverage --plugin sim --key Sim --ops model.pt2)"},
      {"what-if",
       Operands::Keys,
       R"(Shows the table that an operator would have with kernels at just these keys.

Usage:
  dump_registry what-if KEY...)",
       {column, plugin, snapshot, format},
       R"(Examples:
  dump_registry what-if CPU CompositeImplicitAutograd
  dump_registry what-if CPU Autograd --key AutogradCPU)"},
      {"keys",
       Operands::None,
       R"(Shows the runtime keys and the aliases, with the number of kernels at each.

Usage:
  dump_registry keys)",
       {plugin, snapshot, format},
       R"(Examples:
  dump_registry keys
  dump_registry keys --plugin sim --format json)"},
      {"schema",
       Operands::None,
       R"(Parses schemas, and prints each as opyard would. It exits with 1 if one is wrong.

Usage:
  dump_registry schema TEXT...
  dump_registry schema -          reads one a line from standard input)",
       {{"--format", "json gives the arguments and results of each"}},
       R"(Examples:
  dump_registry schema 'axpy(Tensor x, Tensor y, *, float a=1) -> Tensor' --format json
  dump_registry schema - < schemas.txt)"},
  };
  return commands;
}

}  // namespace opyard::tools
