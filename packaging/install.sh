#!/bin/sh
# Installs Pillion for one user on Linux or macOS, from a release archive whose checksum it verifies.
set -eu

version='@VERSION@'
download_url='@DOWNLOAD_URL@'

usage="Usage: install.sh [--from FOLDER|URL] [--to FOLDER]
  --from  Where the archive and SHA256SUMS are: beside this script, or else at the release
  --to    Where pillion goes: PILLION_INSTALL_DIR, or else ~/.local/bin"

fail() {
  printf 'error: %s\n' "$1" >&2
  exit "${2:-1}"
}

have() { command -v "$1" >/dev/null 2>&1; }

platform() {
  case $(uname -s) in
    Linux) os=linux ;;
    Darwin) os=darwin ;;
    *) fail "there is no archive for $(uname -s). On Windows run install.ps1, and elsewhere use cargo install." ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) echo "$os-x64" ;;
    aarch64 | arm64) echo "$os-arm64" ;;
    *) fail "there is no archive for $(uname -m). Build Pillion with cargo install." ;;
  esac
}

fetch() {
  case $from in
    http://* | https://*)
      if have curl; then
        curl -fsSL -o "$work/$1" "${from%/}/$1"
      elif have wget; then
        wget -q -O "$work/$1" "${from%/}/$1"
      else
        fail "downloading needs curl or wget."
      fi
      ;;
    *) cp -- "$from/$1" "$work/$1" 2>/dev/null ;;
  esac || fail "$1 is not at $from. Name its folder or URL with --from."
}

sha256() {
  if have sha256sum; then sha256sum; elif have shasum; then shasum -a 256; else fail "verifying needs sha256sum or shasum."; fi
}

# Everything runs from here, so a download that was cut short runs nothing.
main() {
  from='' to=${PILLION_INSTALL_DIR:-}
  while [ $# -gt 0 ]; do
    case $1 in --from | --to) [ -n "${2:-}" ] || fail "$1 needs a value." 2 ;; esac
    case $1 in
      --from) from=$2 && shift ;;
      --to) to=$2 && shift ;;
      -h | --help) echo "$usage" && exit ;;
      *) fail "there is no option $1.
$usage" 2 ;;
    esac
    shift
  done
  [ -n "$to" ] || to=${HOME:?name a folder with --to}/.local/bin
  name=pillion-$version-$(platform)
  archive=$name.tar.gz
  # When the script is piped, $0 is the shell, and the current folder is no release.
  if [ -z "$from" ] && [ "$(basename -- "$0")" = install.sh ]; then
    from=$(dirname -- "$0")
    [ -f "$from/$archive" ] || from=${download_url:-$from}
  fi
  from=${from:-$download_url}
  [ -n "$from" ] || fail "name the folder or URL that holds $archive with --from." 2

  work=$(mktemp -d) staged=$to/.pillion-$$
  trap 'rm -rf "$work"; rm -f "$staged" 2>/dev/null' EXIT
  trap 'exit 1' HUP INT TERM
  fetch "$archive"
  fetch SHA256SUMS
  expected=$(tr -d '\r' <"$work/SHA256SUMS" | awk -v file="$archive" '$2 == file { print $1 }')
  [ -n "$expected" ] || fail "SHA256SUMS does not list $archive. Take both from the same release."
  actual=$(sha256 <"$work/$archive")
  [ "${actual%% *}" = "$expected" ] || fail "$archive does not match its checksum, so nothing was installed. Get it again."
  tar -xzf "$work/$archive" -C "$work" "$name/pillion"

  { mkdir -p "$to" && cp "$work/$name/pillion" "$staged" && chmod 755 "$staged"; } 2>/dev/null ||
    fail "$to cannot be written. Name a folder of your own with --to."
  "$staged" --version >/dev/null || fail "this binary does not run here, so nothing was installed. Build Pillion with cargo install."
  [ ! -d "$to/pillion" ] || fail "$to/pillion is a folder. Name another place with --to."
  # A rename leaves a running daemon its old file.
  mv -f "$staged" "$to/pillion"

  printf 'Installed Pillion %s as %s\n' "$version" "$to/pillion"
  case :$PATH: in *:"$to":*) ;; *) printf 'Add %s to PATH, so that editors and agents find it.\n' "$to" ;; esac
  echo 'Next, in a project: pillion init'
}

main "$@"
