package checkout

import (
	"context"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// watchSettings reports the writes to the user's git hooks and configuration that could not be prevented.
func (w *Watcher) watchSettings() {
	ctx, cancel := context.WithTimeout(context.Background(), lastLookLimit)
	defer cancel()
	var outside state.Outside
	for _, change := range w.settings.Changes(ctx, w.Pool.Dir(), w.Dir) {
		line := text.Line(describeSettings(change))
		// An installer does the same in every worktree.
		if change.Undone && w.undone[change.Path] {
			continue
		}
		w.undone[change.Path] = change.Undone
		outside.Settings = append(outside.Settings, line)
	}
	if len(outside.Settings) > 0 {
		w.report(outside)
	}
}

// reportInstalls names what has changed in the user's environments, such as by `npm install -g`.
func (w *Watcher) reportInstalls() {
	if paths := w.Pool.ChangedEnvironments(); len(paths) > 0 {
		outside := state.Outside{Installs: true, Paths: paths[:min(len(paths), mostOutside)], More: max(0, len(paths)-mostOutside)}
		w.report(outside)
	}
}

// describeSettings names a change and its remedy.
func describeSettings(c git.SettingsChange) string {
	name, path := text.Name(c.Path), placeholder.Quote(c.Path)
	if len(c.Keys) > 0 {
		name += " (" + text.List(c.Keys) + ")"
	}
	switch {
	case c.Undone:
		return name + " pointed into our worktrees, so we have undone that change"
	case c.Added:
		return fmt.Sprintf("%s is new; to undo that: rm %s", name, path)
	case c.Saved != "":
		return fmt.Sprintf("%s; to undo that: cp %s %s", name, placeholder.Quote(c.Saved), path)
	}
	return name + "; we have no copy, so install it again"
}
