#!/bin/sh
# The plain script: a worktree per unit, a gate, and a rebase under a lock.
set -e
file=$1 tree=$TRIAL/tree-$$

locked() { flock "$TRIAL/lock" "$@"; }

locked git worktree add -q --detach --no-checkout "$tree" feature
cd "$tree"
git reset -q --hard
echo EDITED >> "$file"
grep -q EDITED "$file"
git add -A
git commit -qm "$file"
locked sh -c 'git rebase -q feature && git update-ref refs/heads/feature HEAD'
cd "$TRIAL/repo"
rm -rf "$tree"
locked rm -rf ".git/worktrees/tree-$$"
