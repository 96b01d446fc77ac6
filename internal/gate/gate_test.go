package gate

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestIdentity(t *testing.T) {
	a, b := Gate{Command: "x", Env: Unit{ID: "a"}.Env()}, Gate{Command: "x", Env: Unit{ID: "b"}.Env()}
	formatter, late := a, a
	formatter.Label, late.Merge = "formatter", true
	if got := Distinct([]Gate{a, b, late, formatter, b}); !reflect.DeepEqual(got, []Gate{a, b, formatter}) {
		t.Errorf("the distinct gates are %v", got)
	}
	if a.SharedID() != b.SharedID() || a.SharedID() == a.ID() || formatter.ID().Command() != "x" {
		t.Errorf("the ids are %q, %q and %q", a.SharedID(), b.SharedID(), formatter.ID())
	}
}

func TestFind(t *testing.T) {
	known := Verdicts{}
	known.Add(Verdict{Tree: "1", Gate: "a"}, Verdict{Tree: "1", Gate: "red"}, Verdict{Tree: "2", Gate: "b", Passed: true})
	known.Add(Verdict{Tree: "1", Gate: "a", Passed: true})
	for list, want := range map[string]int{"a": 1, "a red b": 2, "red a": 1, "a b": 0, "b red": 0} {
		var gates []Gate
		for command := range strings.FieldsSeq(list) {
			gates = append(gates, Gate{Command: command})
		}
		if got := known.Find("1", gates); len(got) != want || want > 0 && got[want-1].Passed != (list == "a") {
			t.Errorf("Find(%s) = %+v, want %d", list, got, want)
		}
	}
}

func TestRunner(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	supervisor := proc.NewSupervisor(nil)
	defer supervisor.Close()
	r := Runner{Dir: dir, Tree: "tree", Exec: supervisor.Run}
	const compile = "echo $PWD/a.go:1:2: undefined: x; exit 2"
	gates := []Gate{{Command: "echo $A", Env: []string{"A=fine"}}, {Command: compile}, {Command: "true"}}
	got, err := r.RunUntilFailure(t.Context(), gates)
	if err != nil || len(got) != 2 || !got[0].Passed || strings.TrimSpace(got[0].Output) != "fine" {
		t.Fatalf("got %+v, %v", got, err)
	}
	if v := got[1]; v.Passed || v.Tree != "tree" || v.Gate != gates[1].ID() || v.Reason != "gate `"+compile+"` exited 2" ||
		len(v.Findings) != 1 || v.Findings[0].Text != "a.go:1:2: undefined: x" {
		t.Errorf("got %+v", v)
	}

	r.Timeout = 50 * time.Millisecond
	if v, err := r.Run(t.Context(), Gate{Command: "sleep 600", Label: "hook"}); err != nil || v.Reason != "hook `sleep 600` timed out after 50ms" {
		t.Errorf("got %+v, %v", v, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := r.RunUntilFailure(ctx, gates); got != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted: %+v, %v", got, err)
	}
}
