package setup

import (
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Request describes u's latest attempt, without what only starting it needs.
func (s *Setup) Request(u *state.Unit, tip string) worker.Request {
	last, planned := u.Last(), *s.units[u.ID]
	planned.Files = u.CurrentFiles()
	r := worker.Request{Key: last.Key, Ref: s.Refs() + last.Key, Base: last.Base, Unit: u.ID, Files: planned.Files, Attempt: u.Attempts,
		Checks: s.Checks(&planned, tip), MustChange: u.Kind != state.Files && u.Landing == ""}
	r.Checks.Inherited, r.Checks.KeepTests = u.Inherited, r.Checks.KeepConfig
	if s.Settings.Hooks {
		r.Subject, r.Checks.Hooks, r.Checks.Protect = s.Subject(u), true, append(s.hooks.guards(s.Settings.Protect), r.Checks.Protect...)
	}
	r.Notes, r.Drop = s.OwnFiles()
	if u.Kind == state.Loop && !u.Commenting {
		r.Iteration = &worker.Iteration{Promise: s.Settings.Promise, Path: u.ID, Task: planned.Task, Summary: u.Summary}
		if u.Ticked != nil {
			r.Iteration.Task = checklist.Set(planned.Task, u.Ticked)
		}
	}
	return r
}
