#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include <opyard/base/error.h>

#include "harness/catch.h"
#include "harness/in_child.h"
#include "harness/scratch_folder.h"
#include "support/atomic_file.h"
#include "support/destination.h"
#include "support/draft.h"

using namespace opyard;

namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

struct Folder {
  std::ptrdiff_t count() const { return std::distance(fs::directory_iterator(path), {}); }

  ScratchFolder scratch;
  fs::path path = scratch.path();
  fs::path file = path / "file";
};

/// From here on, this process's file systems seem to lack O_TMPFILE.
bool refuse_unnamed_files() {
  sock_filter filter[] = {
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_openat},
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, args) + 2 * sizeof(std::uint64_t)},
      {BPF_JMP | BPF_JSET | BPF_K, 0, 1, O_TMPFILE & ~O_DIRECTORY},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EOPNOTSUPP},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  };
  const sock_fprog program{std::size(filter), filter};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

void limit_files_to(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  ::setrlimit(RLIMIT_FSIZE, &limit);
}

TEST_CASE_METHOD(Folder, "killed saves leave the old content, and at most one private draft") {
  const bool has_unnamed_files = GENERATE(true, false);
  write_atomically(file, "old");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  const auto killed_halfway = [&] {
    if (!has_unnamed_files && !refuse_unnamed_files()) return false;
    limit_files_to(100);
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    write_atomically(file, std::string(1000, 'x'));
    return true;
  };
  for (int i = 0; i < 3; ++i) CHECK(status_in_child(killed_halfway) == 128 + SIGKILL);
  CHECK(content_of(file) == "old");
  CHECK(count() <= 2);
  if (!has_unnamed_files) CHECK(count() == 2);
  for (const fs::directory_entry& entry : fs::directory_iterator(path))
    CHECK(entry.status().permissions() == fs::status(file).permissions());
  write_atomically(path / "other", "new");
  CHECK(count() == 2);
}

TEST_CASE_METHOD(Folder, "a draft stays while its writer lives, or might on another machine") {
  const std::string_view parts[] = {"a", "b"};
  Draft draft(file, parts, {});
  draft.link();
  const fs::path foreign = path / ".opyard.machine.0123.partial";
  std::ofstream(foreign) << "half";
  remove_abandoned_drafts(path);
  CHECK(count() == 2);
  fs::last_write_time(foreign, fs::last_write_time(foreign) - std::chrono::hours(2));
  remove_abandoned_drafts(path);
  draft.commit();
  CHECK(count() == 1);
  CHECK(content_of(file) == "ab");
}

TEST_CASE_METHOD(Folder, "threads that save into one folder each get their own content") {
  const bool has_unnamed_files = GENERATE(true, false);
  const auto save_side_by_side = [&] {
    if (!has_unnamed_files && !refuse_unnamed_files()) return false;
    std::atomic<bool> is_right = true;
    const auto work = [&](const std::string& name) {
      for (int i = 0; i < 20; ++i) {
        write_atomically(path / name, name + std::to_string(i));
        if (content_of(path / name) != name + std::to_string(i)) is_right = false;
      }
    };
    std::thread other(work, "a");
    work("b");
    other.join();
    return is_right.load();
  };
  CHECK(status_in_child(save_side_by_side) == 0);
  CHECK(count() == 2);
}

TEST_CASE_METHOD(Folder, "if one of several files does not fit, or comes twice, none is replaced") {
  write_atomically(file, "old");
  const std::string large(1000, 'x');
  const FileContent files[] = {{file, "new"}, {path / "large", large}};
  const auto on_a_full_disk = [&] {
    limit_files_to(100);
    std::signal(SIGXFSZ, SIG_IGN);
    write_atomically(files);
    return true;
  };
  CHECK(status_in_child(on_a_full_disk) == 2);
  const FileContent twice[] = {{file, "a"}, {path / "." / "file", "b"}};
  CHECK_ERROR(Error, write_atomically(twice), "named twice");
  CHECK(content_of(file) == "old");
  CHECK(count() == 1);
}

TEST_CASE_METHOD(Folder, "a file keeps its mode, owner, group and access list") {
  ::umask(022);
  write_atomically(file, "old");
  CHECK(Permissions::of(file)->mode == 0644);
  fs::permissions(file, static_cast<fs::perms>(0660));
  if (::geteuid() == 0) CHECK(::chown(file.c_str(), 1234, 5678) == 0);
  // A version, then a tag, rights and an id for the owner, user 4321, the group, the mask and others.
  const std::uint32_t list[] = {2, 0x60001, ~0U, 0x60002, 4321, 0x00004, ~0U, 0x60010, ~0U, 0x00020, ~0U};
  if (GENERATE(false, true)) ::setxattr(file.c_str(), "system.posix_acl_access", list, sizeof(list), 0);
  const Permissions before = *Permissions::of(file);
  write_atomically(file, "new");
  const Permissions after = *Permissions::of(file);
  CHECK(after.mode == 0660);
  CHECK(after.owner == before.owner);
  CHECK(after.group == before.group);
  CHECK(after.access_list == before.access_list);
}

TEST_CASE_METHOD(Folder, "links are followed, even to a file that is not there yet") {
  fs::create_symlink("second", path / "first");
  fs::create_symlink("file", path / "second");
  for (const char* content : {"made", "replaced"}) {
    write_atomically(path / "first", content);
    CHECK(content_of(file) == content);
  }
  CHECK(fs::is_symlink(path / "first"));
  CHECK(fs::is_symlink(path / "second"));
  fs::create_symlink("loop", path / "loop");
  CHECK_ERROR(Error, write_atomically(path / "loop", ""), "symbolic links");
}

TEST_CASE_METHOD(Folder, "a pipe is written in place, and standard output from where it is") {
  REQUIRE(::mkfifo((path / "pipe").c_str(), 0600) == 0);
  const Descriptor reader(::open((path / "pipe").c_str(), O_RDONLY | O_NONBLOCK));
  write_atomically(path / "pipe", "sent");
  std::string received(4, ' ');
  CHECK(::read(reader.get(), received.data(), received.size()) == 4);
  CHECK(received == "sent");

  write_atomically(file, "log ");
  std::fflush(stdout);
  const auto redirected = [&] {
    ::dup2(::open(file.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
    std::fputs("printed ", stdout);
    write_atomically("/dev/stdout", "saved ");
    write_atomically("-", "again");
    return true;
  };
  CHECK(status_in_child(redirected) == 0);
  CHECK(content_of(file) == "log printed saved again");
}

TEST_CASE("a name may promise its own format or none") {
  for (const char* name :
       {"a.npy", "a.NPY", "a", "a.v2", "a.pt/b", "a.npy.tmp", "a.p", ".json", "/dev/stdout"})
    CHECK_NOTHROW(check_extension(name, ".npy"));
  for (const char* name : {"a.json", "a.SafeTensors", "a.npy.gz", "a.npz", "a.txt"})
    CHECK_ERROR(Error, check_extension(name, ".npy"), "End the name in .npy");
  CHECK_NOTHROW(check_extension("a.txt", ".json"));
}

}  // namespace
