package main

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func TestGCPercent(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 4 * text.MB: 400, 16 * text.MB: 100, 40 * text.MB: 40, 1000 * text.MB: 25} {
		if got := gcPercent(live); got != want {
			t.Errorf("%d bytes live: got %d, want %d", live, got, want)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	for live, want := range map[uint64]int64{0: 64 * text.MB, 40 * text.MB: 64 * text.MB, 400 * text.MB: 510 * text.MB} {
		if got := memoryLimit(live); got != want {
			t.Errorf("%d bytes live: got %d, want %d", live, got, want)
		}
	}
}
