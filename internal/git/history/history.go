// Package history reads from a run's branch which commits are whose work, and which undo others.
package history

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A History is a stretch of a run's branch.
type History struct {
	// Commits are oldest first.
	Commits []Commit
	// Units are those that any of them is about.
	Units map[string]*Unit
}

// A Commit is ours or a person's.
type Commit struct {
	ID, Message string
	Marks       []Mark
	// Undoes are the earlier commits that it reverts: units' work, or reverts of it.
	Undoes []string
	// Units are those whose work it brings, takes off or brings back.
	Units []string
	// Cancelled says that it and others add up to nothing: it is a revert, or has been reverted.
	Cancelled bool
}

// A Unit is how one stands at the end of a History.
type Unit struct {
	// Commits hold its work, oldest first.
	Commits []string
	// RevertedBy is the commit that took its work off, if that is how it stands.
	RevertedBy string
	// Latest is the last commit that is about it.
	Latest string
}

// The kinds that only a person's revert has.
const (
	restore Kind = "restore"
	// minor takes a comment's change off, or brings it back.
	minor Kind = "minor"
)

var inverse = map[Kind]Kind{Landing: Revert, Revert: restore, restore: Revert, Comment: minor, minor: minor}

// A part is what one commit does for one unit.
type part struct {
	Mark
	commit string
	undoes []*part
	undone bool
}

func (p *part) setUndone(undone bool) {
	p.undone = undone
	for _, earlier := range p.undoes {
		earlier.setUndone(!undone)
	}
}

func inEffect(parts []*part) []*part {
	return slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.undone })
}

type reader struct {
	differ
	run string
	// own, if set, are the only commits that may be reverts without saying so.
	own              map[string]bool
	byUnit, byCommit map[string][]*part
	// places numbers the commits, and byPath has those of the first indexed that are about a unit.
	commits []Commit
	places  map[string]int
	byPath  map[string][]string
	indexed int
}

// Read returns the commits of tip that are not in since. A person's revert is told by git's
// own message or, if that was reworded or the branch rebased, by what it changes.
func Read(ctx context.Context, repo *git.Repo, run, since, tip string) (History, error) {
	return ReadAcross(ctx, repo, run, since, since, tip)
}

// ReadAcross is Read for a run that has moved on from since to base. Of the commits in base, only one that
// says so is a revert: whoever else brings the old lines back there has not decided against the unit.
func ReadAcross(ctx context.Context, repo *git.Repo, run, since, base, tip string) (History, error) {
	log, err := repo.Log(ctx, since, tip, "")
	if err != nil {
		return History{}, err
	}
	r := reader{differ: newDiffer(ctx, repo), run: run, byUnit: map[string][]*part{}, byCommit: map[string][]*part{}, places: map[string]int{}, byPath: map[string][]string{}}
	if base != since {
		own, err := repo.Log(ctx, base, tip, "")
		if err != nil {
			return History{}, err
		}
		r.own = map[string]bool{}
		for _, c := range own {
			r.own[c.ID] = true
		}
	}
	for _, logged := range log {
		r.add(Commit{ID: logged.ID, Message: logged.Message, Marks: Marks(logged.Message, run)})
	}
	r.cancel()
	h := History{Commits: r.commits, Units: map[string]*Unit{}}
	for id, parts := range r.byUnit {
		h.Units[id] = standing(parts)
	}
	return h, r.err
}

func (r *reader) add(c Commit) {
	var parts []*part
	for _, m := range net(c.Marks) {
		p := &part{Mark: m}
		if m.Kind == Revert {
			p.undoes = slices.DeleteFunc(inEffect(r.byUnit[m.Unit]), func(p *part) bool { return p.Kind != Landing && p.Kind != Comment })
		}
		parts = append(parts, p)
	}
	if len(c.Marks) == 0 {
		parts = r.byHand(c)
	}
	for _, p := range parts {
		p.commit = c.ID
		p.setUndone(false)
		r.byUnit[p.Unit], c.Units = append(r.byUnit[p.Unit], p), append(c.Units, p.Unit)
		for _, earlier := range p.undoes {
			c.Undoes = append(c.Undoes, earlier.commit)
		}
	}
	c.Undoes, c.Units = r.newestFirst(c.Undoes), slices.Compact(slices.Sorted(slices.Values(c.Units)))
	r.byCommit[c.ID], r.places[c.ID], r.commits = parts, len(r.commits), append(r.commits, c)
}

// net leaves one mark for each unit. A squash lists its commits in either order, so they are counted.
func net(marks []Mark) (left []Mark) {
	counts := map[Mark]int{}
	for _, m := range marks {
		counts[m]++
	}
	seen := map[string]bool{}
	for _, m := range marks {
		switch landings, reverts := counts[Mark{m.Unit, Landing}], counts[Mark{m.Unit, Revert}]; {
		case landings > reverts:
			m.Kind = Landing
		case reverts > 0:
			m.Kind = Revert
		}
		if !seen[m.Unit] {
			seen[m.Unit], left = true, append(left, m)
		}
	}
	return left
}

func (r *reader) newestFirst(commits []string) []string {
	slices.SortFunc(commits, func(a, b string) int { return r.places[b] - r.places[a] })
	return slices.Compact(commits)
}

var revertsCommit = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{7,64})\b`)

// byHand returns what a person's commit undoes.
func (r *reader) byHand(c Commit) (parts []*part) {
	var named []string
	for _, match := range revertsCommit.FindAllStringSubmatch(c.Message, -1) {
		if i := slices.IndexFunc(r.commits, func(c Commit) bool { return strings.HasPrefix(c.ID, match[1]) }); i >= 0 {
			named = append(named, r.commits[i].ID)
		} else if old, err := r.repo.ReadCommit(r.ctx, match[1]); err == nil {
			// The unit may have been merged, so that its commit is older than the base.
			for _, m := range net(Marks(old.Message, r.run)) {
				if r.byUnit[m.Unit] == nil {
					parts = append(parts, &part{Mark: Mark{m.Unit, inverse[m.Kind]}})
				}
			}
		}
	}
	if len(r.byUnit) > 0 && (r.own == nil || r.own[c.ID]) && (len(named) == 0 || !r.cancels(r.changes(c.ID), named)) {
		named = append(named, r.undoneBy(c.ID)...)
	}
	for _, id := range r.newestFirst(named) {
		for _, p := range inEffect(r.byCommit[id]) {
			parts = append(parts, &part{Mark: Mark{p.Unit, inverse[p.Kind]}, undoes: []*part{p}})
		}
	}
	return parts
}

// undoneBy returns the commits about units whose changes a commit takes back.
func (r *reader) undoneBy(commit string) (found []string) {
	for ; r.indexed < len(r.commits); r.indexed++ {
		if c := r.commits[r.indexed]; len(c.Units) > 0 {
			for _, path := range git.Paths(r.changes(c.ID)) {
				r.byPath[path] = append(r.byPath[path], c.ID)
			}
		}
	}
	changes, byPath := r.changes(commit), map[string]git.Change{}
	var all []string
	for _, c := range changes {
		byPath[c.Path], byPath[c.OldPath] = c, c
		all = append(append(all, r.byPath[c.Path]...), r.byPath[c.OldPath]...)
	}
	all = slices.DeleteFunc(r.newestFirst(all), func(id string) bool { return len(inEffect(r.byCommit[id])) == 0 })
	if len(all) == 0 || r.cancels(changes, all) {
		return all
	}
	// It may do other things too, in other files.
	takesBack := func(commits []string) bool {
		var there []git.Change
		seen := map[git.Change]bool{}
		for _, id := range commits {
			for _, path := range git.Paths(r.changes(id)) {
				if c, ok := byPath[path]; ok && !seen[c] {
					seen[c], there = true, append(there, c)
				}
			}
		}
		// Lines that it only removes may have moved to those.
		return r.cancels(there, commits) && (len(there) == len(changes) || slices.ContainsFunc(there, r.addsLines))
	}
	ofUnit := map[string][]string{}
	for _, id := range all {
		unit := r.byCommit[id][0].Unit
		ofUnit[unit] = append(ofUnit[unit], id)
	}
	for _, commits := range ofUnit {
		for n := 1; n <= len(commits); n++ {
			if takesBack(commits[:n]) {
				found = append(found, commits[:n]...)
				break
			}
		}
	}
	return found
}

// cancel marks the reverts that do nothing else, with what they undo. A revert of a revert goes with that.
func (r *reader) cancel() {
	cancelled := func(id string) bool { return r.commits[r.places[id]].Cancelled }
	for i := range slices.Backward(r.commits) {
		c := &r.commits[i]
		if len(c.Undoes) > 0 && !c.Cancelled && !slices.ContainsFunc(c.Undoes, cancelled) && r.cancels(r.changes(c.ID), c.Undoes) {
			c.Cancelled = true
			for _, id := range c.Undoes {
				r.commits[r.places[id]].Cancelled = true
			}
		}
	}
}

func standing(parts []*part) *Unit {
	u := &Unit{Latest: parts[len(parts)-1].commit}
	landed := false
	for _, p := range inEffect(parts) {
		switch p.Kind {
		case Landing:
			u.Commits, u.RevertedBy, landed = append(u.Commits, p.commit), "", true
		case Comment:
			u.Commits = append(u.Commits, p.commit)
		case Revert:
			if !landed {
				u.Commits, u.RevertedBy = nil, p.commit
			}
		case restore:
			if u.RevertedBy = ""; len(u.Commits) == 0 {
				u.Commits = []string{p.commit}
			}
		case minor:
		}
	}
	return u
}
