package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxExamples = 2
	// The examples get twice the bytes of the unit's files, within these bounds.
	minExampleBytes, maxExampleBytes = 1 << 10, 8 << 10
	// Of the landed units, so many are weighed by size, and so many read for one prompt.
	maxWeighed, maxRead = 12, 4
	// maxExampleFiles bounds the git processes that one large commit costs.
	maxExampleFiles = 10
)

// A Landed unit may serve as a worked example.
type Landed struct {
	Unit  string
	Files []string
	// Start is the commit on which work on it began, and Commit its latest on the branch.
	Start, Commit string
	FirstAttempt  bool
}

// An Example is the net change of a landed unit, as it stands on the branch.
type Example struct {
	Unit string
	// Diff has whole files, unless Partial. Unshown are the unit's other files.
	Diff    string
	Partial bool
	Unshown []string
}

// Examples picks worked examples, and remembers what git told it. The zero value needs only Repo.
type Examples struct {
	Repo *git.Repo

	sizes   map[string]int
	tests   map[string]bool
	touched map[string][]git.Change
	diffs   map[git.Change]string
}

// For returns the examples for a unit with these files that starts on tip. landed is oldest first.
func (e *Examples) For(ctx context.Context, tip string, files []string, landed []Landed) ([]Example, error) {
	if len(files) == 0 || len(landed) == 0 {
		return nil, nil
	}
	if e.sizes == nil {
		e.sizes, e.touched, e.diffs = map[string]int{}, map[string][]git.Change{}, map[git.Change]string{}
	}
	size := e.size(ctx, tip, files)
	best := e.rank(files[0], size, landed, func(l Landed) int {
		if _, ok := e.sizes[l.Unit]; !ok {
			e.sizes[l.Unit] = e.size(ctx, l.Start, l.Files)
		}
		return e.sizes[l.Unit]
	})
	room := min(max(2*size, minExampleBytes), maxExampleBytes)
	var whole, partial []Example
	for _, l := range best[:min(len(best), maxRead)] {
		changes, err := e.netChange(ctx, l, tip)
		if err != nil {
			return nil, err
		}
		if len(changes) == 0 {
			continue // it has been undone
		}
		example, err := e.show(ctx, l.Unit, changes, room)
		if err != nil {
			return nil, err
		}
		if example.Partial {
			partial = append(partial, example)
		} else if whole, room = append(whole, example), room-len(example.Diff); len(whole) == maxExamples {
			break
		}
	}
	if len(whole) == 0 {
		return partial[:min(1, len(partial))], nil
	}
	return whole, nil
}

// size adds up the files that commit has.
func (e *Examples) size(ctx context.Context, commit string, files []string) (total int) {
	for _, file := range files[:min(len(files), maxExampleFiles)] {
		_, size, _ := e.Repo.ReadStart(ctx, commit+":"+file, 0)
		total += int(size)
	}
	return total
}

// rank returns the best examples for file, of that size: landed at the first attempt, then of
// its kind, near it in the tree, and of its size. Among equals the earliest, the canaries, go first.
func (e *Examples) rank(file string, size int, landed []Landed, sizeOf func(Landed) int) []Landed {
	type scored struct {
		Landed
		likeness, apart int
	}
	all, test := make([]scored, len(landed)), filename.IsTest(file)
	for i, l := range landed {
		likeness := 0
		for _, same := range []bool{l.FirstAttempt, e.isTest(l.Files[0]) == test, path.Ext(l.Files[0]) == path.Ext(file)} {
			if likeness *= 2; same {
				likeness++
			}
		}
		all[i] = scored{Landed: l, likeness: likeness<<16 - distance(file, l.Files[0])}
	}
	better := func(a, b scored) int { return cmp.Or(b.likeness-a.likeness, a.apart-b.apart) }
	slices.SortStableFunc(all, better)
	all = all[:min(len(all), maxWeighed)]
	for i := range all {
		all[i].apart = int(math.Abs(math.Log2(float64(sizeOf(all[i].Landed)+1) / float64(size+1))))
	}
	slices.SortStableFunc(all, better)
	best := make([]Landed, len(all))
	for i := range all {
		best[i] = all[i].Landed
	}
	return best
}

func (e *Examples) isTest(file string) bool {
	if e.tests == nil {
		e.tests = map[string]bool{}
	}
	if _, ok := e.tests[file]; !ok {
		e.tests[file] = filename.IsTest(file)
	}
	return e.tests[file]
}

// distance counts the steps from one file's folder to another's.
func distance(a, b string) int {
	shared := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			shared = i + 1
		}
	}
	return strings.Count(a[shared:], "/") + strings.Count(b[shared:], "/")
}

// show fits changes into room. If the first does not fit, it gives those of its hunks that do.
func (e *Examples) show(ctx context.Context, unit string, changes []git.Change, room int) (Example, error) {
	example := Example{Unit: unit}
	for i, c := range changes {
		diff, err := e.diff(ctx, c)
		switch {
		case err != nil:
			return example, err
		case diff != "" && len(example.Diff)+len(diff) <= room:
			example.Diff += diff
		case i > 0:
			example.Unshown = append(example.Unshown, c.Path)
		default:
			hunks := diff[:strings.LastIndex(diff[:min(room, len(diff))], "\n@@ ")+1]
			if !strings.Contains(hunks, "\n@@ ") {
				hunks = ""
			}
			return Example{Unit: unit, Diff: hunks, Partial: true, Unshown: []string{c.Path}}, nil
		}
	}
	return example, nil
}

// blob returns a file's id in commit, or "" if it has none.
func (e *Examples) blob(ctx context.Context, commit, file string) (string, error) {
	id, err := e.Repo.ObjectID(ctx, commit+":"+file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return id, err
}

func writeExamples(examples []Example) string {
	if len(examples) == 0 {
		return ""
	}
	s := "Each is the net change to another unit, as it stands in your worktree. Follow their style where the task leaves it open.\n"
	for _, example := range examples {
		s += "\n### Example: " + text.Name(example.Unit) + "\n\n"
		switch names := text.List(example.Unshown); {
		case example.Diff == "":
			s += fmt.Sprintf("Its change is too long to show. The result is in %s.\n", names)
		case example.Partial:
			s += text.Fenced("diff", example.Diff) + fmt.Sprintf("\nThat is the start of its change. The whole result is in %s.\n", names)
		case len(example.Unshown) > 0:
			s += text.Fenced("diff", example.Diff) + fmt.Sprintf("\nIt also changed %s.\n", names)
		default:
			s += text.Fenced("diff", example.Diff)
		}
	}
	return s
}
