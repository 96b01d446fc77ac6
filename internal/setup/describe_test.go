package setup

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// The hashes are those in the journal of testdata/stored/paused. Other values would run users' failed units again.
func TestTheApproachHashesAsItDidInStoredRuns(t *testing.T) {
	var s Setup
	s.Settings.Permissions, s.Agents.Worker.Name, s.Gates.Commands = "edits", "claude", []string{"sh check.sh"}
	if got, want := s.approachHashes(), (state.Approach{Task: "055539df4a0b", Agent: "fe1b53fbf3af", Gates: "1668c50cd7a8"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
