// Package checkout reports what is written to the user's checkout, git settings and environments during a run.
package checkout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

const (
	// The checkout is scanned at most this often, and for at most this part of the time.
	scanEvery = 10 * time.Second
	scanShare = 400
	// mostOutside bounds the names in one record of the journal.
	mostOutside = 50
	// lastLookLimit keeps a look from delaying the end that a signal asked for.
	lastLookLimit = 4 * time.Second
)

// Options say what to watch.
type Options struct {
	Repo *git.Repo
	Pool *worktree.Pool
	// Run is read only during calls of the Watcher's methods.
	Run *state.Run
	// Dir is where to keep copies of the settings that change.
	Dir string
	// Own are the paths that the run itself writes.
	Own []string
}

// Findings are writes for the journal, and warnings for the user.
type Findings struct {
	Writes   []state.Outside
	Warnings []string
}

// A Watcher notices writes to the user's checkout. Git says which files
// differ and their change times say when, so a rare scan still names the right units.
type Watcher struct {
	Options
	found Findings
	// scans carries the result of the scan under way, and is nil without one.
	scans chan scan
	// first is what differed at the start, and last when the latest scan began.
	first      map[string]bool
	last, next time.Time
	// gone are the files that were missing at the latest scan.
	gone     map[string]bool
	reported map[string]bool
	// tip is the branch's at the start.
	tip string
	// settings watches the user's hooks and configuration, and undone are those that we have put back.
	settings *git.SettingsWatch
	undone   map[string]bool
}

type scan struct {
	paths []string
	began time.Time
	took  time.Duration
	err   error
}

// Start begins to watch.
func Start(o Options) *Watcher {
	w := &Watcher{Options: o, settings: o.Repo.WatchSettings(context.Background()), undone: map[string]bool{}}
	w.startScan(context.Background())
	return w
}

func (w *Watcher) startScan(ctx context.Context) {
	scans := make(chan scan, 1)
	w.scans, w.tip = scans, cmp.Or(w.tip, w.Run.Tip)
	go func() {
		began := time.Now()
		paths, err := w.Repo.Differing(ctx)
		scans <- scan{paths, began, time.Since(began), err}
	}()
}

func (w *Watcher) report(outside state.Outside) {
	w.found.Writes, w.found.Warnings = append(w.found.Writes, outside), append(w.found.Warnings, outside.String())
}

func (w *Watcher) take() (found Findings) {
	found, w.found = w.found, Findings{}
	return found
}

// Tick is called regularly.
func (w *Watcher) Tick() Findings {
	select {
	case scan := <-w.scans:
		w.scanned(scan, false)
		w.watchSettings()
	default:
		if w.scans == nil && len(w.Run.Running) > 0 && time.Now().After(w.next) {
			w.startScan(context.Background())
		}
	}
	return w.take()
}

// Finish takes a last look, when nothing else is running.
func (w *Watcher) Finish(agentStarted bool) Findings {
	if w.scans != nil {
		w.scanned(<-w.scans, false)
	}
	if agentStarted {
		ctx, cancel := context.WithTimeout(context.Background(), lastLookLimit)
		defer cancel()
		w.startScan(ctx)
		w.scanned(<-w.scans, true)
	}
	w.watchSettings()
	w.reportInstalls()
	w.reportLeftovers()
	return w.take()
}

// reportLeftovers names the files that a switch of branches left staged by racing with a landing.
func (w *Watcher) reportLeftovers() {
	from := cmp.Or(w.tip, w.Run.Base)
	if w.Run.Tip == "" || from == w.Run.Tip {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastLookLimit)
	defer cancel()
	found, _ := w.Repo.Leftovers(ctx, from, w.Run.Tip, w.Run.Started) // a report is no reason to fail
	for _, dir := range slices.Sorted(maps.Keys(found)) {
		var words []string
		for _, name := range found[dir] {
			words = append(words, placeholder.Quote(name))
		}
		w.found.Warnings = append(w.found.Warnings, fmt.Sprintf("A switch of branches seems to have raced with a landing, and left changes staged in %s. The branches are right. Unless you staged them, drop them there with:\n  git --literal-pathspecs restore --staged --worktree -- %s",
			text.Name(dir), text.Line(strings.Join(words, " "))))
	}
}

func (w *Watcher) scanned(scan scan, final bool) {
	w.scans, w.next = nil, time.Now().Add(max(scanEvery, scanShare*scan.took))
	if scan.err != nil {
		return // a report is no reason to stop; the next scan covers the same time
	}
	differs := map[string]bool{}
	for _, name := range scan.paths {
		differs[name] = true
	}
	opening := w.first == nil
	if opening {
		w.first, w.reported, w.last = differs, map[string]bool{}, scan.began
	}
	landing := w.landingPaths()
	gone, units := map[string]bool{}, map[string]bool{}
	var outside state.Outside
	// What differed at first and no longer does may have been reverted or deleted.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(scan.paths, maps.Keys(w.first))))) {
		// A fast-forward's files differ for a moment, and then have a new time.
		if w.reported[name] || w.ownsFile(name) || landing[name] && (!final || !differs[name]) {
			if w.gone[name] {
				gone[name] = true
			}
			continue
		}
		from, to := w.last, time.Now()
		var stat unix.Stat_t
		if unix.Lstat(filepath.Join(w.Repo.Root, name), &stat) == nil {
			from = time.Unix(stat.Ctim.Unix())
			to = from
		} else if gone[name] = true; opening || w.gone[name] {
			continue
		}
		if to.Before(w.Run.Started) || w.isOutput(name) {
			continue
		}
		if w.runningBetween(from, to, units) {
			w.reported[name] = true
			outside.Paths = append(outside.Paths, name)
		}
	}
	w.gone, w.last = gone, scan.began
	if len(outside.Paths) == 0 {
		return
	}
	outside.Units = slices.Sorted(maps.Keys(units))
	outside.More = max(0, len(outside.Paths)-mostOutside)
	outside.Paths, outside.Units = outside.Paths[:len(outside.Paths)-outside.More], outside.Units[:min(len(units), mostOutside)]
	w.report(outside)
}

// landingPaths are those that the branch has changed since we took over, or is about to.
func (w *Watcher) landingPaths() map[string]bool {
	var names []string
	if from := w.tip; from != "" && from != w.Run.Tip {
		changes, _ := w.Repo.Changes(context.Background(), from, w.Run.Tip) // at worst the report names too much
		names = git.Paths(changes)
	}
	for _, u := range w.Run.Queue {
		names = append(names, u.Paths...)
	}
	paths := map[string]bool{}
	for _, name := range names {
		paths[name] = true
	}
	return paths
}

// runningBetween adds to units those that had an attempt open in that time, and reports whether any had.
func (w *Watcher) runningBetween(from, to time.Time, units map[string]bool) (found bool) {
	for _, u := range w.Run.Units {
		for _, a := range u.History {
			// The journal's times are cut to milliseconds, and the file system's run a tick behind.
			if a.Site == "" && !a.Started.Before(w.Run.Started) && !a.Started.After(to.Add(10*time.Millisecond)) && (a.Outcome == "" || a.Ended.Add(time.Millisecond).After(from)) {
				units[u.ID], found = true, true
			}
		}
	}
	return found
}

// ownsFile reports whether we write the file, or it is one that editors and the desktop keep writing.
func (w *Watcher) ownsFile(name string) bool {
	base := path.Base(name)
	for _, own := range w.Own {
		// The second case is the temporary file that replaces it.
		if own != "" && (name == own || path.Dir(name) == path.Dir(own) && strings.HasPrefix(base, "."+path.Base(own))) {
			return true
		}
	}
	return base == ralph.LastBranchName || base == ".DS_Store" || strings.HasSuffix(base, ".swp")
}

// isOutput reports whether our own output was redirected to the file.
func (w *Watcher) isOutput(name string) bool {
	info, err := os.Stat(filepath.Join(w.Repo.Root, name))
	return err == nil && slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(out *os.File) bool {
		own, err := out.Stat()
		return err == nil && os.SameFile(info, own)
	})
}
