#!/usr/bin/env bash
# Usage: install_test.sh TEST, with the environment that CMakeLists.txt sets.
set -euo pipefail
unset LD_LIBRARY_PATH OPYARD_PLUGIN_PATH DESTDIR CMAKE_BUILD_TYPE CMAKE_EXPORT_COMPILE_COMMANDS

here=$SOURCE/tests/install
scratch=$BUILD/tests/install/scratch
export OPYARD_CACHE_DIR=$scratch/$1/cache
prefix=$scratch/moved_prefix/second

fail() {
  echo "$*" >&2
  exit 1
}

# Ends the test as skipped unless the program is there.
need() {
  command -v "$1" >/dev/null && return
  echo "Skipped: there is no $1."
  exit 77
}

need_system_libraries() {
  [[ -n $LIBRARIES ]] || return 0
  echo "Skipped: the libraries are not the system's, but those in $LIBRARIES."
  exit 77
}

# expect TEXT COMMAND...: the command succeeds, and its output holds the text.
expect() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || fail "Expected '$1' from '${*:2}', which printed: $output"
}

# configure PROJECT [CMAKE-OPTION...]: configures a project against the moved prefix, in the current folder.
configure() { cmake -S "$1" -B . -DCMAKE_PREFIX_PATH="$prefix;$LIBRARIES" "${@:2}"; }

# This call_op finds the host of PyTorch's stable ABI.
check_hosting() { expect "[-1, -2]" "$1" --plugin "$BUILD/tests/hosted/libhosted_kernels.so" hosted::negate '[1, 2]'; }

# The tools under this prefix work, with its libraries and not those of the build.
check_tools() {
  local tool
  for tool in call_op check_op dump_registry; do
    expect "=> $1/bin/../$LIBDIR/libopyard.so" ldd "$1/bin/$tool"
    expect "=> $1/bin/../$LIBDIR/libopyard_layers.so" ldd "$1/bin/$tool"
    expect "=> $1/bin/../$LIBDIR/libopyard_ops.so" ldd "$1/bin/$tool"
  done
  expect "[11, 22]" "$1/bin/call_op" aten::add.Tensor '[1, 2]' '[10, 20]'
  expect "[11, 22]" "$1/bin/call_op" --device lazy aten::add.Tensor '[1, 2]' '[10, 20]' # The device loads its plugin.
  check_hosting "$1/bin/call_op"
  expect aten::add.Tensor "$1/bin/dump_registry" table add
  [[ -x $1/bin/opyard_torch_snapshot.py ]] || fail "The script for PyTorch's snapshots is missing."
}

# This call_op compiles a source with the headers and libraries that are installed beside it.
check_compiling() {
  expect "[23.0, 46.0]" "$1" --plugin "$SOURCE/examples/custom_operator/axpy.cpp" demo::axpy '[1.0, 2.0]' '[20.0, 40.0]' a=3
  expect "[0.0, 6.0]" "$1" --plugin "$SOURCE/examples/c_plugin/clamp.c" cdemo::relu6 '[-1.0, 9.0]'
  if grep -rlF "$SOURCE/include/" "$OPYARD_CACHE_DIR"; then fail "The checkout's headers were used."; fi
}

check_demo() {
  expect "[23.0, 46.0]" "$prefix/bin/call_op" --plugin ./libdemo.so demo::axpy '[1.0, 2.0]' '[20.0, 40.0]' a=3
}

test_moved_prefix() {
  cmake --install "$BUILD" --prefix "$PWD/first"
  mv first "$prefix"
  check_tools "$prefix"
  check_compiling "$prefix/bin/call_op"
  if grep -rIlF -e "$SOURCE" -e "$BUILD" "$prefix"; then fail "Those files name the source or the build."; fi
}

test_examples() {
  configure "$SOURCE/examples"
  cmake --build .
  check_demo
  expect "[0.0, 2.5, 6.0]" "$prefix/bin/call_op" --plugin ./libcdemo.so cdemo::relu6 '[-1.0, 2.5, 9.0]'
  if [[ -e $BUILD/lib/libopyard_cuda.so ]]; then
    expect libcuda_demo.so "$prefix/bin/dump_registry" --plugin cuda --plugin ./libcuda_demo.so cuda_demo::axpy
  fi
}

test_bundled_plugin() {
  configure "$SOURCE/plugins"
  cmake --build . --target opyard_named
  expect libopyard_named.so "$prefix/bin/dump_registry" --plugin ./libopyard_named.so align_to
}

test_clang_plugin() {
  need clang++-19
  CC=clang-19 CXX=clang++-19 configure "$SOURCE/examples"
  cmake --build . --target demo
  check_demo
  CC=clang-19 CXX=clang++-19 check_compiling "$prefix/bin/call_op"
}

test_find_package() {
  configure "$here/host"
  cmake --build . --target schema_of why twice declared
  expect "aten::relu(Tensor self)" ./schema_of aten::relu
  expect "The call runs the kernel for CPU" ./why
  cmake --install .
  expect 42 "$prefix/bin/call_op" --plugin twice outside::twice 21
  expect 63 "$prefix/bin/call_op" --plugin ./libdeclared.so declared::thrice 21
}

test_layers_alone() {
  configure "$here/host"
  cmake --build . --target own_backend
  ./own_backend >printed
  expect "abacus::twice on Abacus: 2" cat printed
  expect "replay: 12" cat printed
  expect "$prefix/$LIBDIR/libopyard_layers.so" cat printed
  if grep -E 'lib(opyard_ops|dnnl|hwy|sleef)' printed; then fail "The layers have loaded the operators' libraries."; fi
}

test_static_c_plugin() {
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(linked LANGUAGES C CXX)
find_package(opyard REQUIRED)
opyard_add_plugin(clamp STATIC "$SOURCE/examples/c_plugin/clamp.c")
END
  if configure . 2>errors; then fail "A plugin in C was made STATIC, and would register nothing."; fi
  expect "cannot be STATIC" cat errors
}

test_pkg_config() {
  need pkg-config
  export PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig
  local core layers ops views
  read -ra core <<<"$(pkg-config --cflags --libs opyard)"
  read -ra layers <<<"$(pkg-config --cflags --libs opyard-layers)"
  read -ra ops <<<"$(pkg-config --cflags --libs opyard-ops)"
  read -ra views <<<"$(pkg-config --cflags --libs opyard-views opyard-ops)"
  "$CXX" -std=c++20 -shared -fPIC -fvisibility=hidden "$here/host/twice.cpp" "${core[@]}" -o libtwice.so
  "$CXX" -std=c++20 "$here/host/schema_of.cpp" -Wl,--as-needed "${ops[@]}" \
    -Wl,-rpath,"$(pkg-config --variable=libdir opyard)" -o schema_of
  expect "aten::relu(Tensor self)" ./schema_of aten::relu
  expect "outside::twice(int n)" ./schema_of outside::twice ./libtwice.so
  "$CXX" -std=c++20 "$here/host/why.cpp" -Wl,--as-needed "${views[@]}" \
    -Wl,-rpath,"$(pkg-config --variable=libdir opyard)" -o why
  expect "The call runs the kernel for CPU" ./why
  # opyard-ops brings the layers with it.
  "$CXX" -std=c++20 -c "$here/host/own_backend.cpp" "${layers[@]}"
  "$CXX" own_backend.o "${layers[@]}" -o with_layers
  "$CXX" own_backend.o "${ops[@]}" -o with_ops
  LD_LIBRARY_PATH=$prefix/$LIBDIR expect "replay: 12" ./with_layers
  LD_LIBRARY_PATH=$prefix/$LIBDIR expect "replay: 12" ./with_ops
}

# Makes opyard.git, a repository of its own, so that what is not committed yet is tested too.
make_repository() {
  need git
  local git=(git --git-dir="$PWD/opyard.git" --work-tree="$SOURCE" -c user.name=test -c user.email=test)
  git init --quiet --bare --initial-branch=main opyard.git
  "${git[@]}" -C "$SOURCE" add . ':!benchmarks' ':!docs' ':!examples' ':!tests'
  "${git[@]}" -c commit.gpgsign=false commit --quiet --no-verify --message="The sources of the libraries"
}

test_fetch_content() {
  make_repository
  configure "$here/parent" -DOPYARD_URL="file://$PWD/opyard.git"
  # The operators are only configured, since they take minutes to compile.
  cmake --build . --target schema_of twice
  expect "outside::twice(int n)" ./schema_of outside::twice ./libtwice.so
  expect "Total Tests: 0" ctest --show-only
  cmake --install . --prefix "$PWD/installed"
  for leak in installed compile_commands.json CPackConfig.cmake; do
    [[ ! -e $leak ]] || fail "opyard gave its parent $leak."
  done
}

test_missing_parts() {
  cmake -S "$SOURCE" -B . -DCMAKE_PREFIX_PATH="$LIBRARIES" -DOPYARD_BUILD_BENCHMARKS=ON -DOPYARD_CUDNN_INCLUDE_DIR=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON -DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON --no-warn-unused-cli 2>printed
  expect "The CUDA backend is left out" cat printed
  expect "The tests are left out" cat printed
  expect "The benchmarks are left out" cat printed
  (($(wc -l <printed) == 3)) || fail "Expected one line for each part: $(<printed)"
}

test_archive() {
  cpack --config "$BUILD/CPackConfig.cmake" -G TGZ -B "$PWD"
  mkdir unpacked
  tar -xzf opyard-*.tar.gz -C unpacked --strip-components=1
  check_tools "$PWD/unpacked"
  [[ -z $(find unpacked -name 'libopyard_cuda*') ]] || fail "The archive needs CUDA."
}

test_deb() {
  need dpkg-shlibdeps
  need_system_libraries
  cpack --config "$BUILD/CPackConfig.cmake" -G DEB -B "$PWD"
  for package in libfmt libabsl libhwy libdnnl libyaml-cpp; do
    expect $package dpkg-deb --field opyard_*.deb Depends
  done
  dpkg-deb --extract opyard_*.deb unpacked
  check_tools "$PWD/unpacked/usr"
}

# Moves to a new folder outside the checkout, with an empty virtual environment, venv.
prepare_pip() {
  outside=$(mktemp --directory)
  trap 'rm -rf "$outside"' EXIT
  cd "$outside"
  # ccache has every object from the ordinary build, and finds them sooner if it trusts files that were just cloned.
  export TMPDIR=$outside CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
  export PIP_CONSTRAINT=$SOURCE/scripts/requirements.txt PIP_BUILD_CONSTRAINT=$SOURCE/scripts/requirements.txt
  export PIP_DISABLE_PIP_VERSION_CHECK=1
  unset PYTHONPATH
  "$PYTHON" -m venv --without-pip venv
}

pip_install() { "$PYTHON" -m pip --python venv/bin/python install --no-compile "$@"; }

# A plugin that is built against the package in venv loads, runs and is dumped, from Python and by the tools.
check_package() {
  local cmake_dir
  cmake_dir=$(venv/bin/python -m opyard --cmake-dir)
  cmake -S "$SOURCE/examples" -B plugin -Dopyard_DIR="$cmake_dir"
  cmake --build plugin --target demo
  venv/bin/python "$here/use_package.py" plugin/libdemo.so
  expect "[23.0, 46.0]" venv/bin/call_op --plugin plugin/libdemo.so demo::axpy '[1.0, 2.0]' '[20.0, 40.0]' a=3
  expect libdemo.so venv/bin/dump_registry table --plugin plugin/libdemo.so demo::axpy
  check_hosting venv/bin/call_op
  check_compiling venv/bin/call_op
  expect --plugin venv/bin/check_op --help
}

# The recipe in examples/ builds in isolation, is repaired without a copy of libopyard, and is found by its name.
check_plugin_wheel() {
  local tools=$SOURCE/build/venv/bin
  "$PYTHON" -m pip download --quiet --dest wheels scikit-build-core
  "$PYTHON" -m pip wheel --no-deps --no-index --find-links wheels "$SOURCE/examples/plugin_wheel"
  PATH=$tools:$PATH auditwheel repair --exclude 'libopyard*' --wheel-dir wheels opyard_snake-*.whl
  pip_install --no-index --find-links wheels opyard-snake
  [[ -z $(find venv -path '*opyard_snake*' -name 'libopyard*') ]] || fail "The plugin's wheel has its own libopyard."
  expect "[0.0, 1.708]" venv/bin/python -c 'import opyard
opyard.load_plugin("snake")
print([round(y, 3) for y in opyard.ops.snake.snake(opyard.tensor([0.0, 1.0])).tolist()])'
  expect "0.0, 1.708" venv/bin/call_op --plugin snake snake::snake '[0.0, 1.0]'
  expect libsnake.so venv/bin/dump_registry table --plugin snake snake::snake

  find venv -name libsnake.so -delete
  if venv/bin/call_op --plugin snake snake::snake '[0.0]' 2>errors; then fail "A plugin that is gone was loaded."; fi
  expect "the entry point 'snake = opyard_snake' of opyard-snake" cat errors
  expect "[11, 22]" venv/bin/call_op --device lazy aten::add.Tensor '[1, 2]' '[10, 20]'
}

test_pip_wheel() {
  need dpkg-query
  prepare_pip
  "$SOURCE/scripts/wheel" wheels
  pip_install --no-index wheels/opyard-*.whl
  venv/bin/python "$here/check_wheel.py" wheels/opyard-*.whl
  check_package
  # These two need the wheel's dlpack.h and its generator.
  cmake --build plugin --target cdemo smooth
  expect "[0.0, 6.0]" venv/bin/call_op --plugin plugin/libcdemo.so cdemo::relu6 '[-1.0, 9.0]'
  expect libsmooth.so venv/bin/dump_registry table --plugin plugin/libsmooth.so 'signal_ops::*'
  check_plugin_wheel
  # The other tests have NumPy 2, and NumPy 1 speaks an older DLPack.
  PIP_CONSTRAINT='' pip_install 'numpy==1.26.4; python_version < "3.13"' 'numpy; python_version >= "3.13"' \
    "$(grep ^pytest= "$SOURCE/scripts/requirements.txt")"
  venv/bin/python -B -m pytest --quiet "$SOURCE/tests/python/test_dlpack.py"
}

test_pip_git_url() {
  prepare_pip
  make_repository
  pip_install "git+file://$PWD/opyard.git"
  check_package
}

rm -rf "${scratch:?}/$1"
mkdir -p "$scratch/$1"
cd "$scratch/$1"
"test_$1"
