package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// garbageAllowed is how far the heap may grow between collections. Go's default, as much again as is in
// use, makes a small run collect every few units, and doubles a large one, whose plan is in use to the end.
const garbageAllowed = 16 * text.MB

// gcPercent is the GOGC that allows that much garbage beside live bytes, within bounds on the collector's work.
func gcPercent(live uint64) int {
	return int(min(max(100*garbageAllowed/max(live, 1), 25), 400))
}

// paceCollector applies gcPercent now and after each collection, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), func(again func()) { again() }, paceCollector)
}
