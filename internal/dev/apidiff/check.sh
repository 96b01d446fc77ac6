#!/bin/sh
# Usage: check.sh APIDIFF COMMIT
# Fails if a public package has lost or changed something that it exported at COMMIT.
set -eu
apidiff=$1 released=$2
export CGO_ENABLED=0 GOFLAGS=-trimpath

if ! git cat-file -e "$released^{commit}" 2>/dev/null; then
	echo "This clone lacks the released commit $released; run git fetch --unshallow." >&2
	exit 1
fi
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git archive "$released" | tar -x -C "$old"

status=0
for package in planner worker merge worktree; do
	(cd "$old" && "$apidiff" -w "$package.api" "./$package")
	# It exits 0 whatever it finds.
	changes=$("$apidiff" -incompatible "$old/$package.api" "./$package")
	if [ -n "$changes" ]; then
		printf '%s is not compatible with %.7s:\n%s\n' "$package" "$released" "$changes" >&2
		status=1
	fi
done
exit $status
