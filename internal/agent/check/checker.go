package check

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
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
	running    *os.File
	supervisor *proc.Supervisor
	// notes tell the agent what this run did to its files.
	notes []string
}

func (c *checker) scratch() git.ScratchStore {
	return git.ScratchStore{Worktree: c.Worktree, GitDir: c.GitDir, Dir: c.dir}
}

// known returns what earlier runs of the script found on the work.
func (c *checker) known(ctx context.Context, w work) result {
	// An error shows when the work is checked.
	formatters, err := c.formatters(ctx, w)
	gates, err2 := c.gates(ctx, w)
	if err != nil || err2 != nil {
		return result{}
	}
	all := slices.Concat(formatters, gates)
	return describe(all, loadMemory(c.dir).Verdicts.Find(w.tree, all))
}

// check runs the formatters and the gates, and keeps the verdicts under the
// tree that the formatters left.
func (c *checker) check(ctx context.Context, w work) (result, error) {
	c.supervisor = proc.NewSupervisor(c.running)
	defer c.supervisor.Close()
	formatters, err := c.formatters(ctx, w)
	if err != nil {
		return failure(err), ctx.Err()
	}
	if len(formatters) > 0 {
		var r result
		if w, r, err = c.format(ctx, w, formatters); err != nil || !r.passed {
			return r, err
		}
	}
	gates, err := c.gates(ctx, w)
	if err != nil {
		return failure(err), ctx.Err()
	}
	// The agent's edit may have been one that the formatters take back.
	if r := describe(gates, loadMemory(c.dir).Verdicts.Find(w.tree, gates)); r.known && r.passed {
		return r, nil
	}
	verdicts, err := c.try(ctx, w, gates)
	return describe(gates, verdicts), err
}

func (c *checker) format(ctx context.Context, before work, formatters []gate.Gate) (after work, r result, err error) {
	verdicts, err := c.runner(before).RunUntilFailure(ctx, formatters)
	if err != nil {
		return after, r, err
	}
	if after, err = c.currentWork(ctx); err != nil {
		return after, r, err
	}
	if after.tree != before.tree {
		changes, err := c.scratch().Changes(ctx, before.tree, after.tree)
		if err != nil {
			return after, r, err
		}
		c.notes = append(c.notes, fmt.Sprintf("The formatters changed %s.\n", text.List(git.Paths(changes))))
	}
	for i := range verdicts {
		verdicts[i].Tree = after.tree
	}
	return after, describe(formatters, verdicts), updateMemory(c.dir, func(m *memory) { m.Verdicts.Add(verdicts...) })
}

// formatters are those of the work; an unchanged tree has none.
func (c *checker) formatters(ctx context.Context, w work) ([]gate.Gate, error) {
	if len(w.changes) == 0 {
		return nil, nil
	}
	formatters, err := c.fill(ctx, w, c.Fix)
	for i := range formatters {
		formatters[i].Label = "formatter"
	}
	return gate.Distinct(formatters), err
}

// gates are those of the work, after the part of the set-up that must run again.
func (c *checker) gates(ctx context.Context, w work) ([]gate.Gate, error) {
	templates := c.Gates
	if c.Detect {
		found, _, err := detect.Gates(func(name string) ([]byte, error) { return c.scratch().Read(ctx, w.tree, name) }, "")
		if err != nil {
			return nil, err
		}
		templates = slices.Concat(found, templates)
	}
	ratchets, err := c.Unit.Ratchets(c.Ratchets, w.changes, c.existsIn(ctx, w))
	if err != nil {
		return nil, err
	}
	gates, err := c.fill(ctx, w, templates)
	gates = slices.Concat(ratchets, gates)
	if c.Derives != "" {
		gates = slices.Insert(gates, 0, gate.Gate{Command: c.Derives, Env: c.Unit.Env(), Label: "set-up"})
	}
	return gate.Distinct(append(gates, c.Inherited...)), err
}

func (c *checker) fill(ctx context.Context, w work, templates []string) ([]gate.Gate, error) {
	return c.Unit.Gates(templates, w.changes, c.existsIn(ctx, w))
}

func (c *checker) existsIn(ctx context.Context, w work) func(name string) bool {
	return func(name string) bool { return c.scratch().Has(ctx, w.tree, name) }
}
