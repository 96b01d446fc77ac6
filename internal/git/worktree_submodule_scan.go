package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

// A SubmoduleScan is what was done to a worktree's submodules.
type SubmoduleScan struct {
	// Moved are to be staged: added, removed, or at another commit that others can get.
	Moved []string
	// Named are all the folders that are submodules.
	Named []string
	// Edited hold changes that no commit of this repository can. Patch has them, from the worktree's root.
	Edited []string
	Patch  string
}

// ScanSubmodules looks into every submodule. One that has become plain files
// leaves our index, so call it before Scan.
func (w *Worktree) ScanSubmodules(ctx context.Context) (SubmoduleScan, error) {
	var scan SubmoduleScan
	if !w.HasSubmodules() {
		return scan, nil
	}
	children, err := w.top().children(ctx)
	if err != nil {
		return scan, err
	}
	for _, m := range children {
		switch {
		case m.commit != "" && !m.inPlace():
			_, err = w.command("").run(ctx, "update-index", "--force-remove", "--", m.path)
		case m.name == "" && m.populated():
			if _, err = w.command("").run(ctx, "update-index", "--force-remove", "--", m.path); err == nil {
				err = RemoveAll(filepath.Join(m.dir, ".git"))
			}
		case m.populated() && (m.commit != "" || disk.Exists(m.dir, ".git")):
			scan.Named = append(scan.Named, m.path)
			err = m.scan(ctx, &scan)
		}
		if err != nil {
			return scan, err
		}
	}
	return scan, nil
}

func (m *module) populated() bool {
	entries, _ := os.ReadDir(m.dir)
	return len(entries) > 0 && m.inPlace()
}

func (m *module) scan(ctx context.Context, scan *SubmoduleScan) error {
	linked := false
	if disk.Exists(m.dir, ".git") {
		// The agent may have cloned it itself.
		if dir, err := FindGitDir(ctx, m.dir); err == nil && dir != m.w.gitDir {
			m.gitDir, linked = dir, true
		}
	}
	head, err := m.run(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		// With no repository to compare with, every file is new.
		return m.strand(ctx, scan, "")
	}
	base := m.commit
	if head != m.commit {
		// The newest commit that somebody else has too.
		args := []string{"rev-list", "--boundary", "--ignore-missing", head, "--not", "--remotes", "--tags"}
		if m.commit != "" {
			args = append(args, m.commit)
		}
		own, err := m.run(ctx, args...)
		_, boundary, _ := strings.Cut(own, "\n-")
		switch {
		case err != nil:
			return err
		case own != "":
			base, _, _ = strings.Cut(boundary, "\n")
		case m.parent.parent == nil && linked:
			base, scan.Moved = head, append(scan.Moved, m.path)
		}
	}
	status, err := m.run(ctx, "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil || status != "" || head != base || m.hidesEdits(ctx) {
		if err := m.strand(ctx, scan, base); err != nil {
			return err
		}
	}
	children, _ := m.children(ctx) // if its index is garbage, strand has had its say
	for _, c := range children {
		if c.name != "" && c.populated() {
			if err := c.scan(ctx, scan); err != nil {
				return err
			}
		}
	}
	return nil
}

// strand adds to scan how m's files differ from the commit base, or from nothing.
func (m *module) strand(ctx context.Context, scan *SubmoduleScan, base string) error {
	scratch, err := os.MkdirTemp(m.w.gitDir, "edits-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	c := m.command()
	c.env = append(c.env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	first, diff := []string{"read-tree", base}, []string{"diff-index", "--cached", base}
	if base == "" {
		c.env = append(c.env, "GIT_DIR="+filepath.Join(scratch, "git"))
		first, diff = []string{"init", "--quiet", "--template="}, []string{"diff", "--cached", "--no-ext-diff", "--no-textconv", "--no-color"}
	}
	patch := ""
	for _, args := range [][]string{first, {"add", "--all"}, slices.Concat(diff, []string{"--binary", "--src-prefix=a/" + m.path + "/", "--dst-prefix=b/" + m.path + "/"})} {
		if patch, err = c.run(ctx, args...); err != nil {
			return err
		}
	}
	if patch != "" {
		scan.Edited, scan.Patch = append(scan.Edited, m.path), scan.Patch+patch+"\n"
	}
	return nil
}

// KeepInSubmodules has every submodule ignore the untracked files that it holds now.
func (w *Worktree) KeepInSubmodules(ctx context.Context) error {
	if !w.HasSubmodules() {
		return nil
	}
	return w.top().keepInChildren(ctx)
}

func (m *module) keepInChildren(ctx context.Context) error {
	children, err := m.children(ctx)
	if err != nil {
		return err
	}
	for _, c := range children {
		file := filepath.Join(c.gitDir, "info", "exclude")
		patterns, err := os.ReadFile(file)
		if c.name == "" || err != nil || !c.populated() {
			continue
		}
		out, err := c.run(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-from="+file)
		if err != nil {
			return err
		}
		for _, name := range fields(out) {
			patterns = append(patterns, "/"+patternEscaper.Replace(name)+"\n"...)
		}
		if err := os.WriteFile(file, patterns, 0o644); err != nil {
			return err
		}
		if err := c.keepInChildren(ctx); err != nil {
			return err
		}
	}
	return nil
}
