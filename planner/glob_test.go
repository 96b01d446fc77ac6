package planner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
)

// project has awkward names, a link, a submodule and untracked files.
func project(t *testing.T) *gittest.Repo {
	repo := gittest.New(t, map[string]string{
		"README.md":             "old\n",
		"!bang.md":              "x",
		"app/[id]/page.tsx":     "x",
		"app/[id]/sub/view.tsx": "x",
		"app/i/page.tsx":        "x",
		"app/n/page.tsx":        "x",
		"src/B.go":              "package b\r\nimport \"old\"\r\n",
		"src/a.go":              "package a\nimport \"old\"\n",
		"src/a_test.go":         "// import \"old\" too\n",
		"src/deep/c.go":         "x",
		"src/z.go":              "x",
		"odd/café, $(x).txt":    "x",
		"plus/a":                "x",
		"plus/a!":               "x",
		"plus/a+1":              "x",
	})
	if err := os.Symlink("../src/a.go", filepath.Join(repo.Dir, "odd/link.go")); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(repo.Dir, "module"), 0o755); err != nil {
		t.Fatal(err)
	}
	repo.Git("add", "odd")
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+repo.Head()+",module")
	repo.Git("commit", "-m", "Add a link and a submodule")
	repo.Write(map[string]string{"src/new.rs": "x", "app/[n]/page.tsx": "x"})
	return repo
}

func ids(plan Plan) []string {
	var all []string
	for _, unit := range plan.Units {
		all = append(all, unit.ID)
	}
	return all
}

func patterns(all ...string) GlobOptions { return GlobOptions{Patterns: all} }

func TestGlobSelects(t *testing.T) {
	repo := project(t)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(repo.Dir, link); err != nil {
		t.Fatal(err)
	}
	type o = GlobOptions
	type l = []string
	allGo := l{"src/**/*.go"}
	for name, tt := range map[string]struct {
		options GlobOptions
		want    []string
		warning string
	}{
		"bytewise, once each":  {patterns("src/a*", "./src/*.{go,ts}"), l{"src/B.go", "src/a.go", "src/a_test.go", "src/z.go"}, ""},
		"literal brackets":     {patterns("app/[id]/page.tsx"), l{"app/[id]/page.tsx"}, ""},
		"brackets then a glob": {patterns("app/[id]/*.tsx"), l{"app/[id]/page.tsx"}, ""},
		"a glob then brackets": {patterns("**/[id]/page.tsx"), l{"app/[id]/page.tsx"}, ""},
		"a character class":    {patterns("app/[a-m]/*"), l{"app/i/page.tsx"}, ""},
		"in a bracket folder":  {o{Dir: "app/[id]", Patterns: l{"*.tsx"}}, l{"app/[id]/page.tsx"}, ""},
		"up a folder":          {o{Dir: "src/deep", Patterns: l{"../z.*", "*"}}, l{"src/deep/c.go", "src/z.go"}, ""},
		"out and back in":      {patterns("../" + filepath.Base(repo.Dir) + "/src/z.go"), l{"src/z.go"}, ""},
		"absolute":             {patterns(repo.Dir+"/src/z.*", link+"/src/a.*"), l{"src/a.go", "src/z.go"}, ""},
		"negated":              {patterns("src/*", "!**/a*"), l{"src/B.go", "src/z.go"}, ""},
		"a name with a bang":   {patterns("!bang.md"), l{"!bang.md"}, ""},
		"exclude a folder":     {o{Dir: "src", Patterns: l{"**"}, Exclude: l{"deep/", "a*"}}, l{"src/B.go", "src/z.go"}, ""},
		"exclude folders":      {o{Patterns: l{"app/**"}, Exclude: l{"**/sub", "app/?"}}, l{"app/[id]/page.tsx"}, ""},
		"grep by line":         {o{Patterns: allGo, Grep: `^import "old"$`}, l{"src/B.go", "src/a.go"}, ""},
		"a list":               {o{Files: l{"./src/z.go\r", "", `"odd/caf\303\251, $(x).txt"`}}, l{"odd/café, $(x).txt", "src/z.go"}, ""},
		"folders":              {o{Patterns: l{"src/**", "*.md"}, GroupBy: "dir"}, l{"./", "src/", "src/deep/"}, ""},
		"batches":              {o{Patterns: allGo, Batch: 2}, l{"src/B.go+1", "src/a_test.go+1", "src/z.go"}, ""},
		"batches in folders":   {o{Patterns: allGo, GroupBy: "dir", Batch: 3}, l{"src/B.go+2", "src/z.go", "src/deep/"}, ""},
		"named like a batch":   {o{Patterns: l{"plus/*"}, Batch: 2}, l{"plus/a+1", "plus/a+1+0"}, ""},
		"limit counts units":   {o{Patterns: allGo, Batch: 2, Limit: 1}, l{"src/B.go+1"}, ""},
		"one pattern misses":   {patterns("src/z.go", "*.py"), l{"src/z.go"}, "no file matches '*.py'"},
		"a misspelt exclusion": {o{Patterns: l{"src/a*"}, Exclude: l{"**/*_tset.go"}}, l{"src/a.go", "src/a_test.go"}, "spelling"},
		"a precaution":         {o{Patterns: l{"src/a*"}, Exclude: l{"**/vendor"}, Precautions: true}, l{"src/a.go", "src/a_test.go"}, ""},
		"an idle precaution":   {o{Patterns: l{"src/a*"}, Exclude: l{"*_test.go"}, Precautions: true}, l{"src/a.go", "src/a_test.go"}, "**/"},
		"an idle exclusion":    {o{Patterns: l{"src/a*"}, Exclude: l{"*_test.go"}}, l{"src/a.go", "src/a_test.go"}, "**/"},
		"links and submodules": {patterns("{odd/*,mod*}"), l{"odd/café, $(x).txt"}, "left out module, odd/link.go"},
	} {
		t.Run(name, func(t *testing.T) {
			tt.options.Repo, tt.options.Base = repo.Dir, repo.Head()
			plan, err := Glob(t.Context(), tt.options)
			if err != nil || !slices.Equal(ids(plan), tt.want) {
				t.Errorf("got %q, %v; want %q", ids(plan), err, tt.want)
			}
			if got := strings.Join(plan.Warnings, "\n"); !strings.Contains(got, tt.warning) || tt.warning == "" && got != "" {
				t.Errorf("warnings %q; want %q", got, tt.warning)
			}
		})
	}
}

func TestGlobRefuses(t *testing.T) {
	repo := project(t)
	all := []string{"**"}
	for _, tt := range []struct {
		options GlobOptions
		want    string
	}{
		{patterns(), "give a pattern"},
		{patterns("!src/**"), "give a pattern"},
		{patterns(""), "empty"},
		{patterns("**/*.py"), "no file matches '**/*.py'; patterns match committed files"},
		{patterns("*.go"), "did you mean '**/*.go'"},
		{patterns("src/zz.go"), "did you mean src/z.go?"},
		{patterns("src/"), "give the pattern 'src/**'"},
		{patterns("."), "give the pattern '**'"},
		{patterns("app/*"), "give the pattern 'app/*/**'"},
		{patterns("**/*.rs"), "src/new.rs exists, but is not tracked"},
		{patterns("app/[n]/page.tsx"), "app/[n]/page.tsx exists, but is not tracked"},
		{patterns("odd/link.go"), "symbolic links"},
		{patterns("module/**"), "inside the submodule"},
		{patterns("src/[a"), "not a valid glob"},
		{patterns("src/*", "../*.go"), "outside the repository"},
		{patterns(t.TempDir() + "/*.go"), "outside the repository"},
		{GlobOptions{Dir: "app", Patterns: []string{"src/*.go"}}, "at the repository root"},
		{GlobOptions{Files: []string{"src/*.go"}}, "no file matches"},
		{GlobOptions{Files: []string{""}}, "--files-from is empty"},
		{GlobOptions{Patterns: all, Exclude: []string{"{a"}}, "not a valid glob"},
		{GlobOptions{Patterns: all, Exclude: all}, "no file is left"},
		{GlobOptions{Patterns: all, Grep: "f("}, "--grep 'f(': error parsing regexp"},
		{GlobOptions{Patterns: all, Grep: "nowhere"}, "no file matches --grep nowhere"},
		{GlobOptions{Patterns: all, GroupBy: "pkg"}, "--group-by dir"},
		{GlobOptions{Patterns: all, Batch: -1}, "--batch"},
		{GlobOptions{Patterns: all, Limit: -1}, "--limit"},
	} {
		tt.options.Repo = repo.Dir
		if _, err := Glob(t.Context(), tt.options); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%+v: error %v; want %q", tt.options, err, tt.want)
		}
	}
}

func TestGlobReadsTheBaseAndWarnsOfEdits(t *testing.T) {
	repo := gittest.New(t, map[string]string{"a.go": "old", "b.go": "older", "c.go": "new"})
	base := repo.Head()
	repo.Commit(map[string]string{"b.go": "", "d.go": "older"})
	repo.Write(map[string]string{"a.go": "new", "c.go": "old"})
	got, err := Glob(t.Context(), GlobOptions{Repo: repo.Dir, Base: base, Patterns: []string{"*.go"}, Grep: "old", Batch: 5})
	want := []Unit{{ID: "a.go+1", Files: []string{"a.go", "b.go"}, Size: 8}}
	if err != nil || !reflect.DeepEqual(got.Units, want) {
		t.Errorf("got %+v, %v; want %+v", got.Units, err, want)
	}
	if len(got.Warnings) != 1 || !strings.HasPrefix(got.Warnings[0], "uncommitted changes in a.go: ") {
		t.Errorf("warnings %q; want one about a.go alone", got.Warnings)
	}
}

// Matching each of these paths against each file would take hours.
func TestGlobAtTheLargestSize(t *testing.T) {
	repo := gittest.New(t, map[string]string{"seed": "x"})
	blob := repo.Git("rev-parse", "HEAD:seed")
	repo.Git("repack", "-adq") // git would open a loose blob once per path
	var listing strings.Builder
	paths := make([]string, maxUnits+1)
	for i := range paths {
		paths[i] = fmt.Sprintf("[%d].go", i)
		fmt.Fprintf(&listing, "100644 blob %s\t%s\n", blob, paths[i])
	}
	mktree := exec.Command("git", "mktree")
	mktree.Dir, mktree.Stdin, mktree.Env = repo.Dir, strings.NewReader(listing.String()), []string{"HOME=" + t.TempDir()}
	tree, err := mktree.Output()
	if err != nil {
		t.Fatal(err)
	}
	o := GlobOptions{Repo: repo.Dir, Base: repo.Git("commit-tree", "-m", "Many", strings.TrimSpace(string(tree))), Patterns: paths}
	if _, err := Glob(t.Context(), o); err == nil || !strings.Contains(err.Error(), "100001 units") {
		t.Errorf("error %v; want one about the number of units", err)
	}
	o.Limit = maxUnits
	if plan, err := Glob(t.Context(), o); err != nil || len(plan.Units) != maxUnits {
		t.Errorf("with a limit: %d units, %v", len(plan.Units), err)
	}
}
