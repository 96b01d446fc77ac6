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

// softLimit is what the runtime tries to stay within, by collecting sooner and by returning free pages to the system.
const softLimit = 64 * text.MB

// memoryLimit raises softLimit for a run that could keep to it only by collecting all the time.
func memoryLimit(live uint64) int64 {
	return int64(max(softLimit, live+live/4+10*text.MB))
}

// paceCollector applies both now and after each collection, unless the user has set GOGC or GOMEMLIMIT.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	live, stacks := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	debug.SetGCPercent(gcPercent(live))
	debug.SetMemoryLimit(memoryLimit(live + stacks))
	runtime.AddCleanup(new(*int), func(again func()) { again() }, paceCollector)
}
