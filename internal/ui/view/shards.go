package view

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// ShardStatus is one shard, as the latest `pr` found it. Only `pr` asks the forge.
type ShardStatus struct {
	Branch string           `json:"branch"`
	Name   string           `json:"name"`
	Owners []string         `json:"owners"`
	Units  []string         `json:"units"`
	State  state.ShardState `json:"state"`
	Reason string           `json:"reason,omitempty"`
	// URL is fit to be a link in a page or in Markdown.
	URL string `json:"url,omitempty"`
}

var plainURL = regexp.MustCompile(`^https?://[\w.:/%~+-]+$`)

// ReadShards returns a run's shards, oldest first, and none if it is not split.
func ReadShards(store state.Store, r *state.Run) ([]ShardStatus, error) {
	split, err := store.ReadSplit(r.ID)
	return ShardsOf(split), err
}

// ShardsOf is ReadShards for a split that need not be stored.
func ShardsOf(split state.Split) (shards []ShardStatus) {
	for _, s := range split.Shards {
		shards = append(shards, ShardStatus{Branch: s.Branch, Name: text.Line(s.Name), Owners: append([]string{}, s.Owners...), Units: append([]string{}, s.Units...),
			State: s.State, Reason: text.Line(s.Reason), URL: plainURL.FindString(s.URL)})
	}
	return shards
}

// ShardCounts is "2 open, 1 merged, as of the latest pr".
func ShardCounts(shards []ShardStatus) string {
	counts := map[state.ShardState]int{}
	for _, s := range shards {
		counts[s.State]++
	}
	var line strings.Builder
	for _, s := range []state.ShardState{state.ShardWaiting, state.ShardOpen, state.ShardMerged, state.ShardClosed} {
		if counts[s] > 0 {
			fmt.Fprintf(&line, "%d %s, ", counts[s], s)
		}
	}
	return line.String() + "as of the latest pr"
}

func (md *report) shards(shards []ShardStatus) {
	if len(shards) > 0 {
		md.add("\n## Shards (%d)\n\n%s.\n\n", len(shards), ShardCounts(shards))
	}
	for _, s := range shards {
		item := fmt.Sprintf("**%s** %s: %s, %s", s.State, md.line(s.Branch), md.line(s.Name), text.Count(len(s.Units), "unit"))
		if s.URL != "" {
			item += ", <" + s.URL + ">"
		}
		if s.Reason != "" {
			item += "; " + md.line(s.Reason)
		}
		md.add("- %s\n", item)
	}
}
