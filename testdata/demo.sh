#!/bin/sh
# Migrates the project in demo/ from io/ioutil to os and io, with a codemod as
# the agent. One unit fails its gate, and a retry with a better codemod lands it.
# Exits 1 if anything else happens.
set -eu

if [ $# -ne 1 ] || [ ! -f "$1" ] || [ ! -x "$1" ]; then
	echo "usage: $0 BINARY, where BINARY is the path of a built ralph-fanout" >&2
	exit 2
fi
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
project=$(cd "$(dirname "$0")" && pwd)/demo
goroot=$(go env GOROOT)
gocache=$(go env GOCACHE)

tmp=$(mktemp -d "${TMPDIR:-/tmp}/ralph-demo.XXXXXX")
tmp=$(cd "$tmp" && pwd)
trap 'rm -rf "$tmp"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Runs a command with none of the user's settings. The build cache is shared,
# and the flags are the Makefile's, or every run would compile the standard library again.
isolated() {
	env -i HOME="$tmp/home" PATH="$tmp/bin:$goroot/bin:$PATH" TMPDIR="$tmp" TERM="${TERM:-dumb}" \
		GOCACHE="$gocache" CGO_ENABLED=0 GOFLAGS=-trimpath GOTOOLCHAIN=local GOPROXY=off GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat "$@"
}

fail() {
	echo "demo: $*" >&2
	exit 1
}

say() {
	printf '\n# %s\n' "$*"
}

# show STATUS COMMAND prints a command, runs it and checks its exit status.
show() {
	printf '$ %s\n' "$2"
	status=0
	isolated sh -c "$2" || status=$?
	[ "$status" -eq "$1" ] || fail "that command exited $status, not $1"
}

branch=ralph/drop-ioutil

# expect COMMITS FILES checks the branch's commits and the files left to migrate.
expect() {
	commits=$(isolated git rev-list --count "main..$branch")
	[ "$commits" -eq "$1" ] || fail "$branch has $commits commits, not $1"
	left=$(isolated git grep -l '"io/ioutil"' "$branch" -- ':!tools' | cut -d: -f2)
	[ "$left" = "$2" ] || fail "io/ioutil is left in '$left', not in '$2'"
}

say "Setting up a small Go project and its codemod in a temporary repository."
mkdir "$tmp/home" "$tmp/bin"
ln -s "$binary" "$tmp/bin/ralph-fanout"
cp -R "$project" "$tmp/notes"
cd "$tmp/notes"
# Telemetry's background process would write to HOME while we remove it.
isolated go telemetry off
isolated go build -o "$tmp/bin/codemod" tools/codemod.go
isolated git init --quiet --initial-branch=main
isolated git config user.name Demo
isolated git config user.email demo@example.com
isolated git add .
isolated git commit --quiet --message 'Keep notes in a folder'

say "Eight files use io/ioutil. The codemod only renames, which will break one."
show 1 "ralph-fanout migrate '**/*.go' --exclude tools --grep '\"io/ioutil\"' \\
    --agent-cmd 'codemod {file}' --gate 'go vet ./...' --gate 'go test ./{dir}' \\
    --canary 3 --attempts 1 --branch $branch"
expect 7 store/usage.go

say "Seven landed. The gate kept out the eighth: os.ReadDir's entries have no Size."
printf '$ ralph-fanout status\n'
# The exit status may be the run's.
report=$(isolated ralph-fanout status) || [ $? -eq 1 ] || fail "status failed"
printf '%s\n' "$report"
case $report in
*store/usage.go*) ;;
*) fail "status does not name store/usage.go" ;;
esac

say "Retry that unit alone, with a codemod that also repairs such loops."
show 0 "ralph-fanout retry --agent-cmd 'codemod -dir-entries {file}'"
expect 8 ''

say "The branch has one gated commit per file, and the checkout is untouched."
show 0 "git log --oneline $branch"
show 0 "git diff --exit-code main"
show 0 "git diff main $branch -- store/usage.go"
