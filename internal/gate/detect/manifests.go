package detect

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"
)

func goGates(content string, _ folder) ([]string, error) {
	// Lax, because the project's Go may be newer than our parser.
	mod, err := modfile.ParseLax("go.mod", []byte(content), nil)
	if err != nil {
		return nil, err
	}
	if mod.Module == nil {
		return nil, errors.New("it has no module line")
	}
	return []string{"go vet ./...", "go test ./..."}, nil
}

func cargoGates(content string, _ folder) ([]string, error) {
	var manifest struct{ Workspace *struct{} }
	if err := decodeTOML(content, &manifest); err != nil {
		return nil, err
	}
	if manifest.Workspace != nil {
		return []string{"cargo test --workspace"}, nil
	}
	return []string{"cargo test"}, nil
}

// As a dependency, or as the table [tool.pytest.ini_options].
var mentionsPytest = regexp.MustCompile(`(?m)^[^#\n]*\bpytest\b`)

func pythonGates(content string, in folder) ([]string, error) {
	var project struct {
		Tool struct {
			Ruff, Pyright, Poetry, UV *struct{}
			Mypy                      *struct{ Files, Packages any }
		}
	}
	if err := decodeTOML(content, &project); err != nil {
		return nil, err
	}
	tool := project.Tool

	var runner string
	switch {
	case in.read.has("uv.lock"):
		runner = "uv run --frozen "
	case tool.UV != nil:
		runner = "uv run --no-sync "
	case tool.Poetry != nil || in.read.has("poetry.lock"):
		runner = "poetry run "
	}

	var commands []string
	switch {
	case tool.Mypy != nil && (tool.Mypy.Files != nil || tool.Mypy.Packages != nil):
		commands = append(commands, runner+"mypy")
	case tool.Mypy != nil || in.read.has("mypy.ini"):
		commands = append(commands, runner+"mypy .")
	case tool.Pyright != nil || in.read.has("pyrightconfig.json"):
		commands = append(commands, runner+"pyright")
	}
	if tool.Ruff != nil || in.read.has("ruff.toml", ".ruff.toml") {
		commands = append(commands, runner+"ruff check .")
	}
	if mentionsPytest.MatchString(content) || in.read.has("pytest.ini", "conftest.py", "tests/conftest.py") {
		if runner == "" {
			// With -m, the worktree's code comes before an installed copy of the checkout's.
			runner = "python3 -m "
		}
		commands = append(commands, runner+"pytest")
	}
	return commands, nil
}

const plainPytest = "python3 -m pytest"

// olderPythonGates reads the files that name a project's tools where pyproject.toml does not.
func olderPythonGates(content string, in folder) ([]string, error) {
	if mentionsPytest.MatchString(content) || in.read.has("conftest.py", "tests/conftest.py") {
		return []string{plainPytest}, nil
	}
	return nil, nil
}

func decodeTOML(content string, into any) error {
	err := toml.Unmarshal([]byte(content), into)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}
