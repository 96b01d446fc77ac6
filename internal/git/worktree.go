package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

const (
	// ownMarker, in a worktree's git directory, says that the worktree is ours.
	ownMarker = "ralph-fanout"
	// ownIndex is the index that we trust. Agents get a link to it as "index",
	// which git replaces and never edits, so nothing that they stage, hide or
	// break there reaches us.
	ownIndex = "ralph-fanout.index"
	// cryptDir is git-crypt's folder in a git directory.
	cryptDir = "git-crypt"
	// ownListing is where the worktree's user keeps what it knows of the files.
	ownListing = "ralph-fanout.files"
	// reftableStub is what the file HEAD names when refs are not kept in files.
	reftableStub = "refs/heads/.invalid"
)

// ErrBroken says that a worktree's folder or its link to the repository is gone.
var ErrBroken = errors.New("the worktree is broken")

// worktreeOptions make a worktree's files, and what is committed of them, the same for every user.
var worktreeOptions = slices.Concat(lfsOptions, options("core.sparseCheckout=false", "core.splitIndex=false", "index.version=2", "index.sparse=false", "core.ignoreStat=false",
	"core.trustctime=true", "core.checkStat=default", "core.untrackedCache=false", "core.bare=false", streamBigFiles, "core.autocrlf=false", "core.eol=lf",
	"core.fileMode=true", "core.symlinks=true", "core.excludesFile=/dev/null", "worktree.useRelativePaths=false"), caseOptions())

// caseOptions undo the setting of a repository that was made on another system.
func caseOptions() []string {
	if runtime.GOOS == "linux" {
		return options("core.ignoreCase=false")
	}
	return nil
}

// A Worktree is a detached checkout of our own, for one goroutine at a time.
type Worktree struct {
	Dir string

	// attributes answers for the .gitattributes files that attributesOf stands for.
	attributes   batch
	attributesOf string
	buffer       bytes.Buffer

	repo     *Repo
	gitDir   string
	link     string // the content of Dir/.git
	reftable bool
	hold     *os.File
}

// AddWorktree makes an empty worktree in dir, in place of whatever is there.
// Its git processes inherit hold, a locked file.
func (r *Repo) AddWorktree(ctx context.Context, dir, commit string, hold *os.File) (*Worktree, error) {
	if err := r.RemoveWorktree(dir); err != nil {
		return nil, err
	}
	unlock, err := r.lockWorktrees()
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := command{dir: r.Root, options: worktreeOptions, hold: hold}
	if _, err := c.run(ctx, "worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout", dir, commit); err != nil {
		return nil, err
	}
	w, err := r.readWorktree(dir, hold)
	if err != nil {
		return nil, err
	}
	return w, errors.Join(w.linkKeys(), os.WriteFile(filepath.Join(w.gitDir, ownMarker), []byte(dir+"\n"), 0o644))
}

// linkKeys lets git-crypt find its keys, which it looks for in each worktree's own git directory.
func (w *Worktree) linkKeys() error {
	theirs := []string{w.repo.CommonDir}
	if checkout, err := w.repo.readWorktree(w.repo.Root, nil); err == nil { // itself a linked worktree
		theirs = slices.Insert(theirs, 0, checkout.gitDir)
	}
	own := filepath.Join(w.gitDir, cryptDir)
	for _, gitDir := range theirs {
		keys := filepath.Join(gitDir, cryptDir, "keys")
		if _, err := os.Stat(keys); err != nil {
			continue
		}
		// A link for each key, so that `git-crypt lock` in the worktree deletes none of the user's.
		entries, err := os.ReadDir(keys)
		err = errors.Join(err, RemoveAll(own), os.MkdirAll(filepath.Join(own, "keys"), 0o700))
		for _, key := range entries {
			err = errors.Join(err, os.Symlink(filepath.Join(keys, key.Name()), filepath.Join(own, "keys", key.Name())))
		}
		return err
	}
	return nil
}

// OpenWorktree opens what AddWorktree made, or returns ErrBroken. The caller's
// lock proves that no process is at work there.
func (r *Repo) OpenWorktree(dir string, hold *os.File) (*Worktree, error) {
	w, err := r.readWorktree(dir, hold)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(w.gitDir, ownIndex)); err != nil {
		return nil, ErrBroken
	}
	_ = os.Remove(filepath.Join(w.gitDir, ownIndex+".lock")) // from a crash, if it is there
	if err := w.Check(); err != nil {
		return w, err
	}
	return w, w.linkKeys()
}

func (r *Repo) readWorktree(dir string, hold *os.File) (*Worktree, error) {
	link, err := readLink(dir)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if err != nil || !ok {
		return nil, ErrBroken
	}
	_, err = os.Stat(filepath.Join(r.CommonDir, "reftable"))
	gitDir := filepath.Join(r.CommonDir, "worktrees", filepath.Base(target))
	return &Worktree{Dir: dir, repo: r, gitDir: gitDir, link: string(link), reftable: err == nil, hold: hold}, nil
}

// readLink reads dir/.git, which an agent may have replaced with a pipe or anything else.
func readLink(dir string) ([]byte, error) {
	name := filepath.Join(dir, ".git")
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return nil, ErrBroken
	}
	return os.ReadFile(name)
}

// Check returns ErrBroken if the worktree is no longer attached to the repository.
func (w *Worktree) Check() error {
	link, _ := readLink(w.Dir)
	marker, _ := os.ReadFile(filepath.Join(w.gitDir, ownMarker))
	if string(link) != w.link || string(marker) != w.Dir+"\n" {
		return ErrBroken
	}
	for _, name := range []string{"commondir", "gitdir", ownIndex} {
		if _, err := os.Stat(filepath.Join(w.gitDir, name)); err != nil {
			return ErrBroken
		}
	}
	return nil
}

// RemoveWorktree deletes dir and git's record of it, in whatever state they are.
// `git worktree prune` would also forget the user's worktrees on absent drives.
func (r *Repo) RemoveWorktree(dir string) error {
	if err := RemoveAll(dir); err != nil {
		return err
	}
	unlock, err := r.lockWorktrees()
	if err != nil {
		return err
	}
	defer unlock()
	records, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // absent without linked worktrees
	for _, record := range records {
		gitDir := filepath.Join(r.CommonDir, "worktrees", record.Name())
		marker, _ := os.ReadFile(filepath.Join(gitDir, ownMarker))
		link, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		if string(marker) == dir+"\n" || string(link) == filepath.Join(dir, ".git")+"\n" {
			if err := RemoveAll(gitDir); err != nil {
				return err
			}
		}
	}
	return nil
}

// OwnWorktrees lists the folders of all the worktrees that AddWorktree made.
func (r *Repo) OwnWorktrees() []string {
	var dirs []string
	records, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // absent without linked worktrees
	for _, record := range records {
		if marker, _ := os.ReadFile(filepath.Join(r.CommonDir, "worktrees", record.Name(), ownMarker)); len(marker) > 0 {
			dirs = append(dirs, strings.TrimSuffix(string(marker), "\n"))
		}
	}
	return dirs
}

// lockWorktrees serialises adding and removing, which fail now and then in parallel.
func (r *Repo) lockWorktrees() (unlock func(), err error) {
	if err := os.MkdirAll(r.StateDir(), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(r.StateDir(), "worktrees.lock"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// RemoveAll is os.RemoveAll that also removes read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o755) // a failure shows in the second try
		}
		return nil
	})
	return os.RemoveAll(path)
}

// kept is what a worktree's git directory holds when no operation is under way.
var kept = []string{"HEAD", "commondir", "gitdir", "logs", "modules", "reftable", "refs", "lfs", cryptDir, ownMarker, ownIndex, ownListing}

// IndexPath is the file of our index.
func (w *Worktree) IndexPath() string { return filepath.Join(w.gitDir, ownIndex) }

// ListingPath is a file that lasts as long as the worktree, outside it.
func (w *Worktree) ListingPath() string { return filepath.Join(w.gitDir, ownListing) }

// Detach makes the worktree's HEAD commit and its index ours, and forgets any
// merge, rebase or lock that was left behind. It changes no file of the checkout.
func (w *Worktree) Detach(ctx context.Context, commit string) error {
	entries, err := os.ReadDir(w.gitDir)
	if err != nil {
		return err
	}
	// Making a file costs far more than looking at one.
	own, _ := os.Lstat(filepath.Join(w.gitDir, ownIndex))
	theirs, _ := os.Lstat(filepath.Join(w.gitDir, "index"))
	linked := os.SameFile(own, theirs)
	for _, entry := range entries {
		if !slices.Contains(kept, entry.Name()) && (!linked || entry.Name() != "index") && (entry.Name() != privateDir || w.privateIsUsed()) {
			if err := RemoveAll(filepath.Join(w.gitDir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if err := os.Link(filepath.Join(w.gitDir, ownIndex), filepath.Join(w.gitDir, "index")); err != nil && !linked {
		// Some file systems have no hard links.
		if _, err := w.command("").run(ctx, "read-tree", "--reset", "--index-output="+filepath.Join(w.gitDir, "index"), commit); err != nil {
			return err
		}
	}
	if w.reftable {
		_, err := w.command("").run(ctx, "update-ref", "--no-deref", "HEAD", commit)
		return err
	}
	head := filepath.Join(w.gitDir, "HEAD")
	if info, err := os.Lstat(head); err == nil && info.Mode().IsRegular() && info.Size() == int64(len(commit))+1 {
		if now, _ := os.ReadFile(head); string(now) == commit+"\n" {
			return nil
		}
	}
	// Written directly, since git refuses to work at all under a HEAD that is
	// garbage, and by rename, since other git processes read every worktree's HEAD.
	next := filepath.Join(w.gitDir, "HEAD.next")
	if err := os.WriteFile(next, []byte(commit+"\n"), 0o644); err != nil {
		return err
	}
	return os.Rename(next, head)
}

func (w *Worktree) command(stdin string) command {
	return command{dir: w.Dir, options: worktreeOptions, stdin: stdin, hold: w.hold,
		env: []string{"GIT_DIR=" + w.gitDir, "GIT_WORK_TREE=" + w.Dir, "GIT_LFS_SKIP_SMUDGE=0", "GIT_INDEX_FILE=" + filepath.Join(w.gitDir, ownIndex)}}
}

// Close ends the worktree's long-lived process.
func (w *Worktree) Close() { w.attributes.close() }
