package setup

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// clutter is what tools and editors leave in a checkout, and no gate needs.
var clutter = []string{".DS_Store", ".claude", ".idea", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".vscode", "__pycache__"}

// trusters are the tools that read a project's settings only at a path that the user has trusted.
var trusters = []struct {
	name, trust string
	files       []string
}{
	{"mise", "mise trust", []string{"mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml"}},
	{"direnv", "direnv allow", []string{".envrc"}},
	{"shadowenv", "shadowenv trust", []string{".shadowenv.d"}},
}

// versionFiles choose a tool's version for every folder below them.
var versionFiles = []string{".tool-versions", "mise.toml", ".mise.toml", ".node-version", ".python-version", ".ruby-version", "rust-toolchain.toml"}

// missingProgram is what a shell or `python -m` says of a program that is not installed.
var missingProgram = regexp.MustCompile(`(?m)([\w.-]+): (?:command )?not found$|: No module named ([\w.-]+)$`)

// A Difference is a way in which a worktree is not like the user's checkout, and how to remove it.
type Difference struct{ What, Cure string }

// Differences finds those that can fail a command in the pool's last used worktree of
// a role. failed is the command and its output, and puts the files that it names first.
func Differences(ctx context.Context, repo *git.Repo, pool *worktree.Pool, role worktree.Role, failed string) []Difference {
	slot, err := pool.Acquire(ctx, role)
	if err != nil {
		return nil // it is only advice
	}
	defer slot.Release()
	return slices.Concat(inactiveEnvironment(repo.Root, failed), lackedFiles(ctx, repo, slot.Dir(), failed), placeDifferences(repo.Root, slot.Dir(), failed))
}

// inactiveEnvironment is about a virtual environment in root that has a program which the command did not find.
func inactiveEnvironment(root, failed string) []Difference {
	entries, _ := os.ReadDir(root) // it is only advice
	for _, match := range missingProgram.FindAllStringSubmatch(failed, -1) {
		program := match[1] + match[2]
		for _, entry := range entries {
			if env := entry.Name(); disk.Exists(root, env+"/pyvenv.cfg") && disk.Exists(root, env+"/bin/"+program) {
				return []Difference{{"it does not have " + text.Name(env) + " active, where " + program + " is",
					"run `. " + placeholder.Quote(text.Name(env)+"/bin/activate") + "` before ralph-fanout"}}
			}
		}
	}
	return nil
}

// lackedFiles is about what the checkout has and the worktree in dir has not.
func lackedFiles(ctx context.Context, repo *git.Repo, dir, failed string) []Difference {
	// What git cannot list is left out of the advice.
	ignored, _ := repo.Ignored(ctx)
	untracked, _ := repo.Untracked(ctx)
	edited, _ := repo.Uncommitted(ctx)

	var named, others []string
	var found []Difference
	for _, name := range ignored {
		switch base := path.Base(name); {
		case slices.Contains(clutter, base) || disk.Exists(dir, name):
		case strings.Contains(failed, base):
			named = append(named, name)
		default:
			others = append(others, name)
		}
	}
	if lacked := slices.Concat(named, others); len(lacked) > 0 {
		found = append(found, Difference{"it lacks ignored files that your checkout has (" + text.List(lacked) + ")",
			"bring them in, as in --copy " + placeholder.Quote(text.Name(strings.TrimSuffix(lacked[0], "/"))) + ", or build them with --setup"})
	}
	// Notes and prompts lie about in most checkouts, so a new file counts only if the failure names it.
	untracked = slices.DeleteFunc(untracked, func(name string) bool {
		_, isIgnored := slices.BinarySearch(ignored, name)
		return isIgnored || !strings.Contains(failed, path.Base(name)) || disk.Exists(dir, name)
	})
	if len(untracked) > 0 {
		found = append(found, Difference{"it lacks files that are not in git (" + text.List(untracked) + ")", "commit them, or bring them in with --copy"})
	}
	if len(edited) > 0 {
		found = append(found, Difference{"it lacks your uncommitted changes (" + text.List(edited) + ")", "commit them"})
	}
	return found
}

// placeDifferences is about where the worktree in dir lies, compared with the checkout in root.
func placeDifferences(root, dir, failed string) []Difference {
	var found []Difference
	if dot := dotFolder(dir); dot != "" && dotFolder(root) == "" && !missingProgram.MatchString(failed) {
		found = append(found, Difference{"its path has a dot folder (" + text.Name(dot) + "), below which some servers, globs and test runners see no files",
			"name a folder without one with --worktree-dir"})
	}
	for _, tool := range trusters {
		if i := slices.IndexFunc(tool.files, func(name string) bool { return disk.Exists(root, name) }); i >= 0 {
			found = append(found, Difference{"its path is not the one at which " + tool.name + " trusts " + tool.files[i],
				"begin the set-up by trusting it, as in --setup '" + tool.trust + "'"})
		}
	}
	for above := filepath.Dir(root); !strings.HasPrefix(dir, strings.TrimSuffix(above, "/")+"/"); above = filepath.Dir(above) {
		if i := slices.IndexFunc(versionFiles, func(name string) bool { return disk.Exists(above, name) }); i >= 0 {
			return append(found, Difference{"it is not below " + text.Name(filepath.Join(above, versionFiles[i])) + ", which chooses your tools' versions",
				"name a folder that is with --worktree-dir"})
		}
	}
	return found
}

func dotFolder(dir string) string {
	for part := range strings.SplitSeq(dir, "/") {
		if strings.HasPrefix(part, ".") {
			return part
		}
	}
	return ""
}
