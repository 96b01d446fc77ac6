// Package recipe writes a project's first settings and prompt, blank or for a
// well-known migration. Each recipe is a folder of templates in recipes/.
package recipe

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

//go:embed recipes
var templates embed.FS

// A Recipe is a migration that init can set up.
type Recipe struct {
	Name, Summary string
	// needs refuses a project that the recipe does not fit.
	needs func(*project) error
}

// All lists the recipes.
var All = []Recipe{
	{"react-hooks", "React class components to functions with hooks", needsNode},
	{"js-to-ts", "JavaScript files to TypeScript", needsNode},
	{"jest-to-vitest", "Jest tests to Vitest, then the project's test script", needsNode},
	{"enzyme-to-rtl", "Enzyme tests to React Testing Library", needsNode},
	{"add-tests", "Unit tests for source files that have none (Node, Go or Python)", needsCode},
	{"translate-docs", "A translation beside each Markdown page (takes --language)", needsLanguage},
}

func find(name string) (Recipe, error) {
	if name == "" {
		return Recipe{Name: "plain", needs: func(*project) error { return nil }}, nil
	}
	var names []string
	for _, r := range All {
		names = append(names, r.Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return All[i], nil
	}
	return Recipe{}, fmt.Errorf("unknown recipe %q: use %s%s", name, strings.Join(names, ", "), text.Suggest(name, names))
}

func needsNode(p *project) error {
	if !p.Exists("package.json") {
		return errors.New("is for a project with a package.json at the repository's root; run `ralph-fanout init` for a blank start")
	}
	return nil
}

func needsCode(p *project) error {
	if p.Kind() == "" {
		return errors.New("knows Node, Go and Python projects, and found none at the repository's root; run `ralph-fanout init` for a blank start")
	}
	return nil
}

var languageTag = regexp.MustCompile(`^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$`)

func needsLanguage(p *project) error {
	if !languageTag.MatchString(p.Language) {
		return errors.New("needs the tag of a language, as in --language ja or --language pt-BR")
	}
	return nil
}

// render returns "" for a file that the recipe lacks, or that the project does not need.
func (r Recipe) render(file string, p *project) (string, error) {
	name := path.Join("recipes", r.Name, file)
	if _, err := fs.Stat(templates, name); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	// The default delimiters would clash with placeholders, globs and awk.
	t, err := template.New(file).Delims("<%", "%>").Funcs(template.FuncMap{"list": tomlList}).ParseFS(templates, name, "recipes/common.toml")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if err := t.Execute(&out, p); err != nil || strings.TrimSpace(out.String()) == "" {
		return "", err
	}
	return strings.TrimSpace(out.String()) + "\n", nil
}
