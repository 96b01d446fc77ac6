package bisect

import (
	"strings"
	"testing"
)

func TestJoinKeepsEachListsOrder(t *testing.T) {
	for lists, want := range map[string]string{
		"b1 b2":     "b12",
		"1c 2c":     "12c",
		"b1cM b2cM": "b12cM",
		"aM b":      "abM",
		"ab ba":     "ba",
	} {
		var all [][]Gate
		for list := range strings.FieldsSeq(lists) {
			all = append(all, gates(list))
		}
		if got := letters(join(all...)); got != want {
			t.Errorf("join(%s) = %s, want %s", lists, got, want)
		}
	}
}
