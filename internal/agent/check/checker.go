package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A setup is what Install tells every run of the script.
type setup struct {
	Spec
	// GitDir is found before the agent starts, which could point .git elsewhere.
	GitDir string
	Script string
}

// A checker is one run of the script.
type checker struct {
	setup
	// dir holds the memory and the trees.
	dir        string
	turn       *os.File
	supervisor *proc.Supervisor
	// notes tell the agent what this run did to its files.
	notes []string
}

func (c *checker) scratch() git.ScratchStore {
	return git.ScratchStore{Worktree: c.Worktree, GitDir: c.GitDir, Dir: c.dir}
}

// check runs the formatters and the gates, and remembers the result under the
// tree that the formatters left.
func (c *checker) check(ctx context.Context, w work) (result, error) {
	c.supervisor = proc.NewSupervisor(c.turn)
	defer c.supervisor.Close()
	r := result{Passed: true}
	var err error
	if len(w.changes) > 0 && len(c.Fix) > 0 {
		if w, r, err = c.fix(ctx, w); err != nil {
			return r, err
		}
		// The agent's edit may have been one that the formatters take back.
		if known := loadMemory(c.dir).Results[w.tree]; r.Passed && known.Passed {
			return known, nil
		}
	}
	if r.Passed {
		if r, err = c.gate(ctx, w); err != nil {
			return r, err
		}
	}
	return r, updateMemory(c.dir, func(m *memory) { m.Results[w.tree] = r })
}

func (c *checker) fix(ctx context.Context, before work) (after work, r result, err error) {
	commands, err := c.fill(ctx, before, c.Fix)
	if err != nil {
		return before, failure(err), ctx.Err()
	}
	if r, err = c.runAll(ctx, "formatter", commands); err != nil {
		return before, r, err
	}
	if after, err = c.currentWork(ctx); err != nil || after.tree == before.tree {
		return after, r, err
	}
	changes, err := c.scratch().Changes(ctx, before.tree, after.tree)
	c.notes = append(c.notes, fmt.Sprintf("The formatters changed %s.\n", text.List(git.Paths(changes))))
	return after, r, err
}

func (c *checker) gate(ctx context.Context, w work) (result, error) {
	templates := c.Gates
	if c.Detect {
		found, _, err := gate.Detect(func(name string) ([]byte, error) { return c.scratch().Read(ctx, w.tree, name) })
		if err != nil {
			return failure(err), ctx.Err()
		}
		templates = slices.Concat(found, templates)
	}
	commands, err := c.fill(ctx, w, templates)
	if err != nil {
		return failure(err), ctx.Err()
	}
	undo, err := c.guard(ctx, w.tree)
	if err != nil {
		return result{}, err
	}
	r := result{Passed: true}
	if c.Derives != "" {
		r, err = c.runAll(ctx, "set-up", []Command{{Command: c.Derives}})
	}
	if r.Passed {
		r, err = c.runAll(ctx, "gate", append(commands, c.Inherited...))
	}
	return r, errors.Join(err, undo())
}

// failure is the result of work for which the commands cannot be told.
func failure(err error) result {
	return result{Output: "FAILED: " + text.Line(secret.Mask(err.Error())) + "\n"}
}

// fill fills in templates for the unit's files as the work has named them.
func (c *checker) fill(ctx context.Context, w work, templates []string) ([]Command, error) {
	files := gate.Renamed(c.Files, w.changes)
	values := placeholder.Values{ID: c.Unit, Files: files, Pkg: placeholder.Pkg(func(name string) bool { return c.scratch().Has(ctx, w.tree, name) })}
	env := []string{"RALPH_UNIT=" + c.Unit, "RALPH_FILE="}
	if len(files) > 0 {
		env[1] += files[0]
	}
	commands := make([]Command, len(templates))
	for i, template := range templates {
		command, err := placeholder.Command(template, values)
		if err != nil {
			return nil, err
		}
		commands[i] = Command{Command: command, Env: env}
	}
	return commands, nil
}

// runAll stops at the first command that fails, and then reports only its output.
func (c *checker) runAll(ctx context.Context, label string, commands []Command) (result, error) {
	var passed, outputs strings.Builder
	for i, command := range commands {
		if slices.ContainsFunc(commands[:i], command.equal) {
			continue
		}
		output, ending, err := c.run(ctx, command)
		if err != nil {
			return result{}, err
		}
		name := fmt.Sprintf("%s `%s`", label, text.Head(text.Line(secret.Mask(command.Command)), 300))
		if ending != "" {
			return result{Output: fmt.Sprintf("%s%sFAILED: %s %s\n", lines(text.Tail(passed.String(), 50, 2000)), lines(finding.Extract(output)), name, ending)}, nil
		}
		fmt.Fprintf(&passed, "ok: %s\n", name)
		fmt.Fprintf(&outputs, "ok: %s\n%s", name, lines(text.Tail(output, 100, 1000)))
	}
	return result{Passed: true, Output: lines(text.Ends(outputs.String(), 3000, 9000))}, nil
}

// lines ends s with a newline, unless it is empty.
func lines(s string) string {
	if s == "" {
		return ""
	}
	return s + "\n"
}

func (c Command) equal(other Command) bool {
	return c.Command == other.Command && slices.Equal(c.Env, other.Env)
}
