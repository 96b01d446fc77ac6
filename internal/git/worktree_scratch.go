package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A ScratchStore records a worktree's files as trees in a folder of its own, so it
// works where the repository is read-only, and leaves nothing there.
type ScratchStore struct {
	// Worktree is the root, and GitDir what FindGitDir said of it.
	Worktree, GitDir string
	// Dir keeps the new objects. Stores that share it see each other's trees.
	Dir string
}

// FindGitDir returns the git directory of the worktree at root.
func FindGitDir(ctx context.Context, root string) (string, error) {
	return command{dir: root}.run(ctx, "rev-parse", "--absolute-git-dir")
}

func (s ScratchStore) command(index, stdin string) command {
	// Nothing here has to survive a power cut.
	return command{dir: s.Worktree, options: slices.Concat(worktreeOptions, options("core.fsync=none")), stdin: stdin, env: []string{
		"GIT_DIR=" + s.GitDir, "GIT_WORK_TREE=" + s.Worktree, "GIT_INDEX_FILE=" + index, "GIT_OBJECT_DIRECTORY=" + filepath.Join(s.Dir, "objects"),
	}}
}

func (s ScratchStore) run(ctx context.Context, args ...string) (string, error) {
	return s.command(filepath.Join(s.Dir, "no-index"), "").run(ctx, args...)
}

// Prepare makes the repository's objects readable through the store. Call it first.
func (s ScratchStore) Prepare(ctx context.Context) error {
	objects, err := command{dir: s.Worktree, env: []string{"GIT_DIR=" + s.GitDir}}.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	info := filepath.Join(s.Dir, "objects", "info")
	return errors.Join(os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "alternates"), []byte(objects+"\n"), 0o600))
}

// withIndex lends use the path of an index that does not exist yet.
func (s ScratchStore) withIndex(use func(index string) error) error {
	dir, err := os.MkdirTemp(s.Dir, "index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(filepath.Join(dir, "index"))
}

// Tree returns the tree that Worktree.Stage would, given the modified and
// untracked paths that take accepts. A repository inside counts as plain files.
func (s ScratchStore) Tree(ctx context.Context, base string, take func(path string, untracked bool) bool) (tree string, err error) {
	err = s.withIndex(func(index string) error {
		if err := s.seed(ctx, index, base); err != nil {
			return err
		}
		modified, err := s.command(index, "").run(ctx, "diff-files", "-z", "--name-only", "--no-renames", "--ignore-submodules=all")
		if err != nil {
			return err
		}
		untracked, err := s.untracked(ctx, index, base, take)
		if err != nil {
			return err
		}
		paths := append(slices.DeleteFunc(fields(modified), func(name string) bool { return !take(name, false) }), untracked...)
		if len(paths) > 0 {
			if err := updateIndex(ctx, s.command(index, ""), paths); err != nil {
				return err
			}
		}
		tree, err = s.command(index, "").run(ctx, "write-tree")
		return err
	})
	return tree, err
}

// seed starts from our own index, whose file times save reading every file.
func (s ScratchStore) seed(ctx context.Context, index, base string) error {
	err := copyIndex(filepath.Join(s.GitDir, ownIndex), index)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = s.command(index, "").run(ctx, "read-tree", base)
	}
	return err
}

// untracked lists the untracked files to take. Git looks into another repository
// only if the index has a path there, so each gets a made-up one; those are
// listed too, and staging removes them again.
func (s ScratchStore) untracked(ctx context.Context, index, anyID string, take func(string, bool) bool) ([]string, error) {
	var madeUp []string
	for {
		out, err := s.command(index, "").run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		var files, entries []string
		for _, name := range fields(out) {
			switch inside := name + ownIndex; {
			case !take(name, true):
			case !strings.HasSuffix(name, "/"):
				files = append(files, name)
			case !slices.Contains(madeUp, inside):
				madeUp, entries = append(madeUp, inside), append(entries, "100644 "+anyID+"\t"+inside)
			}
		}
		if len(entries) == 0 {
			return append(madeUp, files...), nil
		}
		if _, err := s.command(index, terminated(entries)).run(ctx, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
			return nil, err
		}
	}
}

// Changes compares two trees or commits, and gives each change's status and paths.
func (s ScratchStore) Changes(ctx context.Context, from, to string) ([]Change, error) {
	out, err := s.run(ctx, "diff-tree", "-r", "-z", "-M", "-l1000", "--name-status", "--end-of-options", from, to, "--")
	var changes []Change
	for rest := fields(out); len(rest) >= 2; rest = rest[2:] {
		c := Change{Status: rest[0][0], OldPath: rest[1]}
		if c.Status == 'R' && len(rest) > 2 {
			rest = rest[1:]
		}
		c.Path = rest[1]
		changes = append(changes, c)
	}
	return changes, err
}

// Paths lists the files of tree.
func (s ScratchStore) Paths(ctx context.Context, tree string) ([]string, error) {
	out, err := s.run(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
	return fields(out), err
}

// Has reports whether tree holds a file or folder at path.
func (s ScratchStore) Has(ctx context.Context, tree, path string) bool {
	_, err := s.run(ctx, "cat-file", "-e", "--end-of-options", tree+":"+path)
	return err == nil
}

// Read returns a file of tree, or fs.ErrNotExist.
func (s ScratchStore) Read(ctx context.Context, tree, path string) ([]byte, error) {
	name := tree + ":" + path
	out, err := s.command(filepath.Join(s.Dir, "no-index"), name+"\x00").run(ctx, "cat-file", "--batch", "-z")
	if err == nil && out == name+" missing" {
		return nil, fs.ErrNotExist
	}
	_, content, _ := strings.Cut(out, "\n")
	return []byte(content), err
}

// Export writes paths, as tree has them, below dir and over whatever is there.
func (s ScratchStore) Export(ctx context.Context, tree string, paths []string, dir string) error {
	if len(paths) == 0 {
		return nil
	}
	return s.withIndex(func(index string) error {
		if _, err := s.command(index, "").run(ctx, "read-tree", "--end-of-options", tree); err != nil {
			return err
		}
		args := []string{"checkout-index", "--force", "-z", "--stdin"}
		if dir != s.Worktree { // git follows the links in a prefix
			args = append(args, "--prefix="+dir+"/")
		}
		_, err := s.command(index, terminated(paths)).run(ctx, args...)
		return err
	})
}

// ReadEdits returns the tree of a worktree in which a person works, and leaves its
// files, index and HEAD alone. It takes the untracked files that take accepts
// and that person does not ignore. The paths in drop stay as base has them.
func (w *Worktree) ReadEdits(ctx context.Context, base string, drop []string, take func(path string) bool) (string, error) {
	dir, err := os.MkdirTemp(w.gitDir, "edits-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := copyIndex(filepath.Join(w.gitDir, "index"), index); err != nil {
		return "", err
	}
	c := command{dir: w.Dir, options: slices.Concat(lfsOptions, options("core.splitIndex=false", streamBigFiles)), env: []string{"GIT_INDEX_FILE=" + index}}
	if _, err := c.run(ctx, "add", "--update"); err != nil {
		return "", err
	}
	others, err := c.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	// A name that ends in a slash is another repository.
	if paths := slices.DeleteFunc(fields(others), func(name string) bool { return strings.HasSuffix(name, "/") || !take(name) }); len(paths) > 0 {
		add := c
		add.stdin = terminated(paths)
		if _, err := add.run(ctx, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if drop = slices.DeleteFunc(slices.Clone(drop), func(name string) bool { return !filepath.IsLocal(name) }); len(drop) > 0 {
		if _, err := c.run(ctx, append([]string{"reset", "--quiet", base, "--"}, drop...)...); err != nil {
			return "", err
		}
	}
	return c.run(ctx, "write-tree")
}

// ForkPoint returns the newest commit that HEAD shares with tip, or "".
func (w *Worktree) ForkPoint(ctx context.Context, tip string) (string, error) {
	out, err := command{dir: w.Dir}.run(ctx, "merge-base", "HEAD", tip)
	if exitCode(err) == 1 {
		return "", nil
	}
	return out, err
}
