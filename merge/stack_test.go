package merge

import (
	"strings"
	"testing"
)

func TestJoinKeepsEachListsOrder(t *testing.T) {
	// A capital is a late gate.
	for lists, want := range map[string]string{
		"b1 b2":     "b12",
		"1c 2c":     "12c",
		"b1cM b2cM": "b12cM",
		"aM b":      "abM",
		"ab ba":     "ba",
	} {
		var all [][]Gate
		for list := range strings.FieldsSeq(lists) {
			var gates []Gate
			for _, id := range list {
				gates = append(gates, Gate{ID: string(id), Late: id >= 'A' && id <= 'Z'})
			}
			all = append(all, gates)
		}
		got := ""
		for _, g := range join(all...) {
			got += g.ID
		}
		if got != want {
			t.Errorf("join(%s) = %s, want %s", lists, got, want)
		}
	}
}
