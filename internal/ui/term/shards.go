package term

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

var shardColours = map[state.ShardState]string{state.ShardWaiting: yellow, state.ShardOpen: cyan, state.ShardMerged: green, state.ShardClosed: faint}

// Shards prints a line for each shard of a split run.
func Shards(out *os.File, r *state.Run, shards []view.ShardStatus) {
	if len(shards) == 0 {
		return
	}
	style := styleOf(out)
	fmt.Fprintf(out, "\n%s: %s\n", style.paint(bold, text.Count(len(shards), "shard")), view.ShardCounts(shards))
	for _, s := range shards {
		line := fmt.Sprintf("%s (%s; %s) %s", text.Name(s.Branch), text.Head(s.Name, 80), text.Count(len(s.Units), "unit"), s.URL)
		fmt.Fprintf(out, "  %s %s\n", style.paint(shardColours[s.State], fmt.Sprintf("%-7s", s.State)), strings.TrimSpace(line))
		if s.Reason != "" {
			fmt.Fprintf(out, "          %s\n", s.Reason)
		}
	}
	if slices.ContainsFunc(shards, func(s view.ShardStatus) bool { return s.State == state.ShardWaiting || s.State == state.ShardOpen }) {
		fmt.Fprintf(out, "Ask the forge again, and open what can be opened:\n  %s\n", style.paint(bold, view.Command(r, "pr")))
	}
}
