//go:build workloads

package main

import (
	"path/filepath"
	"strings"
)

// expectOrder checks that our own graph orders the files as another tool's recorded graph does.
func (w *workload) expectOrder(pattern, graph, chain string) {
	w.t.Helper()
	plan := func(order string) string {
		out := w.run(0, "ralph-fanout", "migrate", pattern, "--order", order, "--agent-cmd", "true", "--gate", "true", "--dry-run")
		_, units, _ := strings.Cut(out, "in the order they would start")
		return units
	}
	if ours, theirs := plan("imports"), plan(filepath.Join(w.shared, graph)); ours != theirs || !strings.Contains(ours, "Longest chain, "+chain) {
		w.t.Errorf("want the same plan twice, with a chain of %s:\n%s\n%s", chain, ours, theirs)
	}
}
