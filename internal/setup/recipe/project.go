package recipe

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A project is what the templates can ask about the repository.
type project struct {
	// dir is the folder, from root, of the project that a run would find.
	root, dir string
	// Gates are the detected ones, and GatesFrom their files.
	Gates            []string
	GatesFrom, Agent string
	Language, Blank  string
	// The files that the settings must name; "" for one that is not written or is found anyway.
	PromptFile, Before, After string
}

func inspect(o Options) (p *project, err error) {
	p = &project{root: o.Root, Language: o.Language, Blank: prompt.Blank}
	p.Agent, _ = agent.Find()
	p.dir = detect.Project(p.read, o.Dir)
	p.Gates, p.GatesFrom, err = detect.Gates(p.read, p.dir)
	return p, err
}

func (p *project) read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(p.root, name)) }

// Exists reports whether any of the files is there, even as a broken link.
func (p *project) Exists(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(p.root, name))
		return err == nil
	})
}

// Kind is "go", "python", "node" or "". Node comes last, since many a project has a package.json for its tools alone.
func (p *project) Kind() string {
	switch {
	case p.Exists("go.mod"):
		return "go"
	case p.Exists("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"):
		return "python"
	case p.Exists("package.json"):
		return "node"
	}
	return ""
}

// Pattern is an example that fits the project.
func (p *project) Pattern() string {
	if p.dir != "" {
		return p.dir + "/" + (&project{root: filepath.Join(p.root, p.dir)}).Pattern()
	}
	dir := ""
	if p.Exists("src") {
		dir = "src/"
	}
	switch kind := p.Kind(); {
	case kind == "go":
		return "**/*.go"
	case kind == "python":
		return dir + "**/*.py"
	case kind == "node" && p.Exists("tsconfig.json"):
		return dir + "**/*.{ts,tsx}"
	case kind == "node":
		return dir + "**/*.{js,jsx}"
	case p.Exists("Cargo.toml"):
		return "**/*.rs"
	}
	return dir + "**/*"
}

// Uses reports whether the root's package.json depends on a package.
func (p *project) Uses(name string) bool {
	var manifest struct{ Dependencies, DevDependencies map[string]string }
	p.readManifest(&manifest)
	return manifest.Dependencies[name] != "" || manifest.DevDependencies[name] != ""
}

func (p *project) readManifest(into any) {
	content, _ := p.read("package.json")
	_ = json.Unmarshal([]byte(text.Decode(content)), into) // detecting the gates has reported a broken one
}

// Manager is the package manager's name.
func (p *project) Manager() string { return deps.PackageManager(p.read) }

// Exec is a command line for an installed package's program. It never downloads one.
func (p *project) Exec(command string) string {
	return map[string]string{"npm": "npx --no-install ", "pnpm": "pnpm exec ", "yarn": "yarn run ", "bun": "bun run "}[p.Manager()] + command
}

var (
	runsTests   = regexp.MustCompile(`\b(test(:(ci|run|unit))?([ )]|$)|jest\b|pytest\b)`)
	checksTypes = regexp.MustCompile(`\b(tsc|type-?check|types)\b`)
)

// RunsTests reports whether a detected gate does.
func (p *project) RunsTests() bool { return slices.ContainsFunc(p.Gates, runsTests.MatchString) }

// WithTypeCheck returns the detected gates, with tsc if none checks types.
func (p *project) WithTypeCheck() []string {
	if slices.ContainsFunc(p.Gates, checksTypes.MatchString) {
		return p.Gates
	}
	return append([]string{p.Exec("tsc --noEmit")}, p.Gates...)
}

// WithTests returns the detected gates, with command in place of those that run tests.
func (p *project) WithTests(command string) []string {
	return append(slices.DeleteFunc(slices.Clone(p.Gates), runsTests.MatchString), command)
}

func tomlList(items []string) (string, error) {
	line, err := toml.Marshal(struct{ V []string }{items})
	return strings.TrimSpace(strings.TrimPrefix(string(line), "V = ")), err
}
