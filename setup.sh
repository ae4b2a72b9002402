#!/bin/sh
# Installs the Debian packages that are missing, makes .venv/, and obtains DPDK's source unless
# DPDK_SRC names a tree. It is safe to run again.
# With --minimal it leaves out what only images, tests, lints and benchmarks need.
# With --check it changes nothing, and succeeds only if there is nothing to do.
set -eu
cd "$(dirname "$0")"

VERIFY="clang-19 libclang-rt-19-dev libc6-dev patch"
RUN="binutils libbearssl-dev libdpdk-dev libpcap-dev pkg-config"
IMAGE="grub-common grub-efi-amd64-bin grub-pc-bin mtools ovmf qemu-system-x86 seabios xorriso"
IMAGE="$IMAGE swtpm tpm2-tools"
TEST="curl ethtool gcc git iperf3 iproute2 iputils-ping nftables openssl tcpdump traceroute tshark"
TEST="$TEST fish zsh"
LINT="clang-format-19 clang-tidy-19"
BENCH="libipsec-mb-dev"
PYTHON="ca-certificates python3 python3-venv"
STAMP=.venv/made-from

fail() {
  echo "setup.sh: $*" >&2
  exit 2
}

# Debian's comes first. It is built with profile-guided optimisation, as pyenv's is not by default.
find_python() {
  for python in /usr/bin/python3 python3; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

# A virtual environment stops working when its folder moves.
venv_moved() { [ -e "$STAMP" ] && [ "$(head -n 1 "$STAMP")" != "$(pwd -P)" ]; }
venv_works() { [ -x .venv/bin/python ] && [ -e .venv/bin/pip ] && ! venv_moved; }
venv_inputs() { pwd -P && cksum pyproject.toml; }
venv_is_current() {
  venv_works && [ -x .venv/bin/vigil ] && [ "$(cat "$STAMP" 2>/dev/null)" = "$(venv_inputs)" ]
}

has_dpdk_source() {
  .venv/bin/python -c 'from vigil.toolchain.image.dpdk import find_dpdk; find_dpdk()' 2>/dev/null
}

missing_packages() {
  wanted=$packages
  venv_works || find_python >/dev/null || wanted="$wanted $PYTHON"
  for package in $wanted; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      printf ' %s' "$package"
  done
}

install_packages() {
  sudo=
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install$1"
    sudo=sudo
  fi
  echo "Installing with apt-get:$1"
  # One unreachable repository need not matter: the install says so if it does.
  $sudo apt-get update -qq || true
  # With no questions asked, iperf3 starts no daemon and tshark lets only root capture.
  # shellcheck disable=SC2086
  $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq -o DPkg::Lock::Timeout=300 --no-install-recommends $1 ||
    fail "apt-get could not install:$1"
}

make_venv() {
  echo "Installing Vigil, its solvers and its test and lint tools into .venv/"
  if ! venv_works; then
    python=$(find_python) || fail "Vigil needs Python 3.11 or later, with its venv module"
    "$python" -m venv --clear .venv
  fi
  .venv/bin/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
  # Where Python may not write bytecode itself, each command would start by compiling Vigil.
  .venv/bin/python -m compileall -q -x 'template' --invalidation-mode checked-hash \
    control toolchain validator
  venv_inputs >"$STAMP"
}

packages="$VERIFY $RUN $IMAGE $TEST $LINT $BENCH"
minimal=
check=
for option in "$@"; do
  case $option in
    --minimal) packages="$VERIFY $RUN" minimal=yes ;;
    --check) check=yes ;;
    *) fail "usage: ./setup.sh [--minimal] [--check]" ;;
  esac
done

missing=
if command -v dpkg-query >/dev/null; then
  missing=$(missing_packages)
elif [ -z "$check" ]; then
  echo "This system has no dpkg, so install the equivalents of these yourself:"
  echo "  $packages"
fi

if [ -n "$check" ]; then
  [ -z "$missing" ] && venv_is_current && { [ -n "$minimal" ] || has_dpdk_source; }
  exit
fi
[ -z "$missing" ] || install_packages "$missing"
venv_is_current || make_venv
if [ -z "$minimal" ] && ! has_dpdk_source; then
  echo "Obtaining DPDK's source, for NFOS"
  .venv/bin/vigil fetch-dpdk ||
    echo "setup.sh: without it there are no images, nor proofs of the stack; all else works" >&2
fi
echo "Ready. Try: make verify"
