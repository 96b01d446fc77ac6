package run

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
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// The checkout is scanned at most this often, and for at most this part of the time.
	scanEvery = 10 * time.Second
	scanShare = 400
	// mostOutside bounds the names in one record of the journal.
	mostOutside = 50
)

// A checkoutWatch notices writes to the user's checkout. Git says which files
// differ and their change times say when, so a rare scan still names the right units.
type checkoutWatch struct {
	// scans carries the result of the scan under way, and is nil without one.
	scans chan checkoutScan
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
	// lineEnds are the kinds that we have warned of.
	lineEnds []string
}

type checkoutScan struct {
	paths []string
	began time.Time
	took  time.Duration
	err   error
}

func (l *loop) scanCheckout(ctx context.Context) {
	if l.checkout.settings == nil {
		l.checkout.settings, l.checkout.undone = l.repo.WatchSettings(ctx), map[string]bool{}
	}
	scans := make(chan checkoutScan, 1)
	l.checkout.scans, l.checkout.tip = scans, cmp.Or(l.checkout.tip, l.Run.Tip)
	go func() {
		began := time.Now()
		paths, err := l.repo.Differing(ctx)
		scans <- checkoutScan{paths, began, time.Since(began), err}
	}()
}

// watchCheckout is called on every tick.
func (l *loop) watchCheckout() {
	select {
	case scan := <-l.checkout.scans:
		l.scanned(scan, false)
		l.watchSettings()
	default:
		if w := l.checkout; w.scans == nil && len(l.open) > 0 && time.Now().After(w.next) {
			l.scanCheckout(l.ctx)
		}
	}
}

// lastLookAtCheckout comes when nothing else is running.
func (l *loop) lastLookAtCheckout() {
	if l.checkout.scans != nil {
		l.scanned(<-l.checkout.scans, false)
	}
	if l.agentStarted {
		ctx, cancel := context.WithTimeout(l.ctx, signalHookLimit)
		defer cancel()
		l.scanCheckout(ctx)
		l.scanned(<-l.checkout.scans, true)
	}
	l.watchSettings()
	l.reportInstalls()
	l.reportLeftovers()
}

// reportLeftovers names the files that a switch of branches left staged by racing with a landing.
func (l *loop) reportLeftovers() {
	from := cmp.Or(l.checkout.tip, l.Run.Base)
	if l.Run.Tip == "" || from == l.Run.Tip {
		return
	}
	ctx, cancel := context.WithTimeout(l.ctx, signalHookLimit)
	defer cancel()
	found, _ := l.repo.Leftovers(ctx, from, l.Run.Tip, l.Run.Started) // a report is no reason to fail
	for _, dir := range slices.Sorted(maps.Keys(found)) {
		var words []string
		for _, name := range found[dir] {
			words = append(words, placeholder.Quote(name))
		}
		l.Warnings = append(l.Warnings, fmt.Sprintf("A switch of branches seems to have raced with a landing, and left changes staged in %s. The branches are right. Unless you staged them, drop them there with:\n  git --literal-pathspecs restore --staged --worktree -- %s",
			text.Name(dir), text.Line(strings.Join(words, " "))))
	}
}

func (l *loop) scanned(scan checkoutScan, final bool) {
	w := &l.checkout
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
	landing := l.landingPaths()
	gone, units := map[string]bool{}, map[string]bool{}
	var outside state.Outside
	// What differed at first and no longer does may have been reverted or deleted.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(scan.paths, maps.Keys(w.first))))) {
		// A fast-forward's files differ for a moment, and then have a new time.
		if w.reported[name] || l.ownsFile(name) || landing[name] && (!final || !differs[name]) {
			if w.gone[name] {
				gone[name] = true
			}
			continue
		}
		from, to := w.last, time.Now()
		var stat unix.Stat_t
		if unix.Lstat(filepath.Join(l.repo.Root, name), &stat) == nil {
			from = time.Unix(stat.Ctim.Unix())
			to = from
		} else if gone[name] = true; opening || w.gone[name] {
			continue
		}
		if to.Before(l.Run.Started) || l.isOutput(name) {
			continue
		}
		if l.runningBetween(from, to, units) {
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
	l.record(state.Event{Outside: &outside})
	l.Warnings = append(l.Warnings, outside.String())
}

// landingPaths are those that the branch has changed since we took over, or is about to.
func (l *loop) landingPaths() map[string]bool {
	var names []string
	if from := l.checkout.tip; from != "" && from != l.Run.Tip {
		changes, _ := l.repo.Changes(l.ctx, from, l.Run.Tip) // at worst the report names too much
		names = git.Paths(changes)
	}
	for _, u := range l.Run.Queue {
		names = append(names, u.Paths...)
	}
	paths := map[string]bool{}
	for _, name := range names {
		paths[name] = true
	}
	return paths
}

// runningBetween adds to units those that had an attempt open in that time, and reports whether any had.
func (l *loop) runningBetween(from, to time.Time, units map[string]bool) (found bool) {
	for _, u := range l.Run.Units {
		for _, a := range u.History {
			// The journal's times are cut to milliseconds, and the file system's run a tick behind.
			if a.Site == "" && !a.Started.Before(l.Run.Started) && !a.Started.After(to.Add(10*time.Millisecond)) && (a.Ended.IsZero() || a.Ended.Add(time.Millisecond).After(from)) {
				units[u.ID], found = true, true
			}
		}
	}
	return found
}

// ownsFile reports whether we write the file, or it is one that editors and the desktop keep writing.
func (l *loop) ownsFile(name string) bool {
	base := path.Base(name)
	for _, own := range []string{l.source.progress(), l.spec.Path} {
		// The second case is the temporary file that replaces it.
		if own != "" && (name == own || path.Dir(name) == path.Dir(own) && strings.HasPrefix(base, "."+path.Base(own))) {
			return true
		}
	}
	return base == ralph.LastBranchName || base == ".DS_Store" || strings.HasSuffix(base, ".swp")
}

// isOutput reports whether our own output was redirected to the file.
func (l *loop) isOutput(name string) bool {
	info, err := os.Stat(filepath.Join(l.repo.Root, name))
	return err == nil && slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(out *os.File) bool {
		own, err := out.Stat()
		return err == nil && os.SameFile(info, own)
	})
}

// escaped deals with commits that an agent got onto branches in spite of the hook.
// Others may have built on them by now, so taking them off is the user's decision.
func (l *loop) escaped(unit string, result worker.Result) {
	for _, branch := range slices.Sorted(maps.Keys(result.Escaped)) {
		message := fmt.Sprintf("The agent of %s got past our hook and put its commit %.10s on %s, without our checks.", text.Name(unit), result.Escaped[branch], text.Name(branch))
		if l.Warnings = append(l.Warnings, message); branch == l.Run.Branch {
			l.freeze(&state.Stop{State: state.Paused, Reason: state.PauseUngated,
				Detail: message + " Take it off the branch, or leave it there as if it were yours; then carry on."})
		}
	}
}
