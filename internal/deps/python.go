package deps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Python is what a checkout uses of the user's Python environments. Those in
// the checkout are copied with its other dependencies. Each of the others gets
// an overlay: a small environment that reads its packages and never writes there.
type Python struct {
	root     string
	overlays []overlay
	// copied are the environments in the checkout.
	copied []string
	// poetryDir holds Poetry's environments, for the projects in the folders poetryProjects.
	poetryDir      string
	poetryProjects []string
	// noSync says that each uv project has its environment, which `uv run` would try to build again.
	noSync bool
}

type overlay struct {
	interpreter
	// name is its folder's, and variables are those that name it.
	name      string
	variables []string
}

const onPath = "python"

// FindPython looks at the environments of the checkout at root. installed are the folders that worktrees get a copy of.
func FindPython(ctx context.Context, root string, tracked, installed []string) Python {
	p := Python{root: root}
	for _, name := range installed {
		if dir := filepath.Join(root, name); isVenv(dir) {
			p.copied = append(p.copied, dir)
		}
	}
	var uvProjects []string
	used := os.Getenv("VIRTUAL_ENV") != ""
	for _, name := range tracked {
		base, dir := path.Base(name), path.Dir(name)
		used = used || path.Ext(base) == ".py" || base == "pyproject.toml" || base == "requirements.txt"
		if base == "uv.lock" {
			uvProjects = append(uvProjects, dir)
		} else if base == "pyproject.toml" && usesPoetry(filepath.Join(root, dir)) {
			p.poetryProjects = append(p.poetryProjects, dir)
		}
	}
	if !used {
		return p
	}
	if program := cmp.Or(proc.Find("python3"), proc.Find("python")); program != "" {
		p.add(ctx, onPath, program, "")
	}
	// Installers take a conda environment, unless it is the base, for a virtual one.
	active := os.Getenv("VIRTUAL_ENV")
	if os.Getenv("CONDA_DEFAULT_ENV") != "base" {
		active = cmp.Or(active, os.Getenv("CONDA_PREFIX"))
	}
	uvEnv := cmp.Or(os.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
	if filepath.IsAbs(active) {
		p.add(ctx, "active", filepath.Join(active, "bin", "python"), "VIRTUAL_ENV")
	}
	if filepath.IsAbs(uvEnv) {
		p.add(ctx, "uv", filepath.Join(uvEnv, "bin", "python"), "UV_PROJECT_ENVIRONMENT")
	}
	p.noSync = len(uvProjects) > 0 && !slices.ContainsFunc(uvProjects, func(dir string) bool {
		return !isVenv(filepath.Join(root, dir, uvEnv)) && (!filepath.IsAbs(uvEnv) || !isVenv(uvEnv))
	})
	if len(p.poetryProjects) > 0 {
		p.poetryDir = lastLine(ctx, filepath.Join(root, p.poetryProjects[0]), "poetry", "config", "--no-ansi", "virtualenvs.path")
		p.poetryDir = p.poetryDir[strings.LastIndex(p.poetryDir, "# ")+1:] // a template is followed by its value
		p.poetryDir = strings.TrimSpace(p.poetryDir)
	}
	if p.poetryDir == "" {
		return p
	}
	for _, dir := range p.poetryProjects {
		for _, env := range disk.Glob(p.poetryDir, "*"+poetryHash(root, dir)+"-py*") {
			if in, ok := describe(ctx, filepath.Join(env, "bin", "python"), root); ok {
				p.overlays = append(p.overlays, overlay{interpreter: in, name: "poetry/" + filepath.Base(env)})
			}
		}
	}
	return p
}

// add gives the environment of a Python program an overlay, unless it has one or is copied.
func (p *Python) add(ctx context.Context, name, program, variable string) {
	prefix := filepath.Dir(filepath.Dir(program))
	if _, inside := newMove(p.root, "").inside(prefix); inside && slices.ContainsFunc(p.copied, func(dir string) bool { return resolve(dir) == resolve(prefix) }) {
		return
	}
	i := slices.IndexFunc(p.overlays, func(o overlay) bool { return resolve(o.Prefix) == resolve(prefix) })
	if i < 0 {
		in, ok := describe(ctx, program, p.root)
		if !ok {
			return
		}
		i, p.overlays = len(p.overlays), append(p.overlays, overlay{interpreter: in, name: name})
	}
	if variable != "" {
		p.overlays[i].variables = append(p.overlays[i].variables, variable)
	}
}

func usesPoetry(dir string) bool {
	content, _ := text.ReadFile(filepath.Join(dir, "pyproject.toml")) // unreadable, it is no project
	return disk.Exists(dir, "poetry.lock") || strings.Contains(content, "[tool.poetry")
}

// poetryHash is the part of an environment's name that Poetry derives from the project's folder.
func poetryHash(root, dir string) string {
	sum := sha256.Sum256([]byte(filepath.Join(resolve(root), dir)))
	return "-" + base64.URLEncoding.EncodeToString(sum[:])[:8]
}

// renamed changes the names of Poetry's environments to those that it gives the worktree's.
func (p Python) renamed(names, worktree string) string {
	for _, dir := range p.poetryProjects {
		names = strings.ReplaceAll(names, poetryHash(p.root, dir), poetryHash(worktree, dir))
	}
	return names
}

// NeedsFolder reports whether a worktree needs a folder for Build.
func (p Python) NeedsFolder() bool { return len(p.overlays) > 0 || p.poetryDir != "" }

// Build makes a worktree's overlays in the new folder dir.
func (p Python) Build(dir, worktree string) error {
	if err := os.MkdirAll(filepath.Join(dir, "poetry"), 0o755); err != nil {
		return err
	}
	for _, o := range p.overlays {
		if err := o.overlay(filepath.Join(dir, p.renamed(o.name, worktree)), newMove(p.root, worktree)); err != nil {
			return fmt.Errorf("give a worktree the packages of %s: %w", o.Prefix, err)
		}
	}
	if p.poetryDir == "" {
		return nil
	}
	// What `poetry env use` chose.
	err := rewrite(filepath.Join(p.poetryDir, "envs.toml"), filepath.Join(dir, "poetry", "envs.toml"), func(content []byte) []byte {
		return []byte(p.renamed(string(content), worktree))
	})
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// Environ returns the variables that make commands use what Build made in dir, and PATH, which was searchPath.
func (p Python) Environ(dir, searchPath string) (env []string) {
	for _, o := range p.overlays {
		if o.name == onPath {
			env = append(env, "PATH="+filepath.Join(dir, o.name, "bin")+":"+searchPath)
		}
		for _, variable := range o.variables {
			env = append(env, variable+"="+filepath.Join(dir, o.name))
		}
	}
	if p.poetryDir != "" {
		env = append(env, "POETRY_VIRTUALENVS_PATH="+filepath.Join(dir, "poetry"))
	}
	if p.noSync && os.Getenv("UV_NO_SYNC") == "" {
		env = append(env, "UV_NO_SYNC=1")
	}
	return env
}

// State changes when overlays that were built before are out of date.
func (p Python) State(installs Installs) [sha256.Size]byte {
	state := fmt.Append(nil, p.root, p.overlays, p.poetryDir)
	for _, o := range p.overlays {
		for _, site := range o.Sites {
			state = fmt.Append(state, installs[site])
		}
	}
	return sha256.Sum256(state)
}

// Sites lists the user's folders of installed packages.
func (p Python) Sites() (sites []string) {
	for _, o := range p.overlays {
		sites = append(sites, o.Sites...)
	}
	for _, env := range p.copied {
		sites = append(sites, disk.Glob(env, "lib/*/site-packages")...)
	}
	return sites
}
