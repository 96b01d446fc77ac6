package manage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/scope"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A doneWhen runs that command for the units of one commit.
type doneWhen struct {
	*setup.Target
	commit string
	pool   *worktree.Pool
	paths  map[string]bool
	// perUnit says that the command may read the unit's variables, so that equal commands can differ.
	perUnit bool
	// answers holds a func() (Offender, error) for each gate.ID. An Offender without a Reason is done.
	answers sync.Map
}

// notDone returns the files of units for which --done-when does not hold.
func notDone(ctx context.Context, t *setup.Target, commit string, units []planner.Unit) ([]Offender, error) {
	if len(units) == 0 {
		return nil, nil
	}
	d := &doneWhen{Target: t, commit: commit, paths: map[string]bool{}, perUnit: (&scope.Finder{Repo: t.Repo}).At(ctx, commit)(t.Settings.DoneWhen).PerUnit}
	paths, err := t.Repo.Paths(ctx, commit)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		d.paths[path] = true
	}
	if d.pool, err = worktree.Open(ctx, t.PoolOptions()); err != nil {
		return nil, err
	}
	defer d.pool.Close()

	found := make([][]Offender, len(units))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.Settings.Jobs)
	var taken atomic.Int64
	var work func() error
	work = func() error {
		began := time.Now()
		slot, err := d.pool.Acquire(ctx, worktree.Merge)
		if err != nil {
			return err
		}
		defer slot.Release()
		if err := d.checkout(ctx, slot); err != nil {
			return err
		}
		ready, helped := time.Now(), false
		for done := 1; ; done++ {
			i := int(taken.Add(1)) - 1
			if i >= len(units) {
				return nil
			}
			if found[i], err = d.offenders(ctx, slot, units[i]); err != nil {
				return err
			}
			// Another worktree is worth making only while far more is left to do than that takes.
			if left := time.Since(ready) / time.Duration(done) * time.Duration(len(units)-i-1); !helped && left > 4*ready.Sub(began) {
				helped = group.TryGo(work)
			}
		}
	}
	group.Go(work)
	err = group.Wait()
	return slices.Concat(found...), err
}

func (d *doneWhen) checkout(ctx context.Context, slot *worktree.Slot) error {
	err := slot.Checkout(ctx, d.commit)
	if failed, ok := errors.AsType[*worktree.SetupError](err); ok {
		return fmt.Errorf("%w in a new worktree; fix it, or name the right command with --setup\n%s", err, text.Tail(failed.Output, 20, 2000))
	}
	return err
}

// offenders judges a unit as a run would. If it is not done, those of its files that fail alone are at fault, or else all.
func (d *doneWhen) offenders(ctx context.Context, slot *worktree.Slot, u planner.Unit) (offenders []Offender, err error) {
	whole, err := d.ask(ctx, slot, gate.Unit{ID: u.ID, Files: u.Files, Attempt: 1})
	if err != nil || whole.Reason == "" {
		return nil, err
	}
	var all []Offender
	for _, file := range u.Files {
		alone, err := d.ask(ctx, slot, gate.Unit{ID: u.ID, Files: []string{file}, Attempt: 1})
		if err != nil {
			return nil, err
		}
		whole.File, alone.File = file, file
		if all = append(all, whole); alone.Reason != "" {
			offenders = append(offenders, alone)
		}
	}
	if len(offenders) == 0 {
		return all, nil
	}
	return offenders, nil
}

// ask runs the command for a unit, unless the same one has run.
func (d *doneWhen) ask(ctx context.Context, slot *worktree.Slot, u gate.Unit) (Offender, error) {
	gates, err := u.Gates([]string{d.Settings.DoneWhen}, nil, func(path string) bool { return d.paths[path] })
	if err != nil {
		return Offender{}, fmt.Errorf("in %s: %w", d.Settings.Origin("done-when"), err)
	}
	g, id := gates[0], gates[0].BatchID(d.perUnit)
	answer, _ := d.answers.LoadOrStore(id, sync.OnceValues(func() (Offender, error) { return d.run(ctx, slot, g) }))
	return answer.(func() (Offender, error))()
}

func (d *doneWhen) run(ctx context.Context, slot *worktree.Slot, g gate.Gate) (Offender, error) {
	// What the last command wrote must not decide this one.
	if err := d.checkout(ctx, slot); err != nil {
		return Offender{}, err
	}
	const kept = 64 << 10
	stdout, stderr := logfile.NewTail(kept), logfile.NewTail(kept)
	exit, err := slot.Run(ctx, worktree.Command{Args: proc.Shell(g.Command), Env: g.Env, Stdout: stdout, Stderr: stderr, Timeout: d.Settings.GateTimeout})
	g.Label = "--done-when"
	if ctx.Err() != nil {
		return Offender{}, ctx.Err()
	} else if err != nil {
		return Offender{}, fmt.Errorf("%s: %w", g.Name(), err)
	}
	printed, complaints := string(stdout.Bytes()), string(stderr.Bytes())
	output := strings.ReplaceAll(secret.Mask(text.Clean(printed+complaints)), slot.Dir()+"/", "")
	output = strings.TrimSpace(text.Tail(output, 20, 2000))
	why := gate.Unrunnable(g.Command, exit.Code, printed, complaints)
	if exit.TimedOut {
		why = "it timed out after " + text.Duration(d.Settings.GateTimeout) + " (--gate-timeout)"
	} else if script := missingScript(d.Settings.DoneWhen, slot.Dir(), complaints); script != "" {
		why = text.Name(script) + " is not in the commit"
	}
	switch {
	case why != "":
		return Offender{}, fmt.Errorf("%s gave no answer: %s\n%s\nIt runs in a worktree, which holds the commit, its dependencies and what --copy and --setup add",
			g.Name(), why, text.Indent(output, "    "))
	case exit.Code == 0:
		return Offender{}, nil
	}
	return Offender{Reason: fmt.Sprintf("%s exited %d", g.Name(), exit.Code), Output: output}, nil
}

// missingScript returns a script that template runs for every unit, that dir lacks, and that stderr names.
func missingScript(template, dir, stderr string) string {
	if stderr == "" {
		return ""
	}
	for _, script := range shell.ScriptFiles(template) {
		if _, err := os.Stat(filepath.Join(dir, script)); err != nil && strings.Contains(stderr, filepath.Base(script)) && !placeholder.Has(script) {
			return script
		}
	}
	return ""
}
