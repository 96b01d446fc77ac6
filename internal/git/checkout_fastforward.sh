# Advances a branch together with the checkout that is on it. `git merge` would
# move whichever branch HEAD names by then; this names the one ref that it moves.
# It is one process, so it runs to its end even if ralph-fanout is killed.
# The arguments are git's options. The exit code 75 asks for another try.
trap '' PIPE
index=$GIT_DIR/index
next=$GIT_DIR/ralph-fanout.next old=$GIT_DIR/ralph-fanout.old

# While we hold the index's lock, the user's git refuses to switch or commit.
(set -C && : >"$index.lock") || exit 75
trap 'rm -f "$next" "$old" "$index.lock"' EXIT
[ "$(git "$@" symbolic-ref --quiet HEAD)" = "$ref" ] || exit 75
for name in MERGE_HEAD CHERRY_PICK_HEAD; do
	[ ! -e "$GIT_DIR/$name" ] || { echo "a merge or cherry-pick is unfinished" >&2; exit 1; }
done

rm -f "$next.lock" "$old.lock"
cp -p "$index" "$next" || exit 1
export GIT_INDEX_FILE="$next"
git "$@" update-index -q --ignore-submodules --refresh >/dev/null
git "$@" read-tree -m -u "$from" "$to" || exit 1
git "$@" update-ref -m ralph-fanout "$ref" "$to" "$from"
moved=$?

# A switch writes HEAD last, and without that lock. If HEAD is not at the new commit, the files go back.
if [ "$(git "$@" rev-parse HEAD)" != "$to" ]; then
	cp -p "$index" "$old" &&
		git "$@" read-tree -m -u "$(git "$@" write-tree)" "$(GIT_INDEX_FILE=$old git "$@" write-tree)"
fi
mv -f "$next" "$index" && exit $moved
