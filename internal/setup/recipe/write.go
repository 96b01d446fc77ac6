package recipe

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
)

// Options say what to set up.
type Options struct {
	// Root is the top of the checkout.
	Root string
	// Dir is the current folder, from Root.
	Dir string
	// Name is a recipe's, or "" for a blank start.
	Name string
	// Language is for translate-docs.
	Language string
	// HasPRD says that the project has a task list. A blank start then needs no prompt.
	HasPRD bool
}

// A Result says what Write did, and what it found.
type Result struct {
	Wrote, Kept []string
	// Table is the recipe's settings, when a file that exists still lacks them.
	Table string
	// Blank says that a prompt was written which the user must fill in.
	Blank bool
	// Pattern is an example that fits the project.
	Pattern string
}

type file struct{ name, content string }

// Write adds the settings and the prompts to a checkout. It overwrites nothing.
func Write(o Options) (Result, error) {
	r, err := find(o.Name)
	if err != nil {
		return Result{}, err
	}
	p, err := inspect(o)
	if err != nil {
		return Result{}, err
	}
	if err := r.needs(p); err != nil {
		return Result{}, fmt.Errorf("the recipe %s %w", r.Name, err)
	}
	if o.Language != "" && r.Name != "translate-docs" {
		return Result{}, errors.New("--language is for --recipe translate-docs; drop it")
	}
	files, err := r.prompts(p, o.Name == "")
	if err != nil {
		return Result{}, err
	}
	table, err := r.render("migrate.toml", p)
	if err != nil {
		return Result{}, err
	}
	top, err := Recipe{Name: "plain"}.render("top.toml", p)
	if err != nil {
		return Result{}, err
	}
	stories, err := r.render("run.toml", p)
	if err != nil {
		return Result{}, err
	}
	if stories != "" {
		table += "\n" + stories
	}

	result := Result{Pattern: strings.TrimPrefix(p.Pattern(), o.Dir), Blank: o.Name == "" && !p.Exists(files[0].name)}
	if result.Blank && o.HasPRD {
		files, result.Blank = nil, false
	}
	if old, _ := p.read(config.FileName); o.Name != "" && p.Exists(config.FileName) && !strings.Contains(string(old), table) {
		result.Table = table
	}
	for _, f := range append([]file{{config.FileName, top + "\n" + table}}, files...) {
		if p.Exists(f.name) {
			result.Kept = append(result.Kept, f.name)
			continue
		}
		if err := create(filepath.Join(o.Root, f.name), f.content); err != nil {
			return result, err
		}
		result.Wrote = append(result.Wrote, f.name)
	}
	return result, nil
}

// prompts renders the task and its steps, and tells p their names.
func (r Recipe) prompts(p *project, blank bool) ([]file, error) {
	task, err := r.render("prompt.md", p)
	if err != nil {
		return nil, err
	}
	name := "PROMPT.md"
	for _, other := range []string{".claude/PROMPT.md", path.Join(p.dir, "PROMPT.md"), path.Join(p.dir, ".claude/PROMPT.md")} {
		if !p.Exists(name) && p.Exists(other) {
			name = other // a new PROMPT.md would hide it
		}
	}
	if old, _ := p.read(name); !blank && p.Exists(name) && string(old) != task {
		name = "PROMPT." + r.Name + ".md"
		p.PromptFile = name
	}
	files := []file{{name, task}}
	for _, step := range []struct {
		template string
		name     *string
	}{{"before.md", &p.Before}, {"after.md", &p.After}} {
		task, err := r.render(step.template, p)
		if err != nil {
			return nil, err
		}
		if task != "" {
			*step.name = "PROMPT." + r.Name + "." + step.template
			files = append(files, file{*step.name, task})
		}
	}
	return files, nil
}

func create(path, content string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Close())
}
