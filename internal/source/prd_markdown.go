package source

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/planner"
)

// documentGlobs are what spec-kit, Kiro, OpenSpec and Ralph keep beside a task list.
var documentGlobs = []string{
	"{spec,requirements,bugfix,proposal}.md", "{plan,design}.md", "{data-model,research,quickstart}.md", "contracts/*", "specs/*.md", "specs/*/spec.md",
}

const maxDocuments = 30

func isMarkdown(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".md" || ext == ".markdown"
}

func whySequential(path string) string {
	if isMarkdown(path) {
		return "The list does not say what is parallel, so its tasks run one at a time, in the file's order.\n" +
			"To run them in parallel, mark them [P], or pass --independent."
	}
	return "No story declares its dependencies, so they run one at a time, in priority order.\n" +
		"To run them in parallel, pass --independent, or have `ralph-fanout prd graph` propose the dependencies."
}

// documents returns the spec and design files beside a Markdown list, from the root.
func (p *prdSource) documents() (paths []string) {
	dir := filepath.Dir(p.spec.Path)
	if !isMarkdown(p.spec.Path) || !filepath.IsLocal(dir) {
		return nil
	}
	for _, glob := range documentGlobs {
		names, _ := doublestar.Glob(os.DirFS(filepath.Join(p.root, dir)), glob, doublestar.WithFilesOnly()) // the globs are valid
		for _, name := range names {
			if path := filepath.Join(dir, name); path != p.spec.Path && len(paths) < maxDocuments {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// markdownSlug goes by the path, since most lists are titled "Implementation Plan" or the like.
func (p *prdSource) markdownSlug() string {
	name := strings.TrimSuffix(filepath.Base(p.spec.Path), filepath.Ext(p.spec.Path))
	if folder := planner.Slug(filepath.Base(filepath.Dir(p.spec.Path))); strings.EqualFold(name, "tasks") && folder != "" {
		return folder
	}
	return planner.Slug(name)
}
