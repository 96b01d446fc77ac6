package worktree

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
)

const testRef = "refs/ralph-fanout/test"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func openPool(t *testing.T) (*gittest.Repo, *Pool) {
	repo := gittest.New(t, map[string]string{"a.txt": "000\n"})
	pool := must(Open(t.Context(), Options{Repo: repo.Dir, Dir: t.TempDir()}))
	t.Cleanup(pool.Close)
	return repo, pool
}

// Random calls on one slot give exactly the errors that a model of its states predicts.
func TestAnyOrderOfCalls(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	_, pool := openPool(t)
	slot := new(Slot)
	var held, checkedOut, begun, closed bool
	seen := map[string]bool{}
	for step := range 400 {
		var needsSlot, needsFiles error
		if !held || closed {
			needsSlot, needsFiles = errNotOpen, errNotOpen
		}
		if held && !checkedOut {
			needsFiles = errNotCheckedOut
		}
		var call string
		var got, want error
		switch n := random.IntN(24); {
		case n < 3 && !held && !closed:
			slot, held, checkedOut = must(pool.Acquire(ctx, Work)), true, false
		case n < 3 && closed:
			pool, closed = must(Open(ctx, pool.options)), false
			slot, held = new(Slot), false
		case n < 7:
			call, got, want = "Checkout", slot.Checkout(ctx, "HEAD"), needsSlot
			checkedOut, begun = checkedOut || want == nil, false
		case n < 11:
			call, got, want = "Begin", slot.Begin(ctx, Owner{Ref: testRef, Base: "HEAD"}), needsFiles
			begun = begun || want == nil
		case n < 13:
			call, got, want = "Run", errorOf(slot.Run(ctx, Command{Args: []string{"touch", "new"}})), needsFiles
		case n < 17:
			if call, got, want = "Snapshot", errorOf(slot.Snapshot(ctx)), needsFiles; want == nil && !begun {
				want = errNotBegun
			}
			begun = false
		case n == 17:
			call, got, want = "RemoveUnstaged", slot.RemoveUnstaged(ctx), needsFiles
		case n == 18:
			call, got, want = "Fence", errorOf(slot.Fence(ctx)), needsSlot
		case n == 19:
			call, got, want = "Discard", slot.Discard("no-such-cache"), needsSlot
		case n == 20:
			call, got, want = "Generate", errorOf(slot.Generate(ctx, "HEAD", func() error { return nil }, func(string) bool { return true })), needsSlot
			checkedOut = checkedOut && want != nil
		case n < 23:
			slot.Release()
			held = held && closed
		default:
			pool.Close()
			closed = true
		}
		if !errors.Is(got, want) {
			t.Fatalf("step %d: %s returned %v, want %v", step, call, got, want)
		}
		seen[fmt.Sprint(call, ": ", want)] = true
		if len(slot.Provided()) > 0 || slot.DeriveCommand() != "" {
			t.Fatalf("step %d: a project without set-up has provided files", step)
		}
	}
	pool.Close()
	for _, outcome := range []string{"Snapshot: <nil>", "Snapshot: " + errNotBegun.Error(), "Begin: " + errNotCheckedOut.Error(), "Run: " + errNotOpen.Error()} {
		if !seen[outcome] {
			t.Errorf("no step reached %s", outcome)
		}
	}
}

func TestPoolThatIsNotOpen(t *testing.T) {
	ctx := t.Context()
	repo, closed := openPool(t)
	closed.Close()
	for _, p := range []*Pool{closed, {}} {
		for i, err := range []error{errorOf(p.Acquire(ctx, Work)), errorOf(p.AcquireAll(ctx, Work)), p.Grow(ctx, Work, repo.Head()), p.Recover(ctx, ""), errorOf(p.Remove()),
			errorOf(p.SetManual(ctx, Manual{}, "x", repo.Head())), errorOf(p.ReadManual(ctx, Manual{}, "")), p.RemoveManual(Manual{})} {
			if !errors.Is(err, errNotOpen) {
				t.Errorf("call %d returned %v", i, err)
			}
		}
		if len(p.ListManual(""))+len(p.ReusedCaches())+len(p.ChangedEnvironments()) > 0 {
			t.Error("it lists something")
		}
		p.Close()
	}
}

func TestReleasedSlotCannotDisturbTheNextUser(t *testing.T) {
	_, pool := openPool(t)
	first := must(pool.Acquire(t.Context(), Work))
	first.Release()
	second := must(pool.Acquire(t.Context(), Work))
	first.Release()
	if third := must(pool.Acquire(t.Context(), Work)); second.Dir() != first.Dir() || third.Dir() == second.Dir() {
		t.Errorf("got %s, %s and %s; want the first again, then another", first.Dir(), second.Dir(), third.Dir())
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	ctx := t.Context()
	repo, pool := openPool(t)
	slot := must(pool.Acquire(ctx, Work))
	if err := slot.Checkout(ctx, repo.Head()); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{errorOf(pool.Acquire(ctx, "")), "role"},
		{pool.Grow(ctx, manualRole, repo.Head()), "role"},
		{errorOf(slot.Run(ctx, Command{})), "no command"},
		{slot.Begin(ctx, Owner{Base: repo.Head()}), "name a ref below"},
		{slot.Begin(ctx, Owner{Ref: "refs/heads/main", Base: repo.Head()}), "name a ref below"},
		{slot.Begin(ctx, Owner{Ref: testRef}), "no commit"},
		{errorOf(slot.Generate(ctx, repo.Head(), nil, nil)), "function"},
		{slot.Checkout(ctx, ""), "no commit"},
		{errorOf(pool.SetManual(ctx, Manual{}, "x", repo.Head())), "no commit"},
		{errorOf(pool.SetManual(ctx, Manual{Dir: repo.Dir, Base: repo.Head()}, "x", repo.Head())), "not a worktree"},
		{pool.RemoveManual(Manual{Dir: repo.Dir}), "not a worktree"},
		{Manual{}.MarkKept(""), "not a worktree"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
}

// A program may edit the files itself, within the step of the clock in which they were checked out.
// Linux before 6.13 then gives a file the same time again.
func TestEditStraightAfterBegin(t *testing.T) {
	ctx := t.Context()
	repo, pool := openPool(t)
	slot := must(pool.Acquire(ctx, Work))
	base := repo.Head()
	for i := 1; i <= 40; i++ {
		content := fmt.Sprintf("%03d", i)
		if err := errors.Join(slot.Checkout(ctx, base), slot.Begin(ctx, Owner{Ref: testRef, Base: base}),
			os.WriteFile(filepath.Join(slot.Dir(), "a.txt"), []byte(content+"\n"), 0o644)); err != nil {
			t.Fatal(err)
		}
		if got := repo.Git("show", must(slot.Snapshot(ctx)).Commit+":a.txt"); got != content {
			t.Fatalf("the snapshot holds %s, want %s", got, content)
		}
	}
}
