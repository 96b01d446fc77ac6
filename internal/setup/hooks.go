package setup

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

// hooks are the user's commit hooks, under --hooks.
type hooks struct {
	dir string
	// scripts are those that the hooks in the user's configuration run.
	scripts []string
}

// findHooks looks up the folder of the user's hooks, and the scripts that those in their configuration run.
func (t *Target) findHooks(ctx context.Context) (err error) {
	if !t.Settings.Hooks {
		return nil
	}
	for _, event := range []string{"pre-commit", "commit-msg"} {
		commands, err := t.Repo.HookCommands(ctx, event)
		if err != nil {
			return err
		}
		for _, command := range commands {
			t.hooks.scripts = append(t.hooks.scripts, shell.ScriptFiles(command)...)
		}
	}
	t.hooks.dir, err = t.Repo.HooksDir(ctx)
	return err
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// copies are globs of the hooks that git does not track, such as husky's.
func (h hooks) copies() []string {
	switch {
	case !filepath.IsLocal(h.dir):
		return nil
	case h.dir == ".":
		return []string{"pre-commit", "commit-msg"}
	}
	return []string{globEscaper.Replace(h.dir) + "/**"}
}

// guards are globs of the hooks that a unit could rewrite, less those whose guard is lifted.
func (h hooks) guards(protect []string) []string {
	names := slices.Clone(h.scripts)
	if dir := h.dir; filepath.IsLocal(dir) {
		if path.Base(dir) == "_" {
			dir = path.Dir(dir) // husky's are stubs that call the scripts above them
		}
		names = append(names, path.Join(dir, "pre-commit"), path.Join(dir, "commit-msg"))
	}
	var globs []string
	for _, name := range names {
		if !slices.ContainsFunc(protect, func(glob string) bool {
			glob, lifts := strings.CutPrefix(glob, "!")
			return lifts && doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
		}) {
			globs = append(globs, globEscaper.Replace(name))
		}
	}
	return globs
}
