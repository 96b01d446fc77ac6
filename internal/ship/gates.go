package ship

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/shard"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A gater is what only a `pr` with a shard to gate needs.
type gater struct {
	setup *setup.Setup
	local *worker.Local
	// sinceRun is what the base has changed since the run's own, which names the units' files.
	sinceRun []git.Change
}

func (p *splitter) openGater(ctx context.Context) (err error) {
	if p.local != nil {
		return nil
	}
	var faults setup.Faults
	p.setup, faults = setup.Resolve(ctx, p.target, p.Run, setup.Commits{Base: p.Run.Base, Head: p.Tip, Start: p.Run.Base})
	if err := cmp.Or(faults.Base, faults.Plan, faults.Rules, faults.Prompt, faults.Gates); err != nil {
		return fmt.Errorf("cannot tell which gates to run: %w", err)
	}
	if p.sinceRun, err = p.Repo.Changes(ctx, p.Run.Base, p.base); err != nil {
		return err
	}
	// A live run has the logs' own folder.
	p.local, err = worker.NewLocal(ctx, worker.LocalOptions{Repo: p.Repo.Root, Pool: p.pool, LogDir: filepath.Join(p.Store.Dir(p.Run.ID), "shard-logs")})
	return err
}

// try gates a stack and stores the result in s.Trial, unless that is the result for the same base, changes and gates.
func (p *splitter) try(ctx context.Context, s *state.Shard, changes []shard.Change, built stack) error {
	if err := p.openGater(ctx); err != nil {
		return err
	}
	request, err := p.gatesFor(ctx, s, changes, built.tip)
	if err != nil {
		return err
	}
	var commands []string
	for _, g := range request.Gates {
		commands = append(commands, g.Command)
	}
	// Where no merge can cure a failure, the user comes back because they have put something right.
	key := text.Hash(p.base, built.tree, s.Changes, commands)
	if s.Trial.Key == key && (s.Trial.Failure == "" || p.othersOpen(s)) {
		return nil
	}
	p.Note("Gating " + s.Branch)
	if request.Commit, err = p.sign(ctx, built); err != nil {
		return err
	}
	if err := p.Repo.SetRef(ctx, p.refs()+text.Hash(s.Branch), request.Commit); err != nil {
		return err
	}
	report, err := p.local.RunGates(ctx, request, worker.GateWatcher{})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	s.Trial = state.ShardTrial{Key: key, ShardVersion: state.ShardVersion{Commit: request.Commit, Units: s.Units, Changes: s.Changes}}
	if _, failure := report.FirstFailure(); failure != nil {
		s.Trial.Failure = text.Line(secret.Mask(failure.Reason))
		if report.Setup != nil { // which says nothing of the shard
			s.Trial.Key = ""
		}
		p.Note(strings.TrimSpace(s.Trial.Failure + "\n" + text.Indent(text.Tail(text.Clean(secret.Mask(failure.Output)), 10, 2000), "    ")))
	}
	return p.save()
}

// gatesFor returns what the queue would ask of the shard's units together, on the commit tip.
func (p *splitter) gatesFor(ctx context.Context, s *state.Shard, changes []shard.Change, tip string) (worker.GateRequest, error) {
	request := worker.GateRequest{Base: p.base, Timeout: p.setup.Settings.GateTimeout, Reruns: &worker.Reruns{Flaky: sched.Flaky(p.Run)}}
	diff, err := p.Repo.Changes(ctx, p.base, tip)
	if err != nil {
		return request, err
	}
	exists := p.Repo.ExistsIn(ctx, tip)
	scopeOf, clean := p.setup.Scopes(ctx, tip), map[string][]string{}
	// Ratchets come before the gates, so that they find nothing built that the base lacks.
	var doneWhen, ratchets, gates, mergeGates []gate.Gate
	for _, c := range p.checksOf(s, changes) {
		for to, templates := range map[*[]gate.Gate][]string{&doneWhen: slices.DeleteFunc([]string{c.DoneWhen}, isEmpty), &gates: c.Gates, &mergeGates: c.MergeGates} {
			filled, err := c.unit.Gates(templates, diff, exists)
			if *to = append(*to, filled...); err != nil {
				return request, fmt.Errorf("%s: %w", text.Name(c.unit.ID), err)
			}
		}
		filled, err := c.unit.Ratchets(c.RatchetCommands(), diff, exists)
		if ratchets = append(ratchets, filled...); err != nil {
			return request, fmt.Errorf("%s: %w", text.Name(c.unit.ID), err)
		}
		for _, r := range c.Ratchets {
			clean[r.Command] = append(clean[r.Command], filename.Renamed(r.Clean, p.sinceRun)...)
		}
	}
	seen := map[gate.ID]bool{}
	for _, g := range slices.Concat(doneWhen, ratchets, gates, mergeGates) {
		id := g.BatchID(scopeOf(g.Command).PerUnit)
		if seen[id] {
			continue
		}
		seen[id], request.Gates = true, append(request.Gates, worker.Gate(g))
		if g.Ratchet {
			request.Ratchets = append(request.Ratchets, worker.Ratchet{Command: g.Command, Clean: clean[g.Command]})
		}
	}
	return request, nil
}

func isEmpty(s string) bool { return s == "" }

type unitChecks struct {
	worker.Checks
	unit gate.Unit
}

// checksOf returns the checks of the units whose work a shard brings, or else those that need no unit.
func (p *splitter) checksOf(s *state.Shard, changes []shard.Change) (all []unitChecks) {
	reverted := map[string]bool{}
	for _, c := range changes {
		for _, unit := range c.Units {
			reverted[unit] = c.Revert
		}
	}
	units := slices.DeleteFunc(p.units(s.Units), func(u *state.Unit) bool { return reverted[u.ID] })
	// The units' gates are about the time between the two steps.
	if s.Step != state.Files {
		units = slices.DeleteFunc(units, func(u *state.Unit) bool { return !isStep(u) })
	} else if last := slices.IndexFunc(p.Run.Units, func(u *state.Unit) bool { return u.Kind == state.After && u.Landing != "" }); last >= 0 &&
		!slices.ContainsFunc(p.Split.Shards, func(s *state.Shard) bool { return s.Step == state.After && s.State != state.ShardMerged }) {
		units = []*state.Unit{p.Run.Units[last]}
	}
	for _, u := range units {
		if planned := p.setup.Unit(u.ID); planned != nil {
			unit := gate.Unit{ID: u.ID, Files: filename.Renamed(u.Files, p.sinceRun), Attempt: u.Attempts}
			all = append(all, unitChecks{p.setup.Checks(planned, p.Tip), unit})
		}
	}
	if len(all) == 0 {
		all = []unitChecks{{Checks: worker.Checks{Gates: p.setup.SharedGates(p.Tip)}}}
		for _, command := range p.setup.SharedRatchets() {
			all[0].Ratchets = append(all[0].Ratchets, worker.Ratchet{Command: command})
		}
	}
	// The findings that come back with a revert do not count.
	if slices.ContainsFunc(changes, func(c shard.Change) bool { return c.Revert }) {
		for i := range all {
			all[i].Ratchets = nil
		}
	}
	return all
}
