package git

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A module is one of our checkouts: a worktree, or a submodule in it at any
// depth. A submodule has a repository of its own, which borrows the objects of
// the user's and never writes there.
type module struct {
	// path is from the worktree's root, and commit what the parent's index holds ("" for a new one).
	name, path, commit, url string
	dir, gitDir             string
	// theirs is the same folder in the user's checkout, and theirGitDir its repository, if they have it.
	theirs, theirGitDir string
	parent              *module
	w                   *Worktree
}

// A SubmoduleError is a submodule that cannot be brought to its commit.
type SubmoduleError struct {
	Path string
	error
}

// HasSubmodules reports, without starting a process, whether there may be any.
func (w *Worktree) HasSubmodules() bool {
	return disk.Exists(w.Dir, ".gitmodules") || disk.Exists(w.gitDir, "modules")
}

func (w *Worktree) top() *module {
	return &module{dir: w.Dir, gitDir: w.gitDir, theirs: w.repo.Root, w: w}
}

func (m *module) command() command {
	if m.parent == nil {
		return m.w.command("")
	}
	return command{dir: m.dir, options: worktreeOptions, hold: m.w.hold, env: []string{"GIT_DIR=" + m.gitDir, "GIT_WORK_TREE=" + m.dir, "GIT_LFS_SKIP_SMUDGE=0"}}
}

func (m *module) run(ctx context.Context, args ...string) (string, error) {
	return m.command().run(ctx, args...)
}

// settings parses the output of `git config -z --list`.
func settings(out string) map[string]string {
	values := map[string]string{}
	for _, record := range fields(out) {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	return values
}

// children lists the submodules that m's index holds or its .gitmodules names.
// Those that .gitmodules lacks have no name.
func (m *module) children(ctx context.Context) ([]*module, error) {
	if m.parent != nil && !disk.Exists(m.dir, ".gitmodules") {
		return nil, nil
	}
	index, err := m.run(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var children []*module
	at := func(name string) *module {
		full := path.Join(m.path, name)
		if i := slices.IndexFunc(children, func(c *module) bool { return c.path == full }); i >= 0 {
			return children[i]
		}
		c := &module{path: full, dir: filepath.Join(m.dir, name), theirs: filepath.Join(m.theirs, name), parent: m, w: m.w}
		children = append(children, c)
		return c
	}
	for _, record := range fields(index) {
		if rest, ok := strings.CutPrefix(record, "160000 "); ok {
			about, name, _ := strings.Cut(rest, "\t")
			at(name).commit = strings.Fields(about)[0]
		}
	}
	out, _ := m.run(ctx, "config", "-z", "--list", "--file", ".gitmodules") // if absent or garbled, it names none
	declared := settings(out)
	for key, name := range declared {
		section, ok := strings.CutSuffix(key, ".path")
		if id := strings.TrimPrefix(section, "submodule."); ok && filepath.IsLocal(name) && filepath.IsLocal(id) && id != "." {
			c := at(name)
			c.name, c.gitDir = id, filepath.Join(m.gitDir, "modules", url.PathEscape(id))
			if declared[section+".update"] != "none" {
				c.url = declared[section+".url"]
			}
		}
	}
	slices.SortFunc(children, func(a, b *module) int { return strings.Compare(a.path, b.path) })
	return children, ctx.Err()
}

// SyncSubmodules makes every submodule hold exactly the commit that our index
// names, and what set-up made. It uses the network only for a commit that the user lacks.
func (w *Worktree) SyncSubmodules(ctx context.Context) error {
	if !w.HasSubmodules() {
		return nil
	}
	return w.top().syncChildren(ctx)
}

func (m *module) syncChildren(ctx context.Context) error {
	children, err := m.children(ctx)
	if err != nil {
		return err
	}
	for _, c := range children {
		if c.commit == "" || c.name == "" {
			continue
		}
		if c.reset(ctx) != nil {
			wanted, err := c.create(ctx)
			if err != nil {
				return cmp.Or(ctx.Err(), error(&SubmoduleError{c.path, fmt.Errorf("cannot check out %.10s in the submodule %s: %w; "+
					"check it out yourself, or leave it out with `git config submodule.%s.active false`", c.commit, text.Name(c.path), err, text.Name(c.name))}))
			}
			if !wanted {
				continue
			}
		}
		if err := c.syncChildren(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reset is the quick way to the commit, for a submodule that is intact and has it.
func (m *module) reset(ctx context.Context) error {
	link, _ := os.ReadFile(filepath.Join(m.dir, ".git"))
	if string(link) != m.link() || !m.inPlace() {
		return ErrBroken
	}
	for _, name := range []string{"rebase-merge", "rebase-apply", "sequencer", "BISECT_START", "info/sparse-checkout"} {
		if disk.Exists(m.gitDir, name) {
			return ErrBroken
		}
	}
	if m.hidesEdits(ctx) {
		return ErrBroken
	}
	if _, err := m.run(ctx, "checkout", "--quiet", "--force", "--detach", m.commit); err != nil {
		return err
	}
	// What set-up made stays; see KeepInSubmodules.
	args := []string{"clean", "-ffdxq"}
	patterns, _ := os.ReadFile(filepath.Join(m.gitDir, "info", "exclude")) // create has written it
	for pattern := range strings.Lines(string(patterns)) {
		if pattern[0] == '/' {
			args = append(args, "--exclude="+strings.TrimSuffix(pattern, "\n"))
		}
	}
	_, err := m.run(ctx, args...)
	return err
}

// hidesEdits reports whether m's index is broken or has a flag such as assume-unchanged.
func (m *module) hidesEdits(ctx context.Context) bool {
	tags, err := m.run(ctx, "ls-files", "-z", "-v")
	return err != nil || slices.ContainsFunc(fields(tags), func(s string) bool { return s[0] != 'H' })
}

func (m *module) link() string { return "gitdir: " + m.gitDir + "\n" }

// inPlace reports whether the folder is there, with no symbolic link on the way to it.
func (m *module) inPlace() bool {
	resolved, err := filepath.EvalSymlinks(m.dir)
	info, statErr := os.Stat(m.dir)
	return err == nil && statErr == nil && resolved == m.dir && info.IsDir()
}
