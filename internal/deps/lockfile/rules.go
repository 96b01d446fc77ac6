// Package lockfile knows the files that a merge of lines gets wrong: lockfiles,
// which a command makes again, package.json and changelogs. It starts no command.
package lockfile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// Rules are the user's additions to the defaults.
type Rules struct {
	// Regenerate are "GLOB=CMD". The first match wins; one without CMD has its files merged as text.
	Regenerate []string
	// Union are globs of files that keep the lines of both sides.
	Union []string
}

// A kind is a lockfile that has a default command.
type kind struct{ manifest, command string }

// Every command keeps the versions that are locked already.
var kinds = map[string]kind{
	"package-lock.json":   {"package.json", npm},
	"npm-shrinkwrap.json": {"package.json", npm},
	"pnpm-lock.yaml":      {"package.json", "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --config.confirmModulesPurge=false"},
	// Yarn 1 cannot write its lockfile without installing.
	"yarn.lock":  {"package.json", "yarn install --ignore-scripts --non-interactive"},
	"bun.lock":   {"package.json", "bun install --lockfile-only --ignore-scripts"},
	"go.sum":     {"go.mod", goSum},
	"Cargo.lock": {"Cargo.toml", "cargo update --workspace"},
	"uv.lock":    {"pyproject.toml", "uv lock"},
	// Poetry 1 upgrades everything without the flag, and Poetry 2 refuses it.
	"poetry.lock": {"pyproject.toml", "poetry lock $(poetry lock --help | grep -o -e --no-update | head -n 1)"},
}

const (
	npm   = "npm install --package-lock-only --ignore-scripts --no-audit --no-fund"
	berry = "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode=update-lockfile"
	// Tidying forgets a module that nothing imports yet, which go.mod goes on requiring.
	goSum = `mod=$(cat go.mod) && go mod tidy && printf '%s\n' "$mod" >go.mod && ` +
		`go mod download $(go list -mod=readonly -m -e -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all)`
)

// Check says what is wrong with the rules.
func (r Rules) Check() error {
	for _, rule := range r.Regenerate {
		glob, command, ok := strings.Cut(rule, "=")
		if !ok {
			return fmt.Errorf("--regenerate %q names no command; write GLOB=CMD, as in 'Gemfile.lock=bundle lock'", rule)
		}
		if err := checkGlob(glob); err != nil {
			return fmt.Errorf("--regenerate: %w", err)
		}
		if _, err := expand(command, "unit", "file"); err != nil {
			return fmt.Errorf("--regenerate %q: %w", rule, err)
		}
	}
	for _, glob := range r.Union {
		if err := checkGlob(glob); err != nil {
			return fmt.Errorf("--union: %w", err)
		}
	}
	return nil
}

func checkGlob(glob string) error {
	if strings.HasPrefix(glob, "!") {
		return fmt.Errorf("glob %q cannot be negated; name the files themselves", glob)
	}
	return filename.CheckGlobs([]string{glob})
}

func expand(command, unit, file string) (string, error) {
	return placeholder.Command(command, placeholder.Values{ID: unit, Files: []string{file},
		Pkg: placeholder.Pkg(func(name string) bool { return path.Dir(name) == path.Dir(file) })})
}

// own returns the user's rule for file.
func (r Rules) own(file string) (glob, command string, ok bool) {
	for _, rule := range r.Regenerate {
		glob, command, _ = strings.Cut(rule, "=")
		if glob = strings.TrimSpace(glob); filename.Matches([]string{glob}, file) {
			return glob, strings.TrimSpace(command), true
		}
	}
	return "", "", false
}

func (r Rules) unites(file string) bool { return filename.Matches(r.Union, file) }

func (r Rules) regenerates(file string) bool {
	if _, command, ok := r.own(file); ok {
		return command != ""
	}
	_, known := kinds[path.Base(file)]
	return known && !r.unites(file)
}

// A Job is the commands that regenerate some files.
type Job struct {
	// Commands are for a shell at the repository's root.
	Commands     []string
	files, globs []string
}

// Makes reports whether file is the job's to write. Its other changes are litter.
func (j Job) Makes(file string) bool {
	return slices.Contains(j.files, file) || filename.Matches(j.globs, file)
}

// Job returns what regenerates a unit's files, each distinct command once.
func (r Rules) Job(unit string, files []string, read func(file string) ([]byte, error)) (Job, error) {
	job := Job{files: files}
	for _, file := range files {
		glob, command, ok := r.own(file)
		var err error
		if ok {
			job.globs = append(job.globs, glob)
			command, err = expand(command, unit, file)
		} else {
			command, err = defaultCommand(file, read)
		}
		if err != nil {
			return Job{}, err
		}
		if !slices.Contains(job.Commands, command) {
			job.Commands = append(job.Commands, command)
		}
	}
	return job, nil
}

func defaultCommand(file string, read func(string) ([]byte, error)) (string, error) {
	command := kinds[path.Base(file)].command
	if path.Base(file) == "yarn.lock" {
		content, err := read(file)
		if err != nil {
			return "", err
		}
		if strings.Contains("\n"+text.Decode(content), "\n__metadata:") {
			command = berry
		}
	}
	if dir := path.Dir(file); dir != "." {
		command = "cd " + placeholder.Quote("./"+dir) + " && " + command
	}
	return command, nil
}
