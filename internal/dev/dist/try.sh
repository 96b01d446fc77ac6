#!/bin/sh
# Installs ralph-fanout in both ways that a user can, and runs a migration with
# each outside the checkout: from this machine's archive of the working tree,
# and by `go install` of the last commit. It needs no network.
set -eu

checkout=$(cd "$(dirname "$0")/../../.." && pwd)
tmp=$(mktemp -d "${TMPDIR:-/tmp}/ralph-dist.XXXXXX")
trap 'rm -rf "$tmp"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

fail() {
	echo "test-dist: $*" >&2
	exit 1
}

# Runs a command with none of the user's settings.
isolated() {
	env -i HOME="$tmp/home" PATH="$PATH" TMPDIR="$tmp" GIT_CONFIG_NOSYSTEM=1 "$@"
}

# migrate BINARY VERSION checks the version, and migrates a new repository.
migrate() (
	cd "$(mktemp -d "$tmp/project.XXXXXX")"
	isolated "$1" --version | grep -F -- "$2" || fail "$1 --version does not say $2"
	for name in a b c; do echo old >"$name.txt"; done
	isolated sh -c 'git init -q && git add . && git commit -q -m start'
	isolated "$1" migrate '*.txt' --branch new --agent-cmd 'echo new > {file}' --gate 'grep -q new {file}' >"$tmp/log" 2>&1 ||
		fail "the migration failed: $(cat "$tmp/log")"
	[ "$(isolated git grep -l new new | wc -l)" -eq 3 ] || fail "not every file was migrated"
)

cd "$checkout"
module=$(go list -m)
commit=$(git rev-parse HEAD)
mkdir "$tmp/home"
isolated git config --global user.name Test
isolated git config --global user.email test@example.com
isolated git config --global safe.directory '*'
isolated git config --global "url.file://$checkout.insteadOf" "https://$module"

echo "# From the archive"
CGO_ENABLED=0 go run -trimpath ./internal/dev/dist -version v0.0.0-test -targets "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" -out "$tmp/dist"
(
	cd "$tmp/dist"
	if command -v sha256sum >/dev/null; then sha256sum -c SHA256SUMS; else shasum -a 256 -c SHA256SUMS; fi
	tar -xzf ./*.tar.gz --strip-components 1
	for file in README.md docs/reference/commands.md skills/ralph-fanout/SKILL.md; do
		[ -s "$file" ] || fail "the archive lacks $file"
	done
	# The binary's own record of its modules is the independent list.
	go version -m ralph-fanout >"$tmp/built"
	grep -q 'CGO_ENABLED=0' "$tmp/built" || fail "the binary was built with cgo"
	for name in Go $(awk '$1 == "dep" { print $2 }' "$tmp/built"); do
		grep -q "^$name v*[0-9].*: " THIRD_PARTY_NOTICES.txt || fail "the notices lack $name"
	done
)
migrate "$tmp/dist/ralph-fanout" v0.0.0-test

echo "# By go install"
# The usual module cache serves the dependencies as a proxy, so that no version
# of ours is left in it. -trimpath shares the archive's compiled dependencies.
downloads=$(go env GOMODCACHE)/cache/download
gocache=$(go env GOCACHE)
go=$(go env GOROOT)/bin/go
cd "$tmp"
# Telemetry's background process would write to HOME while we remove it.
isolated "$go" telemetry off
isolated GOPRIVATE="${module%/*}" GOPROXY="file://$downloads" GOSUMDB=off GIT_ALLOW_PROTOCOL=file \
	GOCACHE="$gocache" GOBIN="$tmp/gobin" GOTOOLCHAIN=local CGO_ENABLED=0 \
	"$go" install -trimpath -modcacherw "$module/cmd/ralph-fanout@$commit" 2>"$tmp/log" ||
	fail "go install failed: $(cat "$tmp/log")"
migrate "$tmp/gobin/ralph-fanout" "$("$go" version -m gobin/ralph-fanout | awk '$1 == "mod" { print $3 }')"
echo "Both installations migrated a project."
