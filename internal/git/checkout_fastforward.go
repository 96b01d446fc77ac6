package git

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

//go:embed checkout_fastforward.sh
var fastForwardScript string

const (
	// exitBusy is the script's exit code when the index is locked or the checkout has left the branch.
	exitBusy = 75
	// switchWait is how long a landing waits for the user's git, and switchPoll how often it looks.
	switchWait, switchPoll = 3 * time.Second, 50 * time.Millisecond
)

// A Move takes a branch from one commit to a descendant of it.
type Move struct {
	Branch string
	// From is "" to create the branch.
	From, To string
	// Hold is a locked file that stays locked until the move has ended, even if we are killed.
	Hold *os.File
}

// MoveBranch moves a branch by compare-and-swap, or returns ErrMoved. Where the
// branch is checked out, it fast-forwards that checkout and overwrites nothing.
// It moves no other ref, whenever the user switches branches.
func (r *Repo) MoveBranch(ctx context.Context, m Move) error {
	// Half a fast-forward would leave the user's checkout dirty.
	ctx = context.WithoutCancel(ctx)
	for try := 0; ; try++ {
		c, err := r.checkoutOf(m.Branch)
		if err != nil {
			return err
		}
		if c.dir == "" || m.From == "" {
			err = r.moveRef(ctx, m)
		} else if err = r.expectTip(ctx, m); err == nil {
			err = r.fastForward(ctx, m, c)
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(r.expectTip(ctx, m), ErrMoved):
			return ErrMoved
		// Half-way through a switch, the other branch's files look like edits that are in the way.
		case c.dir == "" || try > 0 && exitCode(err) != exitBusy || try >= int(switchWait/switchPoll):
			return err
		}
		time.Sleep(switchPoll)
	}
}

func (r *Repo) expectTip(ctx context.Context, m Move) error {
	tip, err := r.Tip(ctx, m.Branch)
	if err == nil && tip != m.From {
		return ErrMoved
	}
	return err
}

// moveRef moves a branch that nobody had checked out a moment ago.
func (r *Repo) moveRef(ctx context.Context, m Move) error {
	err := r.takingLocks(r.branchLocks(m.Branch, ""), func() error {
		_, err := command{dir: r.Root, hold: m.Hold}.run(ctx, "update-ref", "-m", "ralph-fanout", "refs/heads/"+m.Branch, m.To, m.From)
		return err
	})
	if err != nil || m.From == "" {
		return err
	}
	// A switch to the branch that began before the move checks out the old commit's files.
	for _, gitDir := range r.userGitDirs() {
		awaitIndex(gitDir)
	}
	if c, _ := r.checkoutOf(m.Branch); c.dir != "" && r.checkIgnored(ctx, m, c) == nil {
		// The branch has moved either way, and Leftovers finds what this cannot mend.
		git := command{dir: c.dir, hold: m.Hold}
		_, _ = git.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
		_, _ = git.run(ctx, "read-tree", "-m", "-u", m.From, m.To)
	}
	return nil
}

// awaitIndex waits for a git that has just locked the index. An older lock is an open editor's, or a dead git's.
func awaitIndex(gitDir string) {
	for locked := false; ; locked = true {
		info, err := os.Stat(filepath.Join(gitDir, "index.lock"))
		if err == nil && time.Since(info.ModTime()).Abs() > switchWait || err != nil && !locked {
			return
		}
		time.Sleep(switchPoll) // once more after the lock has gone, since HEAD is written next
		if err != nil {
			return
		}
	}
}

// fastForward moves a branch and the checkout that is on it.
func (r *Repo) fastForward(ctx context.Context, m Move, c checkout) error {
	err := r.checkIgnored(ctx, m, c)
	if err == nil {
		err = r.takingLocks(r.branchLocks(m.Branch, c.gitDir), func() error {
			env := []string{"GIT_DIR=" + c.gitDir, "GIT_WORK_TREE=" + c.dir, "ref=refs/heads/" + m.Branch, "from=" + m.From, "to=" + m.To}
			_, err := command{dir: c.dir, hold: m.Hold, env: env}.runScript(ctx, "fast-forward", fastForwardScript)
			return err
		})
	}
	switch {
	case err == nil:
		return nil
	case exitCode(err) == exitBusy:
		return fmt.Errorf("%s is checked out in %s, where another git holds index.lock; let it finish, or remove the lock if none is running (%w)", m.Branch, text.Name(c.dir), err)
	}
	return fmt.Errorf("%s is checked out in %s and cannot be advanced there; move your changes out of the way or switch to another branch (%w)", m.Branch, text.Name(c.dir), err)
}

// checkIgnored fails if the move would overwrite ignored files, which read-tree does without a word.
func (r *Repo) checkIgnored(ctx context.Context, m Move, c checkout) error {
	changes, err := r.Changes(ctx, m.From, m.To)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, change := range changes {
		if change.Status != 'A' && change.Status != 'R' {
			continue
		}
		for name := change.Path; name != "."; name = path.Dir(name) {
			if info, err := os.Lstat(filepath.Join(c.dir, name)); err == nil && (name == change.Path || !info.IsDir()) {
				taken[name] = true
			}
		}
	}
	for some := range slices.Chunk(slices.Sorted(maps.Keys(taken)), 500) {
		out, err := command{dir: c.dir}.run(ctx, append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}, some...)...)
		if err != nil {
			return err
		}
		if out != "" {
			return errors.New("ignored files would be overwritten: " + text.List(fields(out)))
		}
	}
	return nil
}

// Leftovers finds what a switch that raced with a landing left in the user's checkouts: staged
// files that are a version from before or after one of the commits from..to. They are keyed by checkout.
func (r *Repo) Leftovers(ctx context.Context, from, to string, since time.Time) (map[string][]string, error) {
	type version struct{ path, id string }
	landed := sync.OnceValues(func() (map[version]bool, error) {
		out, err := r.run(ctx, "log", "--format=", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative", from+".."+to, "--")
		versions := map[version]bool{}
		for rest := fields(out); len(rest) >= 2; rest = rest[2:] {
			ids := strings.Fields(rest[0])[2:4]
			versions[version{rest[1], ids[0]}], versions[version{rest[1], ids[1]}] = true, true
		}
		return versions, err
	})
	found := map[string][]string{}
	for _, gitDir := range r.userGitDirs() {
		if info, err := os.Stat(filepath.Join(gitDir, "index")); err != nil || info.ModTime().Before(since) {
			continue
		}
		// It fails on a branch without commits, which no landing reaches.
		out, _ := command{dir: gitDir, env: []string{"GIT_DIR=" + gitDir}}.run(ctx, "diff-index", "--cached", "-z", "HEAD", "--")
		for rest := fields(out); len(rest) >= 2; rest = rest[2:] {
			versions, err := landed()
			if err != nil {
				return nil, err
			}
			if versions[version{rest[1], strings.Fields(rest[0])[3]}] {
				dir := r.checkoutAt(gitDir)
				found[dir] = append(found[dir], rest[1])
			}
		}
	}
	return found, nil
}

// ErrMoved says that a branch was not where the caller last saw it.
var ErrMoved = errors.New("the branch has moved")
