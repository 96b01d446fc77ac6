package sched

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestCountFindings(t *testing.T) {
	r := state.New()
	for _, step := range []struct {
		files string
		// record is nil if nothing is journalled.
		record, all map[string]int
	}{
		{"a a b", map[string]int{"a": 2, "b": 1}, map[string]int{"a": 2, "b": 1}},
		{"b a a", nil, map[string]int{"a": 2, "b": 1}},
		{"b c", map[string]int{"a": 0, "c": 1}, map[string]int{"b": 1, "c": 1}},
	} {
		var findings []worker.Finding
		for _, file := range strings.Fields(step.files) {
			findings = append(findings, worker.Finding{File: file})
		}
		var want []state.FindingCounts
		if step.record != nil {
			want = []state.FindingCounts{{Command: "lint", Files: step.record}}
		}
		got := CountFindings(r, "lint", findings)
		r.Apply(state.Event{Findings: got, Effects: &state.Effects{}})
		if f := r.FindingsOf("lint"); !reflect.DeepEqual(got, want) || f.Before != 3 || f.Now != len(findings) || !reflect.DeepEqual(f.Files, step.all) {
			t.Errorf("%s: recorded %v, and has %+v", step.files, got, f)
		}
	}
}

func TestRatchetFlags(t *testing.T) {
	const found = "a.c:1: wrong"
	for want, f := range map[string]worker.Failure{
		`--ratchet 'lint '\''a'\'''`:        {Gate: "lint 'a'", Reason: "gate `lint 'a'` exited 1", Output: found},
		"--ratchet with the gate's command": {Gate: "lint hunter2", Reason: "gate `lint ***` exited 1", Output: found},
		"":                                  {Gate: "lint", Reason: "gate `lint` exited 127", Output: "lint is missing"},
	} {
		if got := RatchetFlags(f); got != want {
			t.Errorf("%s: got %q, want %q", f.Gate, got, want)
		}
	}
}
