package term

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

var began = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// busyBoard has $1 in the journal, $0.50 in flight, and a stale report that must not count.
func busyBoard() board {
	ids := []string{"ended", "部品/とても長い名前のボタン.tsx", "plain.go", "stale.go"}
	r := state.New()
	var plan state.Plan
	for rank, id := range ids {
		plan.Units = append(plan.Units, state.Spec{ID: id, Rank: rank})
	}
	r.Apply(state.Event{Time: began, Plan: &plan, Start: &state.Start{Settings: map[string]string{"attempts": "3", "budget": "6"}}})
	for _, id := range ids {
		r.Apply(state.Event{Time: began, Begin: &state.Begin{Unit: id}})
	}
	r.Apply(state.Event{Time: began, End: state.EndOf("ended", worker.Result{Usage: worker.Usage{CostUSD: new(1.0)}}),
		Move: &state.Move{Unit: "ended", To: state.Queued}, Wait: &state.Wait{Reason: "usage limit", Until: began.Add(time.Hour)}})
	half := worker.Usage{CostUSD: new(0.5)}
	live := view.Live{Merger: view.Activity{Stage: "landing 1 unit", Landing: true, Action: "make test", Since: began}, Workers: map[string]view.Activity{
		"ended": {Stage: "gate", Since: began, Usage: half},
		ids[1]:  {Stage: "agent", Since: began, Usage: half, Action: "Edit 👩‍💻 \x1b[2J表\nthen more"},
		ids[2]:  {Stage: "wait", Since: began},
		ids[3]:  {Stage: "gate", Since: began.Add(-time.Minute), Usage: half},
	}}
	var order rowOrder
	order.update(r.Running)
	return newBoard(r, live, order, 0, began.Add(65*time.Second))
}

func TestFrameSays(t *testing.T) {
	got := strings.Join(new(layout).frame(busyBoard(), size{120, 40}), "\n")
	for _, want := range []string{
		"  部品/とても長い名前のボタン.tsx  attempt 1/3  agent    1:05  Edit 👩‍💻 表 then more\n",
		"  plain.go                         attempt 1/3  wait     1:05\n",
		"  stale.go                         attempt 1/3  prepare  1:05\n",
		"Wait   58:55 more, until ",
		"Queue  1 to land · merger: landing 1 unit, 1:05 · make test\n",
		"Cost   $1.50 of $6.00 (25%), with $0.50 in flight",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestFrameFitsEveryWindow(t *testing.T) {
	b, l := busyBoard(), layout{style: true}
	for width := 1; width < 90; width++ {
		for height := 1; height < 18; height++ {
			lines := l.frame(b, size{width, height})
			if len(lines) >= height {
				t.Fatalf("%d lines in %dx%d", len(lines), width, height)
			}
			for _, line := range lines {
				if ansi.StringWidth(line) >= width {
					t.Fatalf("%q fills %d columns", line, width)
				}
			}
		}
	}
}

func TestSeatsStay(t *testing.T) {
	a, b, c := new(state.Unit), new(state.Unit), new(state.Unit)
	var s rowOrder
	s.update([]*state.Unit{a, b})
	s.update([]*state.Unit{b, c})
	if len(s) != 2 || s[0] != c || s[1] != b {
		t.Error("the new unit did not take the free row")
	}
}

func TestScreenWritesOnlyChanges(t *testing.T) {
	var s screen
	frame := []string{strings.Repeat("表", 15), "two"}
	s.show(frame, size{80, 24})
	if out := s.show(frame, size{80, 24}); out != "" {
		t.Errorf("the same frame wrote %q", out)
	}
	// At 15 columns a row holds seven wide characters, so the first line has wrapped to three.
	if out := s.show([]string{"one"}, size{15, 24}); strings.Count(out, ansi.CursorUp(1)) != 4 {
		t.Errorf("a narrowed window got %q", out)
	}
}
