// Package git is the only caller of the git program. It uses plumbing, with the
// settings that could change a result pinned, and keeps the commands that are
// asked most often running.
//
// A file's name begins with what it works on:
//
//	repo      objects, trees and refs, without any working files
//	worktree  the detached worktrees that we make, and may reset at will
//	checkout  the user's working trees, hooks and settings, which we must not disturb
//	remote    other repositories
//
// command.go and batch.go start the processes for all of them.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// A Repo is a git repository, seen from one of its checkouts. Its methods are
// safe for concurrent use.
type Repo struct {
	// Root is the top of the checkout; for a bare repository, the repository.
	Root string
	// Prefix is the folder that Open was given, relative to Root; "" at Root.
	Prefix string
	// CommonDir is the git directory that all worktrees share.
	CommonDir string
	// Bare is set when the repository has no checkout of its own.
	Bare bool

	objects, refs, diffs, commits, trees, blobs batch

	identity *identity
}

type identity struct {
	sync.Mutex
	author, committer string
}

// opened holds an open Repo for each root. The parts of a run each open their own, and need not all ask git again.
var opened sync.Map

// ErrNoRepository is Open's error outside any repository.
var ErrNoRepository = errors.New("not in a git repository")

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if known, ok := opened.Load(dir); ok {
		other := known.(*Repo)
		return (&Repo{Root: other.Root, CommonDir: other.CommonDir, Bare: other.Bare, identity: other.identity}).ready(), nil
	}
	if _, err := checkVersion(); err != nil {
		return nil, err
	}
	out, err := command{dir: dir}.run(ctx, "rev-parse", "--is-bare-repository", "--path-format=absolute", "--git-common-dir", "--show-prefix")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return nil, fmt.Errorf("%s is %w; change to your project's folder, or run `git init` and commit", dir, ErrNoRepository)
		}
		return nil, err
	}
	lines := strings.SplitN(out+"\n", "\n", 4)
	r := &Repo{Bare: lines[0] == "true", CommonDir: lines[1], Root: lines[1], Prefix: strings.TrimSuffix(lines[2], "/")}
	if !r.Bare {
		if r.Root, err = (command{dir: dir}).run(ctx, "rev-parse", "--show-toplevel"); err != nil {
			return nil, fmt.Errorf("%s is not in a checkout; change to your project's folder: %w", dir, err)
		}
	}
	r.identity = &identity{}
	opened.LoadOrStore(r.Root, r.ready())
	return r, nil
}

func (r *Repo) ready() *Repo {
	r.objects.args = []string{"-c", "core.packedGitWindowSize=16m", "-c", "core.packedGitLimit=128m", "-c", streamBigFiles, "cat-file", "--batch", "-z"}
	r.refs.args = []string{"update-ref", "-z", "--stdin"}
	r.diffs.args = []string{"diff-tree", "--stdin", "-r", "-z", "-M", "-l1000", "--raw", "--no-abbrev", "--no-commit-id", "--ignore-submodules=none"}
	r.commits.args = []string{"hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"}
	r.blobs.args = []string{"hash-object", "-w", "--no-filters", "--stdin-paths"}
	r.trees.args = []string{"hash-object", "-w", "-t", "tree", "--no-filters", "--stdin-paths"}
	for _, b := range r.batches() {
		b.dir, b.scratchDir = r.Root, r.tempDir()
	}
	return r
}

// Prestart starts the long-lived processes, so that the first unit does not wait for them.
func (r *Repo) Prestart() {
	for _, b := range r.batches() {
		b.mu.Lock()
		if b.in == nil {
			_ = b.start() // the first request tries again
		}
		b.mu.Unlock()
	}
}

func (r *Repo) batches() []*batch {
	return []*batch{&r.objects, &r.refs, &r.diffs, &r.commits, &r.trees, &r.blobs}
}

// Close ends the repository's long-lived processes.
func (r *Repo) Close() {
	opened.CompareAndDelete(r.Root, r)
	for _, b := range r.batches() {
		b.close()
	}
}

// StateDir is where ralph-fanout keeps what belongs to the repository.
func (r *Repo) StateDir() string { return filepath.Join(r.CommonDir, "ralph-fanout") }

// version is the installed git's, as 238 for 2.38.
var version struct {
	sync.Once
	number int
	err    error
}

// checkVersion returns git's version, and fails unless we can work with it.
func checkVersion() (int, error) {
	version.Do(func() {
		out, err := command{dir: string(os.PathSeparator), unpinned: true}.run(context.Background(), "version")
		if err != nil {
			version.err = fmt.Errorf("cannot run git; install git 2.38 or newer: %w", err)
			return
		}
		var major, minor int
		_, err = fmt.Sscanf(out, "git version %d.%d", &major, &minor)
		if version.number = 100*major + minor; err != nil || version.number < 238 {
			version.err = fmt.Errorf("%s is too old; install git 2.38 or newer", out)
		}
	})
	return version.number, version.err
}

// Config returns a setting of the user's, or "" when it is unset. With kind
// "bool" or "path", git normalises the value.
func (r *Repo) Config(ctx context.Context, kind, key string) (string, error) {
	args := []string{"config", "--get", key}
	if kind != "" {
		args = []string{"config", "--type=" + kind, "--get", key}
	}
	out, err := command{dir: r.Root, unpinned: true}.run(ctx, args...)
	if exitCode(err) == 1 {
		return "", nil
	}
	return out, err
}

// CheckIdentity fails unless git knows, without guessing, whom to name in commits.
func (r *Repo) CheckIdentity(ctx context.Context) error {
	if _, _, err := r.identities(ctx); err != nil {
		return errors.New("git has no identity to commit with; run `git config user.name \"Your Name\"` and `git config user.email you@example.com`")
	}
	return nil
}

// identities returns the author and committer as "Name <email>".
func (r *Repo) identities(ctx context.Context) (author, committer string, err error) {
	id := r.identity
	id.Lock()
	defer id.Unlock()
	for name, to := range map[string]*string{"GIT_AUTHOR_IDENT": &id.author, "GIT_COMMITTER_IDENT": &id.committer} {
		if *to != "" {
			continue
		}
		// Only $EMAIL is both deliberate and refused by useConfigOnly.
		out, err := r.run(ctx, "-c", fmt.Sprintf("user.useConfigOnly=%t", os.Getenv("EMAIL") == ""), "var", name)
		if err != nil {
			return "", "", err
		}
		*to = out[:strings.LastIndexByte(out, '>')+1]
	}
	return id.author, id.committer, nil
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	return command{dir: r.Root}.run(ctx, args...)
}
