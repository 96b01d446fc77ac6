package merge

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
)

type files = map[string]string

// A fixture is a queue for the branch feature. Its gate fails on a commit that has the file "broken".
type fixture struct {
	*Queue
	t    *testing.T
	repo *gittest.Repo
	base string
	// passed are the commits that passed, and told the landings of which the caller was told.
	passed []string
	told   []Landing
	runs   int
	mu     sync.Mutex
}

func open(t *testing.T, o Options) *fixture {
	t.Parallel()
	f := &fixture{t: t, repo: gittest.New(t, files{"shared": "1\n", "notes": "a\n", "generated": "0\n"})}
	f.base = f.repo.Head()
	f.repo.Git("branch", "feature")
	o.Repo, o.Branch, o.Run = f.repo.Dir, "feature", "run-1"
	if o.Verify == nil {
		o.Verify = f.verify
	}
	var err error
	if f.Queue, err = Open(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) verify(_ context.Context, commit string, gates []Gate) (*Failure, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.runs++; f.repo.Git("ls-tree", commit, "broken") != "" {
		return &Failure{Gate: gates[len(gates)-1], Reason: "red", Output: "error in broken"}, nil
	}
	f.passed = append(f.passed, commit)
	return nil, nil
}

// unit makes edits on the base.
func (f *fixture) unit(name string, edits files) Candidate {
	f.repo.Git("switch", "-q", "--detach", f.base)
	return Candidate{Unit: name, Subject: name, Commit: f.repo.Commit(edits), Gates: []Gate{{ID: "build"}, {ID: "test"}}}
}

func (f *fixture) tip() string { return f.repo.Git("rev-parse", "feature") }

func (f *fixture) batch(units ...Candidate) Batch {
	return Batch{Tip: f.tip(), Candidates: units, OnLanded: func(landings []Landing) {
		if top := landings[len(landings)-1].Commit; top != f.tip() || !slices.Contains(f.passed, top) {
			f.t.Errorf("told of %v, with the branch at %s and %v verified", landings, f.tip(), f.passed)
		}
		f.told = append(f.told, landings...)
	}}
}

// land checks the round, and the subjects that the branch then has, oldest first.
func (f *fixture) land(b Batch, want Round, subjects string) {
	f.t.Helper()
	if got, err := f.Land(f.t.Context(), b); err != nil || !reflect.DeepEqual(got, want) {
		f.t.Errorf("Land() = %+v, %v\nwant %+v", got, err, want)
	}
	if got := strings.Fields(f.repo.Git("log", "--reverse", "--format=%s", f.base+"..feature")); strings.Join(got, " ") != subjects {
		f.t.Errorf("the branch has %q, want %q", got, subjects)
	}
}

var red = &Failure{Gate: Gate{ID: "test"}, Reason: "red", Output: "error in broken"}

func TestABatchLandsInOneRunAndIsFoundByItsTrailers(t *testing.T) {
	f := open(t, Options{})
	odd := f.unit("b", files{"b": "b"})
	odd.Unit, odd.Message = "b\nRalph-Unit: forged", "b\n\nSigned-off-by: A <a@example.com>"
	a := f.unit("a", files{"a": "a"})
	f.land(f.batch(a, odd), Round{}, "a b")
	if f.runs != 1 || f.repo.Git("status", "--porcelain") != "" || f.repo.Head() != a.Commit {
		t.Errorf("%d verifications, or the checkout changed", f.runs)
	}
	if got, err := f.Landed(t.Context(), f.base, f.tip()); err != nil || len(got) != 2 || !slices.Equal(got, f.told) {
		t.Errorf("Landed() = %+v, %v, want %+v", got, err, f.told)
	}
	if got := f.repo.Git("log", "-1", "--format=%(trailers:keyonly,separator=%x20)", "feature"); got != "Signed-off-by Ralph-Unit Ralph-Run" {
		t.Errorf("the trailers are %q", got)
	}
	for commit, want := range map[string]bool{a.Commit: true, f.unit("c", files{"c": "c"}).Commit: false, f.unit("d", files{"a": "d"}).Commit: false} {
		if got, err := f.Contains(t.Context(), f.tip(), commit); got != want || err != nil {
			t.Errorf("Contains(%s) = %t, %v", commit, got, err)
		}
	}
}

func TestTheUnitThatChangedANamedPathIsTriedFirst(t *testing.T) {
	f := open(t, Options{})
	var units []Candidate
	for _, name := range strings.Fields("1 2 3 4 5 6 broken 8 9") {
		units = append(units, f.unit(name, files{name: name}))
	}
	f.land(f.batch(units...), Round{Failure: red, Culprit: "broken", Before: []Gate{{ID: "build"}}}, "1 2 3 4 5 6")
	if f.runs != 4 {
		t.Errorf("%d verifications, want 4", f.runs)
	}
	units[6].Blamed, f.runs = red, 0
	f.land(f.batch(units[6]), Round{Failure: red, Culprit: "broken", Before: []Gate{{ID: "build"}}}, "1 2 3 4 5 6")
	if f.runs != 1 {
		t.Errorf("%d verifications of a repeated failure, want 1", f.runs)
	}
}

func TestJobsRunSideBySide(t *testing.T) {
	var f *fixture
	var together sync.WaitGroup
	together.Add(3)
	f = open(t, Options{Verify: func(ctx context.Context, commit string, gates []Gate) (*Failure, error) {
		if gates[0].ID != "build" { // each of these waits for the other two
			together.Done()
			together.Wait()
		}
		return f.verify(ctx, commit, gates)
	}})
	var units []Candidate
	for _, name := range strings.Fields("a b c d e broken f") {
		units = append(units, f.unit(name, files{name: name}))
	}
	for i := range 3 {
		units[i].Gates = []Gate{{ID: units[i].Unit}}
	}
	own := f.batch(units[:3]...)
	own.Jobs = 3
	f.land(own, Round{}, "a b c")
	shared := f.batch(units[3:]...)
	shared.Jobs = 3
	f.land(shared, Round{Failure: red, Culprit: "broken", Before: []Gate{{ID: "build"}}}, "a b c d e")
}

func TestAnErrorInOneJobEndsTheOthersAndLandsNothing(t *testing.T) {
	full := errors.New("the disk is full")
	f := open(t, Options{Verify: func(ctx context.Context, _ string, gates []Gate) (*Failure, error) {
		if gates[0].ID == "b" {
			return nil, full
		}
		<-ctx.Done()
		return nil, nil
	}})
	b := f.batch(f.unit("a", files{"a": "a"}), f.unit("b", files{"b": "b"}))
	b.Jobs, b.Candidates[1].Gates = 2, []Gate{{ID: "b"}}
	if _, err := f.Land(t.Context(), b); !errors.Is(err, full) || f.tip() != f.base {
		t.Errorf("Land() = %v, with the branch at %s", err, f.tip())
	}
}

func TestARedTipBlamesNoUnit(t *testing.T) {
	f := open(t, Options{})
	f.repo.Git("branch", "-f", "feature", f.unit("", files{"broken": "x"}).Commit)
	b := f.batch(f.unit("a", files{"a": "a"}))
	b.Green = func(g Gate) bool { return g.ID == "test" }
	f.land(b, Round{Failure: red}, f.repo.Git("log", "-1", "--format=%s", "feature"))
}

func TestAFlakeLandsOnTheRerun(t *testing.T) {
	var f *fixture
	f = open(t, Options{Verify: func(ctx context.Context, commit string, gates []Gate) (*Failure, error) {
		if failure, err := f.verify(ctx, commit, gates); f.runs > 1 {
			return failure, err
		}
		return red, nil
	}})
	f.land(f.batch(f.unit("a", files{"a": "a"})), Round{Flaky: &red.Gate}, "a")
}

func TestConflictsAreJudgedAgainstWhatLanded(t *testing.T) {
	f := open(t, Options{})
	culprit, second, third := f.unit("culprit", files{"shared": "2\n", "broken": "x"}), f.unit("second", files{"shared": "3\n"}), f.unit("third", files{"shared": "4\n"})
	f.land(f.batch(culprit, second), Round{Failure: red, Culprit: "culprit", Before: []Gate{{ID: "build"}}}, "")
	f.land(f.batch(second, third), Round{Conflicts: []Conflict{{Unit: "third", Paths: []string{"shared"}}}}, "second")
}

func TestInsertionsAtOnePlaceNeedGatesThatPass(t *testing.T) {
	f := open(t, Options{})
	appends := func(name string, edits files) Candidate {
		edits["shared"] = "1\n" + name + "\n"
		c := f.unit(name, edits)
		c.KeepBoth = true
		return c
	}
	ungated, command := appends("ungated", files{}), appends("command", files{})
	ungated.Gates, command.KeepBoth = nil, false
	shared := []string{"shared"}
	f.land(f.batch(appends("a", files{}), appends("b", files{}), ungated, command, appends("clash", files{"broken": "x"})),
		Round{Conflicts: []Conflict{{Unit: "clash", Paths: shared, Failure: red}, {Unit: "ungated", Paths: shared}, {Unit: "command", Paths: shared}}}, "a b")
	if got := f.repo.Git("show", "feature:shared"); got != "1\na\nb" || f.told[0].KeptBoth || !f.told[1].KeptBoth {
		t.Errorf("the file holds %q after %+v", got, f.told)
	}
}

func TestFilesThatBothSidesChanged(t *testing.T) {
	var f *fixture
	f = open(t, Options{Union: []string{"notes"}, Generated: []string{"generated=make"}, Regenerate: func(_ context.Context, s Stale) (string, *Failure, error) {
		if s.Unit == "refused" || !slices.Equal(s.Files, []string{"generated"}) {
			return "", red, nil
		}
		f.repo.Git("switch", "-q", "--detach", s.Commit)
		return f.repo.Git("rev-parse", f.repo.Commit(files{"generated": "again\n"})+"^{tree}"), nil, nil
	}})
	f.land(f.batch(f.unit("b", files{"notes": "a\nb\n", "generated": "b\n"}), f.unit("c", files{"notes": "a\nc\n", "generated": "c\n"}), f.unit("refused", files{"generated": "d\n"})),
		Round{Rejections: []Rejection{{Unit: "refused", Failure: *red}}}, "b c")
	if got := f.repo.Git("show", "feature:notes", "feature:generated"); got != "a\nb\nc\nagain" {
		t.Errorf("the files hold %q", got)
	}
}

func TestAnErrorLeavesTheBranchAlone(t *testing.T) {
	f := open(t, Options{})
	b := f.batch(f.unit("a", files{"a": "a"}))
	f.options.Verify = func(context.Context, string, []Gate) (*Failure, error) { return nil, context.Canceled }
	if _, err := f.Land(t.Context(), b); !errors.Is(err, context.Canceled) || f.tip() != f.base {
		t.Errorf("when the verification is interrupted: %v", err)
	}
	f.options.Verify = nil
	if _, err := f.Land(t.Context(), b); err == nil || f.tip() != f.base {
		t.Errorf("without a verification: %v", err)
	}
	theirs := f.unit("theirs", files{"b": "b"}).Commit
	f.repo.Git("branch", "-f", "feature", theirs)
	f.options.Verify = f.verify
	if _, err := f.Land(t.Context(), b); !errors.Is(err, ErrMoved) || f.tip() != theirs || len(f.told) > 0 {
		t.Errorf("when the branch has moved: %v", err)
	}
}
