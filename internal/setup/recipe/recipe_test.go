package recipe

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

func TestRecipes(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, r := range All {
		paths, _ := filepath.Glob("../../../testdata/recipes/" + r.Name + "*.txtar")
		if len(paths) == 0 {
			t.Errorf("%s has no fixture", r.Name)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { tryRecipe(t, path) })
		}
	}
}

func tryRecipe(t *testing.T, path string) {
	fixture, err := txtar.ParseFile(path)
	must(t, err)
	root := t.TempDir()
	lay(t, fixture, "repo/", root)
	name, language, _ := strings.Cut(strings.TrimSpace(string(fixture.Comment)), " ")
	result, err := Write(Options{Root: root, Name: name, Language: language})
	must(t, err)
	must(t, shell(root, "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start"))

	file, err := config.FromFile(root)
	must(t, err)
	if len(file.Values) > 0 {
		t.Errorf("%v would reach `run` and `loop`", file.Values)
	}
	set, err := config.Resolve(file.For("migrate"))
	must(t, err)
	must(t, filename.CheckGlobs(set.Allow))
	for _, step := range []string{set.Before, set.After} {
		if task, _ := os.ReadFile(step); step != "" && len(detect.FromMarkdown(string(task))) == 0 {
			t.Errorf("%s has no gates; wrote %v", step, result.Wrote)
		}
	}
	plan, err := planner.Glob(t.Context(), planner.GlobOptions{Repo: root, Patterns: set.Patterns, Exclude: set.Exclude, Grep: set.Grep})
	must(t, err)

	holds := func(template string, u planner.Unit) bool {
		command, err := placeholder.Command(template, placeholder.Values{ID: u.ID, Files: u.Files})
		must(t, err)
		return shell(root, command) == nil
	}
	verdicts := func() (list string) {
		for _, u := range plan.Units {
			if list += u.ID; holds(set.DoneWhen, u) {
				list += " done"
			}
			list += "\n"
		}
		return list
	}
	want := string(fixture.Files[slices.IndexFunc(fixture.Files, func(f txtar.File) bool { return f.Name == "units" })].Data)
	for _, stage := range []string{"repo/", "half/"} {
		lay(t, fixture, stage, root)
		if got := verdicts(); got != want {
			t.Errorf("with %s:\n%swant:\n%s", stage, got, want)
		}
	}
	lay(t, fixture, "after/", root)
	if got := verdicts(); strings.Count(got, " done\n") != len(plan.Units) {
		t.Errorf("after the work:\n%s", got)
	}
}

// lay writes the fixture's files below prefix into root. An empty one is a deletion.
func lay(t *testing.T, fixture *txtar.Archive, prefix, root string) {
	t.Helper()
	for _, f := range fixture.Files {
		name, ok := strings.CutPrefix(f.Name, prefix)
		switch path := filepath.Join(root, name); {
		case ok && len(f.Data) == 0:
			must(t, os.Remove(path))
		case ok:
			must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			must(t, os.WriteFile(path, f.Data, 0o644))
		}
	}
}

func shell(dir, command string) error {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = dir
	return cmd.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
