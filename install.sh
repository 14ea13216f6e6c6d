#!/bin/sh
# Puts sekisho in place and registers it with the hosts on this machine. In a release archive it takes the
# binary that lies beside it, and in a checkout it builds one.
set -eu

usage() {
  cat <<'END'
Usage: ./install.sh [--prefix DIR] [--host HOST] [--project] [--no-register]

  --prefix DIR   Install as DIR/bin/sekisho (default: ~/.local)
  --host HOST    Register with this host only (default: every host that is found)
  --project      Register for the project in the current folder only
  --no-register  Only put the binary in place
END
}

fail() {
  printf 'install.sh: %s\n' "$*" >&2
  exit 2
}

prefix=${HOME:?HOME is not set}/.local host='' project='' register=yes
while [ $# -gt 0 ]; do
  case $1 in
    --prefix=*) prefix=${1#*=} ;;
    --host=*) host=${1#*=} ;;
    --prefix) [ $# -gt 1 ] || fail "--prefix needs a folder"; prefix=$2; shift ;;
    --host) [ $# -gt 1 ] || fail "--host needs a name"; host=$2; shift ;;
    --project) project=yes ;;
    --no-register) register='' ;;
    -h | --help) usage; exit ;;
    *) usage >&2; fail "unknown argument: $1" ;;
  esac
  shift
done
case $prefix in
  '') fail "--prefix needs a folder" ;;
  /*) ;;
  [~]/*) prefix=$HOME/${prefix#??} ;;
  *) prefix=$PWD/$prefix ;;
esac
source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
built=$source/sekisho

# Takes a target, flags for every crate, and then any for the program alone. With an explicit target, RUSTFLAGS do not
# reach build scripts and macros, which cannot be static.
compile() {
  built=$build/$1/release/sekisho
  (
    cd "$source"
    target=$1
    export RUSTFLAGS="${RUSTFLAGS-} $2"
    shift 2
    cargo rustc --bin sekisho --release --locked --target "$target" --target-dir "$build" -- "$@"
  )
}

# The hook starts anew for every tool call, and the dynamic loader would be a third of its time.
static='-C target-feature=+crt-static -C relocation-model=static'
# These options need the linker that rustup's Rust has.
layout=--icf=all,-O2,--no-rosegment,--no-eh-frame-hdr,-T,linker.ld

# The C library musl is smaller than glibc, and starts sooner. Rust brings it along, and the linker too.
compile_with_musl() {
  musl=x86_64-unknown-linux-musl
  (cd "$source" && { [ -d "$(rustc --print target-libdir --target $musl)" ] || rustup target add $musl; }) || return
  # The outliner keeps one copy of instructions that recur. Frame pointers let it share twice as many.
  compile $musl "$static -C linker=rust-lld -C force-frame-pointers=yes" \
    -Cllvm-args=-enable-machine-outliner "-Clink-args=$(echo $layout | tr , ' ')"
}

compile_for_linux() {
  if [ "${triple%%-*}" = x86_64 ]; then
    compile_with_musl && return
    echo "install.sh: the build with musl failed (it needs Rust's target $musl). Trying a slightly slower one." >&2
    compile "$triple" "$static" "-Clink-arg=-Wl,$layout" && return
  fi
  compile "$triple" "$static" && return
  echo "install.sh: the static build failed (it needs the static C library). Trying a dynamic one." >&2
  compile "$triple" ''
}

if [ -f "$source/Cargo.toml" ]; then
  # A shell that was open while Rust was installed does not have it yet.
  command -v cargo >/dev/null || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  command -v cargo >/dev/null || fail "cargo is not on the PATH. Install Rust from https://rustup.rs and run this again."
  build=${CARGO_TARGET_DIR:-$source/target}
  case $build in /*) ;; *) build=$PWD/$build ;; esac
  triple=$(cd "$source" && cargo -vV | sed -n 's/^host: //p')
  case $triple in
    *-linux-*) compile_for_linux ;;
    *) compile "$triple" '' ;;
  esac
fi
[ -f "$built" ] || fail "there is neither a sekisho binary nor a Cargo.toml in $source"

# A host blocks every tool while the binary is missing, so the old one stays until a rename replaces it.
binary=$prefix/bin/sekisho
[ ! -d "$binary" ] || fail "$binary is a folder"
mkdir -p "$prefix/bin"
scratch=$(mktemp -d "$prefix/bin/.sekisho.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM HUP
cp "$built" "$scratch/sekisho"
chmod 755 "$scratch/sekisho"
# macOS refuses to start a program that is marked as downloaded.
[ "$(uname)" != Darwin ] || xattr -d com.apple.quarantine "$scratch/sekisho" 2>/dev/null || :
"$scratch/sekisho" --version >/dev/null || fail "$built does not run on this machine"
"$scratch/sekisho" install ${host:+--host "$host"} --help >/dev/null
mv -f "$scratch/sekisho" "$binary"
printf '\nInstalled %s\n' "$binary"
[ -n "$register" ] || exit 0

"$binary" install ${host:+--host "$host"} ${project:+--project}

# The commands are only judged. The scratch state keeps them out of the user's log.
show() {
  payload='{"tool_name":"Bash","tool_input":{"command":"'$1'"}}' code=0
  printf "\n$ echo '%s' | sekisho\n" "$payload"
  { printf '%s' "$payload" | XDG_STATE_HOME=$scratch "$binary" hook >/dev/null; } 2>&1 || code=$?
  [ "$code" = "$2" ] || fail "expected exit code $2 and got $code. Run: $binary doctor"
  printf '(exit %s: %s)\n' "$code" "$3"
}
show 'rm -rf /' 2 denied
show 'git status' 0 passed

case :$PATH: in
  *:"$prefix/bin":*) ;;
  *) printf '\nThe hook works as it is. To run sekisho by name, add %s to your PATH.\n' "$prefix/bin" ;;
esac
