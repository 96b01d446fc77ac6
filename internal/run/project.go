package run

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

func (s *Session) readCheckout(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(s.repo.Root, name))
}

// openProject opens the source of a run that begins, and finds its project: the
// nearest at or above the current folder, or else above its PRD or task.
func (s *Session) openProject() error {
	s.spec.Project = gate.FindProject(s.readCheckout, s.repo.Prefix)
	err := s.openSource()
	if s.spec.Project == "" && filepath.IsLocal(s.spec.Path) {
		s.spec.Project = gate.FindProject(s.readCheckout, path.Dir(s.spec.Path))
	}
	return err
}

// projectCommands are what an agent needs for a project in a subfolder. The worker adds the root's.
func (s *Session) projectCommands() []string {
	if s.spec.Project == "" {
		return nil
	}
	return agent.ProjectCommands(func(name string) ([]byte, error) { return s.readCheckout(path.Join(s.spec.Project, name)) })
}

var globCharacter = regexp.MustCompile(`[\\*?[\]{}]`)

// vendored returns globs for the untracked dependencies that Composer and Bundler keep beside their manifests.
func (s *Session) vendored() (globs []string) {
	if s.Settings.Setup != "" {
		return nil
	}
	for dir := path.Clean(s.spec.Project); ; dir = path.Dir(dir) {
		for manifest, folders := range map[string][]string{"composer.json": {"vendor"}, "Gemfile": {".bundle", "vendor/bundle"}} {
			if _, err := s.readCheckout(path.Join(dir, manifest)); err != nil {
				continue
			}
			for _, folder := range folders {
				globs = append(globs, globCharacter.ReplaceAllString(path.Join(dir, folder), `\$0`))
			}
		}
		if dir == "." {
			return slices.Sorted(slices.Values(globs))
		}
	}
}
