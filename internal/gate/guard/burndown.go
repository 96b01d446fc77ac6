package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	// Ruff and Biome skip what git ignores, even if it is tracked.
	linterFile = regexp.MustCompile(`^(eslint\.config\.[cm]?[jt]s|\.eslintrc(\..+)?|\.eslintignore|eslint-suppressions\.json|\.oxlintrc\.json|biome\.jsonc?|` +
		`\.?ruff\.toml|\.flake8|\.?pylintrc|ty\.toml|\.golangci\.(ya?ml|toml|json)|staticcheck\.conf|\.?clippy\.toml|\.(git)?ignore)$`)
	linterSection = regexp.MustCompile(`^\[(flake8|pycodestyle|isort|pylint.*)\]`)
)

func (in inspection) editedLinterConfig(ctx context.Context) (string, error) {
	if !in.Burndown {
		return "", nil
	}
	return in.editedSettings(ctx, "linter's", linterFile, linterSettingsIn)
}

// linterSettingsIn is settingsIn for linters.
func linterSettingsIn(name string) func(content string) any {
	switch name {
	case "package.json":
		return func(content string) any {
			var keys struct{ ESLintConfig, ESLintIgnore any }
			_ = json.Unmarshal([]byte(content), &keys)
			return keys
		}
	case "pyproject.toml", "Cargo.toml":
		return func(content string) any {
			var tables struct {
				Tool      struct{ Ruff, Pylint, Flake8, Basedpyright, Ty any }
				Lints     any
				Workspace struct{ Lints any }
			}
			_ = toml.Unmarshal([]byte(content), &tables)
			return tables
		}
	case "setup.cfg", "tox.ini":
		return func(content string) any { return iniSettings(content, linterSection) }
	}
	return nil
}

// removedCode finds the files whose findings would be gone only because the tool no longer reads them.
func (in inspection) removedCode() string {
	if !in.Burndown {
		return ""
	}
	renamed := filename.Renames(in.changes)
	var paths []string
	for _, c := range in.changes {
		if c.Status != 'D' && c.Status != 'R' || in.lifted(c) || !in.owns(c) && !filename.IsSource(c.OldPath) {
			continue
		}
		from, to := path.Ext(c.OldPath), path.Ext(renamed[c.OldPath])
		if renamed[c.OldPath] == "" || from != to && (!filename.IsSource(to) || strings.Contains(from, "ts") && strings.Contains(to, "js")) {
			paths = append(paths, c.OldPath)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("removed %s from the code that is checked: restore it and fix its findings instead", text.List(paths))
}
