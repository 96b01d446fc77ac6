package run

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// follow lets everything that follows events follow, once they are durable.
func (l *loop) follow() {
	changes := l.changes
	l.changes = nil
	for _, note := range l.Notes {
		l.observer.Note(note)
	}
	for _, warning := range l.Warnings {
		l.observer.Warn(warning)
	}
	l.Notes, l.Warnings = nil, nil

	var entries []ralph.Entry
	for _, c := range changes {
		l.watch.stale = l.watch.stale || c.State == state.Landed
		if e, ok := l.entry(c.Unit); ok && c.State == c.Unit.State {
			entries = append(entries, e)
		}
	}
	if err := ralph.Append(l.progressPath(), entries); err != nil {
		l.observer.Warn(err.Error()) // the run may be finishing anyway
		l.halt(failure(err))
	}
	l.markSource()
	l.observer.Changed(l.Run, changes)
}

func (s *Session) progressPath() string { return filepath.Join(s.repo.Root, s.source.progress()) }

// entry is what progress.txt says of a unit in its present state, if anything.
func (s *Session) entry(u *state.Unit) (ralph.Entry, bool) {
	e := ralph.Entry{Time: u.Since, Unit: u.ID, Learnings: u.Learnings}
	switch {
	case u.State == state.Failed:
		e.Bullets = []string{
			fmt.Sprintf("FAILED after %s: %s", text.Count(u.Attempts, "attempt"), u.Reason),
			"Log: " + s.Store.Logs(s.Run.ID).Log(u.Last().Key),
			"Retry: " + view.Command(s.Run, "retry", u.ID),
		}
		e.Output = finding.Brief(u.Failure.Output, 20, 2000)
	case u.State == state.Landed && u.Kind != state.Files:
		e.Bullets = []string{u.Title, "Landed on " + s.Run.Branch + " as " + u.Commit[:10]}
		if len(u.Paths) > 0 {
			e.Bullets = append(e.Bullets, "Files changed: "+text.List(u.Paths))
		}
	case u.State == state.Landed && len(u.Learnings) > 0:
		e.Bullets = []string{"Landed on " + s.Run.Branch}
	case u.State == state.Unchanged && len(u.Learnings) > 0:
		e.Bullets = []string{"Left unchanged"}
	default:
		return e, false
	}
	return e, true
}

// publish tells other processes what the run is doing. Nothing depends on it, so it is not synced and may fail.
func (l *loop) publish() {
	content, _ := exact.Marshal(l.live)
	if path := l.Store.Live(l.Run.ID); !bytes.Equal(content, l.published) && os.WriteFile(path+".next", content, 0o600) == nil && os.Rename(path+".next", path) == nil {
		l.published = content
	}
}
